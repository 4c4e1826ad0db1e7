package ledger

import (
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
)

func TestReportMovesAFinding(t *testing.T) {
	lock := audit.Finding{ID: "lock", Check: "leases", Instance: "holder-1", Object: audit.Ref{Kind: "Lease", Namespace: "infra"}}
	cause := audit.Finding{ID: "cause", Check: "deletions"}
	relocked := lock
	relocked.Instance = "holder-2"
	began := time.Now()
	finishedAt := func(at time.Time) Fixes {
		return Fixes{{Spec: FixSpec{Finding: "lock", Occurrence: "first"}, Status: FixStatus{Cleared: true, FinishedAt: At(at)}}}
	}
	both, leases := audit.Scope{Checks: []string{"leases", "deletions"}}, audit.Scope{Checks: []string{"leases"}}

	for name, c := range map[string]struct {
		from      State
		changedAt time.Duration
		report    audit.Report
		fixes     Fixes
		want      State
		wantNew   bool
		wantLog   string
	}{
		"still there":                 {from: Open, report: audit.Report{Scope: both, Findings: []audit.Finding{lock}}, want: Open},
		"gone":                        {from: Open, report: audit.Report{Scope: both}, want: Resolved, wantLog: "resolved "},
		"behind a gap":                {from: Open, report: audit.Report{Scope: both, Gaps: []audit.Gap{{}}}, want: Open},
		"back again":                  {from: Resolved, report: audit.Report{Findings: []audit.Finding{lock}}, want: Open, wantNew: true, wantLog: "opened "},
		"back, opt-outs unknown":      {from: Resolved, report: audit.Report{Findings: []audit.Finding{lock}, OptOutsUnknown: true}, want: Resolved},
		"new holder":                  {from: Open, report: audit.Report{Findings: []audit.Finding{relocked}}, want: Open, wantNew: true, wantLog: "resolved opened "},
		"new holder, still young":     {from: Open, report: audit.Report{Scope: both, Withheld: []audit.Withheld{{ID: "lock", Instance: "holder-2"}}}, want: Resolved, wantLog: "resolved "},
		"under a longer threshold":    {from: Open, report: audit.Report{Scope: both, Withheld: []audit.Withheld{{ID: "lock", Instance: "holder-1"}}}, want: Open},
		"held up by another":          {from: Open, report: audit.Report{Scope: both, Withheld: []audit.Withheld{{ID: "lock", Instance: "holder-1", Under: "cause"}}}, want: Absorbed},
		"its cause is gone":           {from: Absorbed, report: audit.Report{Scope: both, Findings: []audit.Finding{lock}}, want: Open},
		"its cause was not looked at": {from: Absorbed, report: audit.Report{Scope: leases, Findings: []audit.Finding{lock}}, want: Absorbed},
		"back since its fix":          {from: Open, report: audit.Report{Findings: []audit.Finding{lock}}, fixes: finishedAt(began.Add(-time.Second)), want: Open, wantNew: true, wantLog: "resolved opened "},
		"fixed during the audit":      {from: Open, report: audit.Report{Findings: []audit.Finding{lock}}, fixes: finishedAt(began.Add(time.Second)), want: Open},
		"an older audit saw it":       {from: Resolved, changedAt: time.Second, report: audit.Report{Findings: []audit.Finding{lock}}, want: Resolved},
		"an older audit missed it":    {from: Open, changedAt: time.Second, report: audit.Report{Scope: both}, want: Open},
		"a clock ran far ahead":       {from: Open, changedAt: 24 * time.Hour, report: audit.Report{Scope: both}, want: Resolved, wantLog: "resolved "},
	} {
		stored := &Finding{Spec: Occurrence{ID: "first", State: c.from, Instance: lock.Instance, Report: lock, ChangedAt: At(began.Add(c.changedAt)), AbsorbedBy: "cause"}}
		storedCause := &Finding{Spec: Occurrence{State: Open, Report: cause}}
		stored.Name, storedCause.Name, c.report.Started = "lock", "cause", began

		logged := ""
		for _, entry := range newNews(c.report, []*Finding{stored, storedCause}, c.fixes).apply(stored) {
			logged += string(entry.Event) + " "
		}

		if got := stored.Spec; got.State != c.want || (got.ID != "first") != c.wantNew || logged != c.wantLog {
			t.Errorf("%s: %s, occurrence %s, logged %q", name, got.State, got.ID, logged)
		}
	}
}

func TestLesserVerdictDoesNotReplaceOneBehindAGap(t *testing.T) {
	drift := audit.Finding{ID: "release", Check: "helm", Reason: "HelmDrift", Changes: []audit.Change{{Object: audit.Ref{Kind: "Service"}}}}
	for gapKind, want := range map[string]string{"Service": "HelmDrift", "Pod": "HelmReusedValues"} {
		stored := &Finding{Spec: Occurrence{ID: "first", State: Open, Report: drift}}
		stored.Name = drift.ID
		newNews(audit.Report{
			Scope: audit.Scope{Checks: []string{"helm"}}, Gaps: []audit.Gap{{Kind: gapKind}}, Started: time.Now(),
			Findings: []audit.Finding{{ID: drift.ID, Check: "helm", Reason: "HelmReusedValues"}},
		}, nil, nil).apply(stored)
		if got := stored.Spec.Report.Reason; got != want {
			t.Errorf("with a gap of %s, the reason is %s", gapKind, got)
		}
	}
}

func TestHugeFindingIsCutForStorage(t *testing.T) {
	var o Occurrence
	o.describe(audit.Finding{Blocks: make([]audit.Ref, 10_000), Changes: make([]audit.Change, 3)})
	if len(o.Report.Blocks) != storedBlocks || o.MoreBlocks != 10_000-storedBlocks || len(o.Report.Changes) != 3 || o.MoreChanges != 0 {
		t.Errorf("kept %d+%d blocks and %d+%d changes", len(o.Report.Blocks), o.MoreBlocks, len(o.Report.Changes), o.MoreChanges)
	}
}
