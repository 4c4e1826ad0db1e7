package remediate

import (
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
)

// byTimer runs only the rounds that Work asks for, until done, and returns how many that took.
func (w *world) byTimer(g *Gate, retention time.Duration, done func() bool) (rounds int) {
	w.t.Helper()
	for ; rounds < 100; rounds++ {
		next, err := g.Work(w.t.Context(), retention, func(*v1.Fix, error) {})
		if g.Wait(); done() {
			return rounds + 1
		}
		if err != nil || next.IsZero() {
			w.t.Fatalf("round %d set no timer: %v", rounds, err)
		}
		w.clock.SetTime(next)
	}
	w.t.Fatal("the rounds do not end")
	return rounds
}

func TestWorkAsksForARoundOnlyWhenSomethingIsDue(t *testing.T) {
	const retention = 48 * time.Hour
	w := newWorld(t, 1)
	w.risk = audit.High
	w.audit()
	server := w.gate("server", key)
	if err := w.click(server, "U1"); err != nil {
		t.Fatal(err)
	}
	clicked := w.clock.Now()
	rounds := w.byTimer(server, retention, func() bool { return w.fixes[0].Finished() })
	if waited := w.clock.Since(clicked); rounds != 2 || waited != w.policy.ApprovalTTL {
		t.Errorf("a part-approval ended after %d rounds and %s, want 2 and %s", rounds, waited, w.policy.ApprovalTTL)
	}

	finished := w.clock.Now()
	w.finding.Spec.ID = "second"
	rounds = w.byTimer(server, retention, func() bool { return len(w.fixes) == 0 })
	if waited := w.clock.Since(finished); rounds != 2 || waited != retention {
		t.Errorf("a finished Fix was removed after %d rounds and %s, want 2 and %s", rounds, waited, retention)
	}
	if next, err := server.Work(t.Context(), retention, nil); err != nil || !next.IsZero() {
		t.Errorf("without a Fix it asks for a round at %s: %v", next, err)
	}
}

func TestARoundThatComesBeforeARetryKeepsItsTimer(t *testing.T) {
	w := newWorld(t, 1)
	w.risk = audit.High
	w.audit()
	server := w.gate("server", key)
	if err := w.click(server, "U1"); err != nil {
		t.Fatal(err)
	}
	retry := w.clock.Now().Add(4 * shortestPause)
	server.schedule[w.fixes[0].UID] = scheduled{notBefore: retry, failures: 1}
	if next, err := server.Work(t.Context(), time.Hour, nil); err != nil || !next.Equal(retry) {
		t.Errorf("it asks for a round at %s, want %s: %v", next, retry, err)
	}
}
