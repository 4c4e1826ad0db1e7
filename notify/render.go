package notify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/text"
	"github.com/unjam/unjam/internal/text/describe"
)

// view is everything that a finding's message depends on.
type view struct {
	v1.Occurrence
	// fixes are the occurrence's own.
	fixes    v1.Fixes
	settings config.Config
	// now only ends a snooze or an approval. No age is shown that would need an edit to stay true.
	now time.Time
}

// room is how much of a finding a message shows. Consequences are never cut:
// an action whose consequences do not fit gets no button.
type room struct{ items, chars, actions int }

var rooms = []room{
	{12, 700, 9}, {6, 400, 9}, {3, 250, 9}, {1, 150, 9}, {1, 150, 3}, {1, 150, 2}, {1, 150, 1}, {1, 150, 0}, {0, 60, 0},
}

var marks = map[audit.Severity]string{audit.Critical: "🔴 Critical: ", audit.Warning: "🟠 Warning: ", audit.Info: "🔵 Info: "}

func (v view) render() (m message) {
	for _, room := range rooms {
		if m = v.within(room); m.fits() {
			break
		}
	}
	return m
}

func (v view) within(r room) message {
	result := v.result()
	switch {
	case v.State == v1.Ignored:
		return v.closed(r, "🔕 Ignored: ", "It or its namespace has unjam.io/ignore. It may still be stuck")
	case v.State == v1.Resolved && result == v1.Waiting:
		return v.closed(r, "⏳ Applied, waiting: ", "The audit no longer reports it")
	case v.State == v1.Resolved && result == v1.StillStuck:
		return v.closed(r, "⚪ No longer reported: ", "unjam did not see the fix work")
	case v.State == v1.Resolved:
		return v.closed(r, "✅ Resolved: ", "Resolved by the audit of "+text.Time(v.ChangedAt.Time))
	case v.State == v1.Absorbed:
		return v.closed(r, "↪️ Held up by something else: ", "Its root cause is finding "+v.AbsorbedBy)
	case v.fixes.Cleared() != nil:
		return v.closed(r, "✅ No longer stuck: ", "The next audit will confirm it")
	case v.Dismissed():
		m := v.closed(r, "🔕 Dismissed: ", fmt.Sprintf("Dismissed by %s until it changes", v.Silence.By))
		m.addText(code(v.auditLine()))
		return m
	}
	m := v.begin(r, marks[v.Report.Severity], v.since())
	cut := v.addDetails(&m, r)
	v.addOutcomes(&m, r)
	for i, action := range v.Report.Actions {
		v.addAction(&m, action, i < r.actions)
	}
	if cut {
		m.addText(paragraph("", "This is cut to fit. For the rest:"), code(v.auditLine()))
	}
	v.addSilence(&m)
	return m
}

// result is that of the latest applied fix. A wait that nobody ended counts for nothing after twice its time.
func (v view) result() v1.ResultState {
	for _, fix := range slices.Backward(v.fixes) {
		if status := fix.Status; status.Phase == v1.Applied {
			if status.Result.State == v1.Waiting && v.now.Sub(status.FinishedAt.Time) > 2*v1.ResultWithin {
				return v1.NotChecked
			}
			return status.Result.State
		}
	}
	return ""
}

func (v view) begin(r room, mark, note string) message {
	report := v.Report
	title := mark + report.Object.String()
	m := newMessage(title, title+". "+report.Summary)
	m.addContext(slices.DeleteFunc([]string{v.settings.ClusterName, report.Reason, note, report.ID}, func(s string) bool { return s == "" })...)
	m.addText(paragraph("", text.Clip(report.Summary, max(r.chars, 300))))
	return m
}

// closed is the short form, for a finding that asks nothing more of anyone.
func (v view) closed(r room, mark, note string) message {
	m := v.begin(r, mark, note)
	v.addOutcomes(&m, r)
	return m
}

func (v view) since() string {
	if v.Report.Since.IsZero() {
		return ""
	}
	return fmt.Sprintf("Since %s (%s when found)", text.Time(v.Report.Since), text.Age(v.OpenedAt.Sub(v.Report.Since)))
}

// addDetails reports whether it left anything out.
func (v view) addDetails(m *message, r room) (cut bool) {
	var elements []slack.RichTextElement
	add := func(title string, items []string, more int) {
		if len(items) == 0 {
			return
		}
		var shown []string
		for _, item := range items[:min(len(items), r.items)] {
			shown = append(shown, text.Clip(item, r.chars))
		}
		cut = cut || more > 0 || !slices.Equal(shown, items)
		if more += len(items) - len(shown); more > 0 {
			shown = append(shown, fmt.Sprintf("and %d more", more))
		}
		elements = append(elements, paragraph(title, ""), bullets(shown))
	}
	add("Why", v.Report.Evidence, 0)
	add("Changes", worded(v.Report.Changes, describe.Change), v.MoreChanges)
	add("Holds up", worded(v.Report.Blocks, audit.Ref.String), v.MoreBlocks)
	add("Advice", v.Report.Advice, 0)
	m.addText(elements...)
	return cut
}

func worded[T any](items []T, word func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return words
}

var verdicts = map[v1.Phase]string{
	v1.Approved: "⏳ About to apply %s.", v1.Applying: "⏳ Applying %s.", v1.Applied: "Applied %s.",
	v1.Failed: "❌ %s failed.", v1.Unknown: "❓ The outcome of %s is unknown.", v1.Refused: "🚫 Did not apply %s.",
}

var results = map[v1.ResultState]string{v1.Waiting: "⏳ Applied %s, waiting.", v1.StillStuck: "⚠️ Applied %s, but it is still stuck."}

// verdict has a green tick only if a re-check saw the fix work.
func verdict(fix *v1.Fix) string {
	status := fix.Status
	words := fmt.Sprintf(cmp.Or(results[status.Result.State], verdicts[status.Phase], "%s"), fix.Spec.Action.Name)
	if status.Phase == v1.Applied && status.Cleared {
		return "✅ " + words
	}
	return words
}

// outcomesShown is how many of the latest fixes a message tells of; the log has all.
const outcomesShown = 3

func (v view) addOutcomes(m *message, r room) {
	var elements []slack.RichTextElement
	for _, fix := range v.fixes[max(len(v.fixes)-outcomesShown, 0):] {
		if fix.Status.Phase == v1.Pending {
			continue
		}
		approved := "Approved by " + text.Clip(text.List(fix.Approvers(), 5), 300)
		if fix.Status.Terminal {
			approved += " in a terminal"
		}
		elements = append(elements, paragraph(verdict(fix),
			approved+". "+text.Clip(fix.Outcome(), 2*r.chars)))
	}
	m.addText(elements...)
}

func (v view) addSilence(m *message) {
	if v.Snoozed(v.now) {
		m.addContext(fmt.Sprintf("Snoozed by %s until %s", v.Silence.By, text.Time(v.Silence.Until.Time)))
	}
	if len(v.settings.Policy.Approvers) == 0 || v.busy() {
		return
	}
	value := buttonValue{Finding: v.Report.ID, Occurrence: v.ID, Digest: v.Facts}.String()
	buttons := []slack.BlockElement{button(dismissID, value, "Dismiss").WithConfirm(dialog("Dismiss this finding?",
		"Its buttons and reminders go until the finding changes. It can still be fixed from a terminal.", "Dismiss"))}
	// Only a critical finding reminds, so only it has anything to snooze.
	if v.Report.Severity == audit.Critical && !v.Snoozed(v.now) {
		buttons = append([]slack.BlockElement{button(snoozeDayID, value, "Snooze a day"), button(snoozeWeekID, value, "Snooze a week")}, buttons...)
	}
	m.addButtons(buttons...)
}

// busy reports whether a fix is under way.
func (v view) busy() bool {
	return slices.ContainsFunc(v.fixes, func(f *v1.Fix) bool { return !f.Finished() && f.Status.Phase != v1.Pending })
}

func (v view) auditLine() string {
	args := []string{"unjam", "audit", "--check", v.Report.Check}
	if namespace := v.Report.Object.Namespace; namespace != "" {
		args = append(args, "-n", namespace)
	}
	return text.Command(args...)
}
