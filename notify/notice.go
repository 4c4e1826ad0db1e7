package notify

import (
	"cmp"
	"context"

	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/ledger"
	"github.com/unjam/unjam/internal/output"
	"github.com/unjam/unjam/internal/schedule"
	"github.com/unjam/unjam/internal/text"
)

const (
	// gapMemory is how long a gap must have been away to be news again, so that
	// one which comes and goes is told once.
	gapMemory = 8 * 24 * time.Hour
	// missedGrace lets a single slot of a frequent schedule slip, as CronJobs may.
	missedGrace = 20 * time.Minute

	noticeItems, noticeChars = 8, 500
)

func (n *Notifier) notice(title string) message {
	m := newMessage(title, title)
	if cluster := n.settings.ClusterName; cluster != "" {
		m.fallback += " (" + cluster + ")"
		m.addContext(cluster)
	}
	return m
}

// addList adds as many of the items as fit, and counts the rest.
func (m *message) addList(items []string) {
	clipped := worded(items, func(item string) string { return text.Clip(item, noticeChars) })
	for shown := min(len(items), noticeItems); shown >= 0; shown-- {
		list := slices.Clone(clipped[:shown])
		if rest := len(items) - shown; rest > 0 {
			list = append(list, fmt.Sprintf("and %d more", rest))
		}
		if m.tryText(bullets(list)) {
			return
		}
	}
}

// remind replies in the thread of each critical finding that has gone unanswered.
func (t *turn) remind(ctx context.Context) error {
	for _, finding := range t.findings {
		v := t.view(finding.Spec, t.fixes, t.overview)
		if v.Report.Severity != audit.Critical || v.Message.TS == "" || !v.needsAttention() || v.Snoozed(v.now) || v.busy() ||
			v.now.Sub(v.Message.ToldAt.Time) < t.settings.RemindAfter {
			continue
		}
		words := fmt.Sprintf("Still stuck after %s: %s", text.Age(v.now.Sub(v.Report.Since)), v.Report.Object)
		reminder := message{fallback: words}
		reminder.addText(paragraph("", text.Clip(words, noticeChars)))
		if _, err := t.post(ctx, reminder, v.Message); err != nil {
			return err
		}
		if _, err := t.ledger.UpdateFinding(ctx, finding.Name, func(f *ledger.Finding) error {
			if f.Spec.Message.TS != v.Message.TS {
				return ledger.ErrUnchanged
			}
			f.Spec.Message.ToldAt = ledger.Now()
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// tellGaps posts the gaps that the channel has not heard of, in one message.
func (t *turn) tellGaps(ctx context.Context, gaps []audit.Gap) error {
	told := t.overview.Channel.ToldGaps
	if len(gaps)+len(told) == 0 {
		return nil
	}
	var fresh []audit.Gap
	seen := map[string]ledger.Time{}
	for _, gap := range gaps {
		key := ledger.Hash([]string{gap.Group, gap.Kind, gap.Namespace, gap.Name})
		if _, known := told[key]; !known {
			fresh = append(fresh, gap)
		}
		seen[key] = ledger.Now()
	}
	if len(fresh) > 0 {
		m := t.notice("⚠️ Part of the cluster could not be checked")
		m.addText(paragraph("", "Whatever is stuck there goes unreported. This is said once; each audit's own output lists every gap."))
		m.addList(output.Gaps(fresh))
		if _, err := t.post(ctx, m, ledger.Message{}); err != nil {
			return err
		}
	}
	return t.store(ctx, func(c *ledger.Channel) {
		maps.DeleteFunc(c.ToldGaps, func(_ string, last ledger.Time) bool { return time.Since(last.Time) > gapMemory })
		if c.ToldGaps == nil {
			c.ToldGaps = seen
		}
		maps.Copy(c.ToldGaps, seen)
	})
}

// TellLedgerDown posts a notice without buttons, for an audit that could not be
// recorded, with advice and the commands that mend it by hand.
// Nothing can remember that it was told, so on a schedule it speaks only in the
// first slot after the last recorded audit, and then daily.
func (n *Notifier) TellLedgerDown(ctx context.Context, cause error, report audit.Report, advice, commands []string) error {
	if overview, err := n.ledger.Overview(ctx); err == nil && !firstOfItsDay(n.settings.Schedule, overview.AuditedAt.Time, report.Started) {
		return nil
	}
	m := n.notice("🔴 unjam cannot write its ledger")
	m.addText(paragraph("", text.Clip(cause.Error(), noticeChars)),
		paragraph("", fmt.Sprintf("Until that is mended, no finding is posted and no button works. This audit had %s; to see them, run unjam audit.",
			text.Count(len(report.Findings), "finding"))))
	if len(commands) > 0 {
		m.addText(paragraph("By hand", ""))
	}
	for _, command := range commands[:min(len(commands), 3)] {
		m.tryText(code(command))
	}
	m.addList(advice)
	_, err := n.post(ctx, m, ledger.Message{})
	return err
}

// firstOfItsDay reports whether now falls in the first slot after last, or in
// the first slot of a later whole day from then.
func firstOfItsDay(slots schedule.Schedule, last, now time.Time) bool {
	if slots.IsZero() || last.IsZero() {
		return true
	}
	first := slots.Next(last)
	day := first.Add(max(now.Sub(first), 0).Truncate(24 * time.Hour))
	return now.Before(slots.Next(slots.Next(day.Add(-time.Second))))
}

// TellMissedAudits says, once per outage, that audits have stopped. If none was
// ever recorded, they are expected from watchingSince.
func (n *Notifier) TellMissedAudits(ctx context.Context, watchingSince time.Time) error {
	missed := func(o ledger.Overview) bool {
		due := n.settings.Schedule.Next(cmp.Or(o.AuditedAt.Time, watchingSince))
		return !due.IsZero() && time.Since(due) > missedGrace+n.settings.AuditTimeout && !o.Channel.ToldMissedAt.After(o.AuditedAt.Time)
	}
	if overview, err := n.ledger.Overview(ctx); err != nil || !missed(overview) {
		return err
	}
	return n.inTurn(ctx, func(ctx context.Context, t *turn) error {
		if !missed(t.overview) {
			return nil
		}
		last := "No audit has been recorded yet."
		if at := t.overview.AuditedAt.Time; !at.IsZero() {
			last = "The last audit was recorded at " + text.Time(at) + "."
		}
		m := n.notice("⚠️ unjam's audits have stopped")
		m.addText(paragraph("", last+" Until they run again, a quiet channel does not mean a healthy cluster. Look at the CronJob and its pods:"),
			code(text.Command("kubectl", "--namespace", n.settings.StateNamespace, "get", "cronjobs,jobs,pods")))
		if _, err := t.post(ctx, m, ledger.Message{}); err != nil {
			return err
		}
		return t.store(ctx, func(c *ledger.Channel) { c.ToldMissedAt = ledger.Now() })
	})
}
