package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/lab"
	"github.com/unjam/unjam/internal/lab/labtest"
	"github.com/unjam/unjam/internal/lab/rig"
	"github.com/unjam/unjam/internal/ledger"
)

// tripwire kills a server just after the API server has taken its nth write.
// Nothing else that a server does outlasts it, so this reaches every state that
// a crash can leave.
type tripwire struct {
	server    atomic.Pointer[rig.Server]
	remaining atomic.Int32
	tripped   chan string
	// landed counts the writes to the object that the API server accepted.
	object atomic.Pointer[audit.Ref]
	landed atomic.Int32
}

func (w *tripwire) intercept(out http.ResponseWriter, r *http.Request, api http.Handler) {
	// Edits of the Finding only note what Slack shows, and come at any moment.
	if r.Method == http.MethodGet || strings.Contains(r.URL.Path, "/findings") {
		api.ServeHTTP(out, r)
		return
	}
	answer := httptest.NewRecorder()
	api.ServeHTTP(answer, r)
	if answer.Code == http.StatusOK && writesTo(r, *w.object.Load()) {
		w.landed.Add(1)
	}
	if w.remaining.Add(-1) == 0 {
		w.server.Load().Kill()
		w.tripped <- r.Method + " " + r.URL.Path
		return
	}
	out.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	out.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(out) // The server may be gone.
}

func (s site) finished(id string) (fix *ledger.Fix) {
	s.t.Helper()
	labtest.Eventually(s.t, func(ctx context.Context) error {
		fixes, err := s.book.Fixes(ctx, id)
		if err != nil || len(fixes) == 0 {
			return fmt.Errorf("there is no Fix: %w", err)
		}
		if fix = fixes[len(fixes)-1]; !fix.Finished() || !fix.Status.Outbox.Empty() {
			return fmt.Errorf("the Fix stands at %+v", fix.Status)
		}
		return nil
	})
	return fix
}

func TestKillAtEachStepOfTheGate(t *testing.T) {
	t.Parallel()
	s, wire := newSite(t), &tripwire{tripped: make(chan string, 1)}
	through, address := labtest.Intercept(t, s.Fixer, wire.intercept), labtest.Must(lab.FreeAddress())(t)
	start := func() {
		server := s.watchOver(labtest.Must(s.ServeAt(t.Context(), through, address))(t))
		wire.server.Store(&server)
	}
	start()
	outcomes := map[ledger.Phase]int{}

	for step := int32(1); ; step++ {
		lock := s.lock(fmt.Sprint("step", step))
		s.run(0, s.Auditor, "audit", "-n", s.namespace, "--check", "leases")
		wire.object.Store(&lock)
		wire.landed.Store(0)
		wire.remaining.Store(step)
		_ = s.Slack.Click(t.Context(), rig.OnCall, s.button(lock, "unlock")) // The first kill comes before the acknowledgement.

		after := ""
		select {
		case after = <-wire.tripped:
			start()
		case <-time.After(time.Minute):
			t.Fatalf("the server made fewer than %d writes", step)
		}
		fix := s.finished(audit.ID("leases", lock))
		outcomes[fix.Status.Phase]++
		events := s.events(lock)
		if !regexp.MustCompile(`^opened approved intent (applied|unknown)$`).MatchString(events) || wire.landed.Load() != 1 || s.locked(lock) {
			t.Fatalf("killed after write %d (%s): %d writes landed, and the log has %q", step, after, wire.landed.Load(), events)
		}
		s.await(lock, "A re-check finds nothing wrong")
		if strings.HasSuffix(after, "/events") {
			break // That is a fix's last write.
		}
	}
	t.Logf("outcomes: %v", outcomes)
	if outcomes[ledger.Unknown] != 1 || outcomes[ledger.Applied] < 10 {
		t.Errorf("the outcomes are %v; want all applied but the one killed between its write and the note of it", outcomes)
	}
	s.run(0, s.Auditor, "log", "verify")
}

func TestAnotherServerTakesOverFromADeadOne(t *testing.T) {
	t.Parallel()
	s, wire := newSite(t), &tripwire{tripped: make(chan string, 1)}
	lock := s.lock("network")
	s.audit()
	first := labtest.Must(s.Serve(t.Context(), labtest.Intercept(t, s.Fixer, wire.intercept)))(t)
	wire.server.Store(&first)
	wire.object.Store(&lock)
	wire.remaining.Store(6) // Claimed, and its intent stored.

	_ = s.Slack.Click(t.Context(), rig.OnCall, s.button(lock, "unlock")) // The kill may come first.
	<-wire.tripped
	s.serve()

	s.await(lock, "Applied unlock")
	s.logs(lock, "opened approved intent applied")
}

func TestFailureMidwaySaysWhichStepsTookEffect(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	release := s.port()
	changes := s.audit().Findings[0].Changes
	service, deployment := changes[0].Object, changes[1].Object
	var meddled atomic.Bool
	s.Fixer = labtest.Intercept(t, s.Fixer, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if writesTo(r, deployment) && strings.Contains(r.URL.Path, "/deployments/") && !meddled.Swap(true) {
			if err := s.Merge(r.Context(), deployment, `{"status": {}, "metadata": {"annotations": {"meddled": "yes"}}}`); err != nil {
				t.Error(err)
			}
		}
		api.ServeHTTP(w, r)
	})
	s.serve()

	s.click(rig.OnCall, s.button(release, "repair"))
	contains(t, s.await(release, "repair failed").Body(), "Took effect on "+service.String(), "Did not touch "+deployment.String())
	s.logs(release, "opened approved intent failed")

	s.audit()
	s.click(rig.OnCall, s.button(release, "repair"))
	s.await(release, "Applied repair")
}

func TestAPIServerRestartLosesNoApproval(t *testing.T) {
	s := newSite(t)
	lock := s.lock("network")
	s.audit()
	var killed atomic.Bool
	down := make(chan struct{})
	s.Fixer = labtest.Intercept(t, s.Fixer, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.URL.Query().Has("dryRun") && !killed.Swap(true) {
			s.KillAPIServer()
			close(down)
		}
		api.ServeHTTP(w, r)
	})
	s.serve()

	s.click(rig.OnCall, s.button(lock, "unlock"))
	<-down
	failed := s.Run(t.Context(), s.Auditor, s.auditArgs()...)
	labtest.Check(t, s.StartAPIServer(t.Context()))

	if failed.Status != 1 || strings.Count(failed.Stderr, "\n") != 1 {
		t.Errorf("an audit of a cluster that is down should say one sentence, but %s", failed)
	}
	s.await(lock, "Applied unlock")
	s.logs(lock, "opened approved intent applied")
}
