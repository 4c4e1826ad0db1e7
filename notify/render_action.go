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
	if v.busy() || v.spent(v.fixes.For(action)) {
		return
	}
	why := v.noButton(action)
	switch {
	case !hasRoom:
		m.addText(paragraph(title(action), "Its consequences do not fit here, so there is no button. This shows them and asks:"),
			code(v.fixLine(action)))
	case why != "":
		m.addText(append(consequences(action, ""), paragraph("", "There is no button. "+why+" In a terminal:"), code(v.fixLine(action)))...)
	case action.Undoable:
		v.addOffer(m, action, approvePrefix+action.Name, "")
	default:
		v.addOffer(m, action, approvePrefix+action.Name, noUndo)
	}
}

const noUndo = "No undo."

// addOffer shows the consequences, then the note, who has approved so far, and the buttons.
func (v view) addOffer(m *message, action audit.Action, actionID, note string) {
	attempts := v.fixes.For(action)
	approvals := v.approvals(attempts)
	m.addText(append(consequences(action, note), v.quorum(action, approvals))...)
	style := slack.StylePrimary
	if action.Risk == audit.High {
		style = slack.StyleDanger
	}
	confirm := dialog(fmt.Sprintf("%s? (%s risk)", label(action), action.Risk), confirmation(v.where(), action, note), label(action))
	value := v.buttonValue(action.Digest, attempts.Attempt())
	buttons := []slack.BlockElement{button(actionID, value, label(action)).WithStyle(style).WithConfirm(confirm.WithStyle(style))}
	if len(approvals) > 0 {
		buttons = append(buttons, button(withdrawID, value, "Withdraw my approval"))
	}
	m.addButtons(buttons...)
}

// labels holds the names that do not say by themselves what the button does.
var labels = map[string]string{
	"abandon":          "Force the deletion",
	"detach":           "Detach the volume",
	"keep-external":    "Keep the cloud resource",
	"lower-request":    "Ask for a smaller size",
	"mark-failed":      "Mark release as failed",
	"rebind":           "Give volume to the claim",
	"renew":            "Renew certificate",
	"repair":           "Repair from the chart",
	"reschedule":       "Choose another node",
	"restart-issuance": "Restart certificate request",
	"sync":             "Sync again",
	"terminate-sync":   "Stop the sync",
}

func label(action audit.Action) string {
	if action.Name == "unlock" && action.Risk == audit.High {
		return "Unlock anyway"
	}
	words := strings.ReplaceAll(action.Name, "-", " ")
	return cmp.Or(labels[action.Name], strings.ToUpper(words[:min(len(words), 1)])+words[min(len(words), 1):])
}

func title(action audit.Action) string {
	return fmt.Sprintf("%s (%s risk):", label(action), action.Risk)
}

// Consequences that are this few and this short read better as one paragraph than as a list.
const consequencesInParagraph, charsInParagraph = 3, 200

func consequences(action audit.Action, note string) []slack.RichTextElement {
	all := action.Consequences
	if note != "" {
		all = append(slices.Clip(all), note)
	}
	count, joined := len(action.Consequences), strings.Join(all, " ")
	if count <= 1 || count <= consequencesInParagraph && len(joined) <= charsInParagraph {
		return []slack.RichTextElement{paragraph(title(action), joined)}
	}
	return []slack.RichTextElement{paragraph(title(action), ""), bullets(all)}
}

// noButton says why the action gets none, or nothing if it gets one.
func (v view) noButton(action audit.Action) string {
	if v.fixes.For(action).Exhausted(v.now) {
		return fmt.Sprintf("It has been tried %d times in a day.", policy.MaxAttempts)
	}
	return string(v.policy().NoButton(v.Report.Object, action, v.Targets[action.Name]))
}

// spent reports whether an attempt has changed the object, or found it changed,
// since the last audit. What the message shows of the action is then out of date.
func (v view) spent(attempts v1.Fixes) bool {
	return slices.ContainsFunc(attempts, func(fix *v1.Fix) bool {
		return (fix.Status.Outdated || fix.Wrote()) && fix.Status.FinishedAt.After(v.SeenAt.Time)
	})
}

// approvals returns those that wait for more.
func (v view) approvals(attempts v1.Fixes) (waiting []v1.Approval) {
	for _, fix := range attempts {
		for _, approval := range fix.Status.Approvals {
			if !fix.Finished() && v.now.Sub(approval.Time.Time) < v.settings.Policy.ApprovalTTL && approval.Time.After(v.DismissedAt.Time) {
				waiting = append(waiting, approval)
			}
		}
	}
	return waiting
}

// quorum says who has approved so far, if more than one must.
func (v view) quorum(action audit.Action, approvals []v1.Approval) slack.RichTextElement {
	needed := v.settings.Policy.Quorum(action.Risk)
	switch {
	case needed == 1:
		return nil
	case len(approvals) == 0:
		return paragraph("", fmt.Sprintf("It needs %d different approvers.", needed))
	}
	names := text.List(worded(approvals, func(a v1.Approval) string { return a.Actor.String() }), 5)
	return line(span(fmt.Sprintf("%d of %d approvals. ", len(approvals), needed), bold),
		span("Approved so far by "+names+", which counts until ", nil),
		date(approvals[0].Time.Add(v.settings.Policy.ApprovalTTL)), span(".", nil))
}

// confirmation says where, and then holds as many whole consequences as fit, gravest first.
// It points at the rest, which the message shows right above the button.
func confirmation(where string, action audit.Action, note string) string {
	lead := strings.TrimSpace(text.Clip(text.Line(where), 90)+". "+note) + " "
	for shown := len(action.Consequences); shown > 0; shown-- {
		words := lead + text.Line(strings.Join(action.Consequences[:shown], " "))
		if rest := len(action.Consequences) - shown; rest > 0 {
			words += fmt.Sprintf(" (%d more in the message.)", rest)
		}
		if utf8.RuneCountInString(words) <= confirmLimit {
			return words
		}
	}
	if len(action.Consequences) == 0 {
		return lead + "This changes the cluster."
	}
	const pointer = " (The message has it all.)"
	return text.Clip(lead+text.Line(action.Consequences[0]), confirmLimit-len(pointer)) + pointer
}

func (v view) fixLine(action audit.Action) string {
	var flags []string
	if namespace := v.settings.StateNamespace; namespace != config.DefaultStateNamespace {
		flags = []string{"--state-namespace", namespace}
	}
	if cluster := v.settings.ClusterName; cluster != "" {
		flags = append(flags, "--expect-cluster", cluster)
	}
	return describe.FixLine("unjam", v.Report, action, flags...)
}
