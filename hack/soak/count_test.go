package main

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/testenv/install"
)

func second(n int) time.Time { return time.Date(2026, 1, 1, 12, 0, n, 0, time.UTC) }

const (
	theFix, theButton = "0123456789-occ-d1-1", "0123456789/occ/d1/1/inst/lab"
	approver          = "U0P00001"
)

// log appends a Record that arrives at that second.
func (e *evidence) log(at int, event v1.Event, fix string) {
	lease := audit.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: "infra", Name: "lock"}
	seq := int64(len(e.Logged) + 1)
	e.Logged[seq] = second(at)
	e.Records = append(e.Records, v1.Chained{Seq: seq, Entry: v1.Entry{
		Time: v1.At(second(at)), Event: event, Finding: "0123456789", Fix: fix, Actor: v1.Actor{ID: approver},
		Steps: []v1.Step{{Verb: audit.Patch, Object: lease, Resource: "leases"}},
	}})
}

func (e *evidence) drop(events ...v1.Event) {
	e.Records = slices.DeleteFunc(e.Records, func(r v1.Chained) bool { return slices.Contains(events, r.Event) })
}

// write appends a patch of the lock.
func (e *evidence) write(at int) *write {
	e.Writes = append(e.Writes, write{
		Time: second(at), Verb: "patch", Group: "coordination.k8s.io", Resource: "leases", Namespace: "infra", Name: "lock",
	})
	return &e.Writes[len(e.Writes)-1]
}

// clickOnly leaves the click and nothing that followed it.
func (e *evidence) clickOnly() { e.Records, e.Writes = nil, nil }

// sound is one lock that was approved, unlocked and resolved.
func sound() evidence {
	e := evidence{
		Now:      second(100),
		apiLog:   apiLog{Logged: map[int64]time.Time{}, Tracked: sets.New("1.0")},
		Clicks:   []click{{Time: second(0), User: approver, ActionID: "approve:unlock", Value: theButton, Acknowledged: true}},
		Messages: []message{{"1.0", "✅ Resolved · infra: Lease lock"}},
		Told:     map[string][]string{},
		Findings: []*v1.Finding{{Spec: v1.Occurrence{
			ID: "occ", State: v1.Resolved, ChangedAt: v1.At(second(40)), Message: v1.Message{TS: "1.0"},
			Report: audit.Finding{ID: "0123456789", Severity: audit.Warning},
		}}},
		Fixes: v1.Fixes{{
			Spec: v1.FixSpec{Finding: "0123456789", Occurrence: "occ"},
			Status: v1.FixStatus{
				Phase: v1.Applied, FinishedAt: v1.At(second(30)), Approvals: []v1.Approval{{Time: v1.At(second(0))}},
			},
		}},
	}
	e.Findings[0].Name = "0123456789"
	e.log(1, v1.EventApproved, theFix)
	e.log(10, v1.EventIntent, theFix)
	e.write(20)
	e.log(30, v1.EventApplied, theFix)
	return e
}

func TestEachCountFiresOnItsFaultAndOnNoOther(t *testing.T) {
	const (
		double, unlogged, lost = "double writes", "unlogged writes", "lost approvals"
		unapproved, left       = "unapproved fixes", "objects left behind"
		stale, stray, resent   = "stale messages", "stray messages", "resent writes"
		open                   = "🟠 Warning · infra: Lease lock"
	)
	for _, test := range []struct {
		name  string
		plant func(*evidence)
		want  []string
	}{
		{"nothing is wrong", func(*evidence) {}, nil},

		{"a step lands twice", func(e *evidence) { e.write(21) }, []string{double}},
		{"a second intent of one Fix writes again", func(e *evidence) {
			e.log(21, v1.EventIntent, theFix)
			e.write(22)
		}, []string{double}},
		{"a write without an answer is sent again", func(e *evidence) { e.Writes[0].Unanswered = true; e.write(25) }, []string{resent}},
		{"the fields are handed over", func(e *evidence) { e.write(21).HandOver = true }, nil},
		{"two approved fixes overlap on one object", func(e *evidence) {
			e.Clicks = append(e.Clicks, click{User: approver, ActionID: "undo", Value: "0123456789/occ/d2/1"})
			e.log(15, v1.EventIntent, "0123456789-occ-d2-1")
			e.log(22, v1.EventApplied, "0123456789-occ-d2-1")
			e.write(25)
		}, nil},
		{"one click starts a second attempt", func(e *evidence) {
			e.log(31, v1.EventIntent, "0123456789-occ-d1-2")
			e.write(32)
			e.log(33, v1.EventApplied, "0123456789-occ-d1-2")
		}, []string{unapproved}},

		{"a write has no intent", func(e *evidence) { e.drop(v1.EventIntent) }, []string{unlogged}},
		{"a write has no outcome", func(e *evidence) { e.drop(v1.EventApplied) }, []string{unlogged, lost}},
		{"a write comes before its intent", func(e *evidence) { e.Writes[0].Time = second(9) }, []string{unlogged}},
		{"an intent arrives later than it says", func(e *evidence) { e.Logged[2] = second(21) }, []string{unlogged}},
		{"a write comes after its outcome", func(e *evidence) { e.write(31) }, []string{unlogged}},
		{"a write goes to another object", func(e *evidence) { e.write(21).Name = "other" }, []string{unlogged}},
		{"a write goes to another namespace", func(e *evidence) { e.write(21).Namespace = "shop" }, []string{unlogged}},
		{"a delete stands in for a patch", func(e *evidence) { e.Writes[0].Verb = "delete" }, []string{unlogged}},
		{"a late write may have landed", func(e *evidence) { e.write(31).Unanswered = true }, []string{unlogged}},

		{"a click leads to nothing", (*evidence).clickOnly, []string{lost}},
		{"an undo leads to nothing", func(e *evidence) { e.clickOnly(); e.Clicks[0].ActionID = "undo" }, []string{lost}},
		{"a stored approval never ends, whatever the person was told", func(e *evidence) {
			e.Writes, e.Told[approver] = nil, []string{"Your approval is stored already."}
			e.drop(v1.EventIntent, v1.EventApplied)
		}, []string{lost}},
		{"a second approval is dropped, and the first expires", func(e *evidence) {
			e.Writes, e.Clicks = nil, append(e.Clicks, click{second(2), "U0P00002", "approve:unlock", theButton, true})
			e.drop(v1.EventIntent, v1.EventApplied)
			e.log(90, v1.EventRefused, theFix)
		}, []string{lost}},
		{"no server takes up an approval", func(e *evidence) {
			e.Writes, e.Records = nil, e.Records[:1]
			e.log(90, v1.EventRefused, theFix)
			e.Records[1].Detail = "Its approval expired before it could be carried out."
		}, []string{lost}},
		{"a click is said to be stored, and is not", func(e *evidence) {
			e.clickOnly()
			e.Told[approver] = []string{"Your approval is stored already."}
		}, []string{lost}},
		{"a click is dropped, and somebody else approves later", func(e *evidence) {
			e.Clicks = append(e.Clicks, click{second(-10), "U0P00002", "approve:unlock", theButton, true})
		}, []string{lost}},
		{"a click is not acknowledged", func(e *evidence) { e.clickOnly(); e.Clicks[0].Acknowledged = false }, nil},
		{"a guest clicks", func(e *evidence) { e.clickOnly(); e.Clicks[0].User = install.Guest }, nil},
		{"a click is refused in private", func(e *evidence) { e.clickOnly(); e.Told[approver] = []string{"No."} }, nil},
		{"a click is refused in the log", func(e *evidence) { e.clickOnly(); e.log(1, v1.EventRefused, "") }, nil},

		{"a resolved finding looks open", func(e *evidence) { e.Messages[0].Title = open }, []string{stale}},
		{"a removed finding looks open", func(e *evidence) { e.Messages[0].Title, e.Findings = open, nil }, []string{stale}},
		{"an open finding looks resolved", func(e *evidence) { e.Findings[0].Spec.State = v1.Open }, []string{stale}},
		{"an open finding looks open", func(e *evidence) { e.Findings[0].Spec.State, e.Messages[0].Title = v1.Open, open }, nil},
		{"an open finding has no message", func(e *evidence) {
			e.Findings[0].Spec.State, e.Findings[0].Spec.Message = v1.Open, v1.Message{}
		}, []string{stale}},
		{"a message waits for a fix that has ended", func(e *evidence) { e.Messages[0].Title = "⏳ Applied, waiting" }, []string{stale}},
		{"a post was never stored", func(e *evidence) { e.Messages = append(e.Messages, message{"2.0", open}) }, []string{stray}},

		{"a Finding outlives its retention", func(e *evidence) { e.Now = e.Now.Add(time.Hour) }, []string{left}},
		{"a Fix outlives its retention", func(e *evidence) { e.Now, e.Findings = e.Now.Add(time.Hour), nil }, []string{left}},
		{"a Fix stays half done", func(e *evidence) { e.Fixes[0].Status.Phase = v1.Applying }, []string{left}},
		{"an outbox stays full", func(e *evidence) { e.Findings[0].Outbox.Entries = []v1.Entry{{}} }, []string{left}},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := sound()
			test.plant(&e)
			var got []string
			for _, count := range counts {
				for range count.faults(e) {
					got = append(got, count.name)
				}
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("counted %q, want %q", got, test.want)
			}
		})
	}
}
