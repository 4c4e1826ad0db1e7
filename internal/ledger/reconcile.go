package ledger

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/policy"
)

// Stored lists are cut, because an object cannot be larger than about 1.5 MB.
const (
	storedBlocks  = 50
	storedChanges = 200
)

var auditor = Actor{ID: "unjam", Name: "audit"}

// Reconcile opens, updates, absorbs and resolves Findings to match the report,
// inside its scope, and clears away those closed for longer than retention.
// Audits may overlap: an older report never undoes a newer one.
func (l *Ledger) Reconcile(ctx context.Context, report audit.Report, retention time.Duration) error {
	stored, err := l.Findings(ctx)
	if err != nil {
		return err
	}
	fixes, err := l.Fixes(ctx, "")
	if err != nil {
		return err
	}
	news := newNews(report, stored, fixes)
	known := map[string]*Finding{}
	for _, finding := range stored {
		known[finding.Name] = finding
	}
	ids := slices.Sorted(maps.Keys(known))
	for _, finding := range report.Findings {
		if known[finding.ID] == nil {
			ids, known[finding.ID] = append(ids, finding.ID), l.findings.blank(finding.ID)
		}
	}

	open := map[Tally]int{}
	for _, id := range ids {
		finding, err := l.reconcile(ctx, known[id], news)
		switch {
		case errors.Is(err, ErrNotFound): // Another audit has just cleared it away.
		case err != nil:
			return err
		case finding.Spec.State == Open:
			open[Tally{Reason: finding.Spec.Report.Reason, Severity: finding.Spec.Report.Severity}]++
		case finding.Spec.State == Resolved && news.started.Sub(finding.Spec.ChangedAt.Time) > max(retention, time.Hour):
			if err := l.findings.remove(ctx, finding); err != nil {
				return err
			}
		}
	}
	if len(report.Scope.Checks) == 0 {
		return nil // One finding was handed in; that is no audit.
	}
	return l.sumUp(ctx, report, open)
}

func (l *Ledger) reconcile(ctx context.Context, known *Finding, news news) (*Finding, error) {
	finding, err := l.findings.update(ctx, known.Name, known, func(finding *Finding) error {
		before := Hash(finding.Spec)
		for _, entry := range news.apply(finding) {
			if err := l.Queue(ctx, &finding.Outbox, entry); err != nil {
				return err
			}
		}
		if Hash(finding.Spec) == before {
			return ErrUnchanged
		}
		finding.Spec.ChangedAt = news.started
		return nil
	})
	if err != nil {
		return nil, err
	}
	return l.flushFinding(ctx, finding)
}

func (l *Ledger) sumUp(ctx context.Context, report audit.Report, open map[Tally]int) error {
	var tallies []Tally
	for tally, count := range open {
		tally.Count = count
		tallies = append(tallies, tally)
	}
	slices.SortFunc(tallies, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Severity, b.Severity))
	})
	_, err := l.UpdateOverview(ctx, func(o *Overview) error {
		o.AuditedAt, o.Open, o.Gaps = At(report.Started), tallies, len(report.Gaps)
		return nil
	})
	return err
}

// news is a report, arranged for judging each stored Finding against it.
type news struct {
	report   audit.Report
	started  Time
	found    map[string]audit.Finding
	withheld map[string]audit.Withheld
	// stored holds what the ledger had as unresolved.
	stored map[string]audit.Finding
	fixes  Fixes
}

func newNews(report audit.Report, stored []*Finding, fixes Fixes) news {
	n := news{
		report: report, started: At(report.Started), fixes: fixes,
		found: map[string]audit.Finding{}, withheld: map[string]audit.Withheld{}, stored: map[string]audit.Finding{},
	}
	for _, finding := range stored {
		if finding.Spec.State != Resolved {
			n.stored[finding.Name] = finding.Spec.Report
		}
	}
	for _, finding := range report.Findings {
		n.found[finding.ID] = finding
	}
	for _, withheld := range report.Withheld {
		n.withheld[withheld.ID] = withheld
	}
	return n
}

// apply brings one Finding up to date, and returns what is to be logged.
func (n news) apply(f *Finding) []Entry {
	current := &f.Spec
	// A writer whose clock runs far ahead must not freeze the Finding.
	if ahead := current.ChangedAt.Sub(n.started.Time); ahead > 0 && ahead < longDead {
		return nil
	}
	if found, reported := n.found[f.Name]; reported {
		return n.present(f, found)
	}
	if current.State == Resolved {
		return nil
	}
	if withheld, ok := n.withheld[f.Name]; ok && withheld.Instance == current.Instance {
		if withheld.Under != "" && n.report.WouldShow(current.Report) {
			current.State, current.AbsorbedBy = Absorbed, withheld.Under
		}
		return nil
	}
	if !n.report.WouldShow(current.Report) {
		return nil
	}
	return []Entry{current.resolve("The audit no longer reports it.")}
}

func (n news) present(f *Finding, found audit.Finding) (entries []Entry) {
	current := &f.Spec
	if current.ID != "" && current.State != Resolved {
		cleared := n.fixes.Of(*current).Cleared()
		switch {
		case current.Instance != found.Instance:
			entries = append(entries, current.resolve("It ended, and has since happened anew."))
		case cleared != nil && cleared.Status.FinishedAt.Before(&n.started):
			entries = append(entries, current.resolve("It was gone after the fix, and has since come back."))
		case current.State == Absorbed && !n.sawCause(*current):
			return nil
		default:
			current.State, current.AbsorbedBy = Open, ""
			current.describe(found)
			return nil
		}
	}
	if len(entries) > 0 {
		current.ChangedAt = n.started
	}
	if current.Message.TS != "" {
		f.Earlier = append(f.Earlier, *current)
	}
	*current = Occurrence{ID: newID(), State: Open, Instance: found.Instance, OpenedAt: n.started}
	current.describe(found)
	opened := current.Entry(EventOpened, auditor)
	opened.Detail = found.Summary
	return append(entries, opened)
}

// sawCause reports whether this audit would have shown the root cause that the
// occurrence is listed under. If not, it cannot say that the two have parted.
func (n news) sawCause(o Occurrence) bool {
	cause, stored := n.stored[o.AbsorbedBy]
	return !stored || len(n.report.Scope.Checks) == 0 || n.report.WouldShow(cause)
}

func (o *Occurrence) resolve(detail string) Entry {
	o.State, o.AbsorbedBy = Resolved, ""
	entry := o.Entry(EventResolved, auditor)
	entry.Detail = detail
	return entry
}

func (o *Occurrence) describe(found audit.Finding) {
	o.MoreBlocks, o.MoreChanges = max(len(found.Blocks)-storedBlocks, 0), max(len(found.Changes)-storedChanges, 0)
	found.Blocks, found.Changes = found.Blocks[:len(found.Blocks)-o.MoreBlocks], found.Changes[:len(found.Changes)-o.MoreChanges]
	o.Report, o.Targets = found, map[string][]policy.Target{}
	for _, action := range found.Actions {
		o.Targets[action.Name] = policy.Targets(action)
	}
	if o.Silence.While != "" && !o.Dismissed() {
		o.Silence = Silence{}
	}
}
