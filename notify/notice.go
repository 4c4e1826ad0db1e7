package notify

import (
	"context"

	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/text"
	"github.com/unjam/unjam/internal/text/describe"
)

const (
	// gapMemory is how long a gap must have been away to be news again, so that
	// one which comes and goes is told once.
	gapMemory = 8 * 24 * time.Hour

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
		v := t.view(finding.Spec, t.fixes)
		if v.Report.Severity != audit.Critical || v.Message.TS == "" || !v.needsAttention() || v.Snoozed(v.now) || v.busy() ||
			v.now.Sub(v.Message.ToldAt.Time) < t.settings.RemindAfter {
			continue
		}
		words := fmt.Sprintf("Still stuck after %s: %s", text.Age(v.now.Sub(v.Report.Since)), v.Report.Object)
		reminder := message{fallback: words}
		reminder.addText(paragraph("", text.Clip(words, noticeChars)))
		if _, err := t.post(ctx, reminder, v.Message); err != nil {
			if err := t.tolerate(err); err != nil {
				return err
			}
			continue
		}
		if _, err := t.store.UpdateFinding(context.WithoutCancel(ctx), finding.Name, func(f *v1.Finding) error {
			if f.Spec.Message.TS != v.Message.TS {
				return state.ErrUnchanged
			}
			f.Spec.Message.ToldAt = v1.Now()
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// tellGaps posts the gaps that the channel has not heard of, in one message.
func (t *turn) tellGaps(ctx context.Context, gaps []audit.Gap) error {
	told := t.delivery.Channel.ToldGaps
	if len(gaps)+len(told) == 0 {
		return nil
	}
	var fresh []audit.Gap
	seen := map[string]v1.Time{}
	for _, gap := range gaps {
		key := v1.Hash([]string{gap.Group, gap.Kind, gap.Namespace, gap.Name})
		if _, known := told[key]; !known {
			fresh = append(fresh, gap)
		}
		seen[key] = v1.Now()
	}
	if len(fresh) > 0 {
		m := t.notice("⚠️ Part of the cluster could not be checked")
		m.addText(paragraph("", "Whatever is stuck there goes unreported. This is said once; each audit's own output lists every gap."))
		m.addList(describe.Gaps(fresh))
		if _, err := t.post(ctx, m, v1.Message{}); err != nil {
			return err
		}
	}
	return t.save(ctx, func(c *v1.Channel) {
		maps.DeleteFunc(c.ToldGaps, func(_ string, last v1.Time) bool { return time.Since(last.Time) > gapMemory })
		if c.ToldGaps == nil {
			c.ToldGaps = seen
		}
		maps.Copy(c.ToldGaps, seen)
	})
}
