package main

import "github.com/unjam/unjam/internal/rules"

// loadRuleActions adds the actions of the rule files to the policy, and then finds
// the names in the settings that are no action.
func (a *app) loadRuleActions() error {
	declared, unreadable := rules.DeclaredActions(a.settings.Rules)
	a.settings.Policy.RuleActions = declared
	if unreadable != nil {
		return nil //nolint:nilerr // A command that uses the rules reports this, with all else that is wrong in them.
	}
	return a.settings.Policy.CheckActions()
}
