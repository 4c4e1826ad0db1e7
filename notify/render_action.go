package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/text"
	"github.com/unjam/unjam/internal/text/describe"
)

// addAction shows a fix with all its consequences and a button, or else the
// command that shows and applies it in a terminal.
func (v view) addAction(m *message, action audit.Action, hasRoom bool) {
	attempts := v.fixes.For(action)
	if v.busy() || v.spent(attempts) {
		return
	}
	title := paragraph(fmt.Sprintf("Fix: %s", action.Name), fmt.Sprintf("(%s risk)", action.Risk))
	if !hasRoom {
		m.addText(title, paragraph("", "Its consequences do not fit here. This shows them and asks:"), code(v.fixLine(action)))
		return
	}
	if why := v.noButton(action); why != "" {
		m.addText(title, bullets(action.Consequences), paragraph("", "There is no button. "+why+" In a terminal:"), code(v.fixLine(action)))
		return
	}
	m.addText(title, bullets(action.Consequences), v.quorum(action, attempts))
	style := slack.StylePrimary
	if action.Risk == audit.High {
		style = slack.StyleDanger
	}
	confirm := dialog(fmt.Sprintf("Apply %s? (%s risk)", action.Name, action.Risk), confirmation(action), "Approve")
	value := buttonValue{Finding: v.Report.ID, Occurrence: v.ID, Digest: action.Digest, Number: attempts.Attempt()}.String()
	m.addButtons(button(approvePrefix+action.Name, value, "Approve "+action.Name).WithStyle(style).WithConfirm(confirm.WithStyle(style)))
}

// noButton says why the action gets none, or nothing if it gets one.
func (v view) noButton(action audit.Action) string {
	if v.fixes.For(action).Exhausted(v.now) {
		return fmt.Sprintf("It has been tried %d times in a day.", policy.MaxAttempts)
	}
	return string(v.settings.Policy.NoButton(v.Report.Object, action, v.Targets[action.Name]))
}

// spent reports whether an attempt has changed the object, or found it changed,
// since the last audit. What the message shows of the action is then out of date.
func (v view) spent(attempts v1.Fixes) bool {
	return slices.ContainsFunc(attempts, func(fix *v1.Fix) bool {
		return (fix.Status.Outdated || fix.Wrote()) && fix.Status.FinishedAt.After(v.SeenAt.Time)
	})
}

// quorum says who has approved so far, if more than one must.
func (v view) quorum(action audit.Action, attempts v1.Fixes) slack.RichTextElement {
	rules := v.settings.Policy
	needed := rules.Quorum(action.Risk)
	if needed == 1 {
		return nil
	}
	var approvers []v1.Actor
	expiry := ""
	for _, fix := range attempts {
		for _, approval := range fix.Status.Approvals {
			if expires := approval.Time.Add(rules.ApprovalTTL); !fix.Finished() && v.now.Before(expires) && approval.Time.After(v.DismissedAt.Time) {
				approvers, expiry = append(approvers, approval.Actor), cmp.Or(expiry, text.Time(expires))
			}
		}
	}
	if len(approvers) == 0 {
		return paragraph("", fmt.Sprintf("It needs %d different approvers.", needed))
	}
	return paragraph(fmt.Sprintf("%d of %d approvals.", len(approvers), needed),
		fmt.Sprintf("Approved so far by %s, which counts until %s.", text.List(approvers, 5), expiry))
}

// confirmation holds as many whole consequences as fit, gravest first, and
// points at the rest, which the message shows right above the button.
func confirmation(action audit.Action) string {
	for shown := len(action.Consequences); shown > 0; shown-- {
		words := text.Line(strings.Join(action.Consequences[:shown], " "))
		if rest := len(action.Consequences) - shown; rest > 0 {
			words += fmt.Sprintf(" (%d more in the message.)", rest)
		}
		if utf8.RuneCountInString(words) <= confirmLimit {
			return words
		}
	}
	if len(action.Consequences) == 0 {
		return "This changes the cluster."
	}
	const pointer = " (The message has it all.)"
	return text.Clip(text.Line(action.Consequences[0]), confirmLimit-len(pointer)) + pointer
}

func (v view) fixLine(action audit.Action) string {
	var flags []string
	if namespace := v.settings.StateNamespace; namespace != config.DefaultStateNamespace {
		flags = []string{"--state-namespace", namespace}
	}
	return describe.FixLine("unjam", v.Report, action, flags...)
}
