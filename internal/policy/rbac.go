package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AnyKind stands for every kind of every group.
const AnyKind = "*.*"

const (
	findings = "findings.unjam.io"
	fixes    = "fixes.unjam.io"
	records  = "records.unjam.io"
)

// Right is one verb on one kind, in a namespace or, if that is empty, everywhere.
type Right struct {
	Verb string
	// Kind is named as in a Grant.
	Kind      string
	Namespace string
}

// Resource splits the kind as RBAC does.
func (r Right) Resource() schema.GroupResource { return schema.ParseGroupResource(r.Kind) }

// ListEverything covers what every check reads.
var ListEverything = Right{Verb: "list", Kind: AnyKind}

// Reads names the kinds that a check lists.
type Reads struct {
	// Always are listed in every run, and Sometimes only if the cluster gives cause.
	Always, Sometimes []string
}

// Checks holds what each check reads. Namespaces are read for their opt-outs.
var Checks = map[string]Reads{
	"leases":     {Always: []string{"namespaces", "leases.coordination.k8s.io"}, Sometimes: []string{"pods", "secrets", "nodes"}},
	"conditions": {Always: []string{"namespaces"}, Sometimes: []string{AnyKind}},
	"deletions":  {Always: []string{"namespaces", AnyKind}},
	"helm":       {Always: []string{"namespaces", "secrets", "configmaps"}, Sometimes: []string{AnyKind}},
}

var verbs = map[string][]string{
	"unlock":           {"patch"},
	"abandon":          {"patch"},
	"repair":           {"create", "patch"},
	"revert":           {"patch"},
	"mark-failed":      {"patch"},
	"retry":            {"patch"},
	"keep-external":    {"patch"},
	"delete-leftover":  {"delete"},
	"remove-finalizer": {"patch"},
}

// AuditLedger returns what an audit needs to keep its findings.
func AuditLedger(state string) []Right {
	return slices.Concat(
		on(findings, state, "list", "create", "update", "delete"),
		on(fixes, state, "list"),
		on(records, "", "list", "create"))
}

// ServeLedger returns what a server needs to take clicks and record fixes.
func ServeLedger(state string) []Right {
	return append(FixLedger(state), on(fixes, state, "delete")...)
}

// FixLedger returns what a person needs to record a fix from a terminal.
func FixLedger(state string) []Right {
	return slices.Concat(
		on(findings, state, "list", "create", "update"),
		on(fixes, state, "list", "create", "update"),
		on(records, "", "list", "create"))
}

// Action returns what a server needs to carry out every button that the policy
// shows for the action. That is nothing if it shows none.
func Action(p Policy, action string) (rights []Right) {
	if !p.Allows(action, nil) {
		return nil
	}
	grants := p.Grants
	if grants == nil {
		grants = []Grant{{Actions: []string{action}, Kinds: []string{AnyKind}}}
	}
	for _, grant := range grants {
		if !slices.Contains(grant.Actions, action) {
			continue
		}
		for _, namespace := range OrEverywhere(grant.Namespaces) {
			for _, kind := range grant.Kinds {
				rights = append(rights, on(kind, namespace, verbs[action]...)...)
			}
		}
	}
	return rights
}

// Events returns what it takes to leave an Event wherever the policy allows a fix.
func Events(p Policy) (rights []Right) {
	for _, action := range ActionNames {
		for _, write := range Action(p, action) {
			if event := (Right{Verb: "create", Kind: "events", Namespace: write.Namespace}); !slices.Contains(rights, event) {
				rights = append(rights, event)
			}
		}
	}
	return rights
}

// SlackScopes returns the scopes that the bot token needs.
func SlackScopes(p Policy) []string {
	if slices.ContainsFunc(p.Approvers, IsGroup) {
		return []string{"chat:write", "usergroups:read"}
	}
	return []string{"chat:write"}
}

// OrEverywhere returns the namespaces or, if there are none, the empty one.
func OrEverywhere(namespaces []string) []string {
	if len(namespaces) == 0 {
		return []string{""}
	}
	return namespaces
}

func on(kind, namespace string, verbs ...string) (rights []Right) {
	for _, verb := range verbs {
		rights = append(rights, Right{Verb: verb, Kind: kind, Namespace: namespace})
	}
	return rights
}
