package e2e

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/unjam/unjam/internal/lab"
	"github.com/unjam/unjam/internal/lab/labtest"
	"github.com/unjam/unjam/internal/lab/standin"
)

func (s site) watch(schedule string) *lab.Process {
	s.t.Helper()
	watch := labtest.Must(s.Spawn(s.With("UNJAM_SCHEDULE="+schedule).Command(s.t.Context(), s.Auditor, "watch", "-n", s.namespace, "--check=leases", "--min-age=0s")))(s.t)
	s.t.Cleanup(watch.Kill)
	return watch
}

func (s site) prints(process *lab.Process, words string) {
	s.t.Helper()
	labtest.Check(s.t, process.Until(s.t.Context(), func(context.Context) error {
		if !strings.Contains(process.Output(), words) {
			return errors.New("it has not printed " + words)
		}
		return nil
	}))
}

func TestWatchOutlivesAFailedAudit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	lock := s.lock("watched")
	s.Slack.SetInChannel(false)
	watch := s.watch("@every 1s")
	s.prints(watch, "the audit failed")
	s.Slack.SetInChannel(true)
	s.await(lock, "ci@runner")
	s.unlock(lock)
	s.await(lock, "Resolved")
	s.prints(watch, "Nothing is stuck.")
	if status := watch.Signal(syscall.SIGTERM); status != 0 || len(s.Slack.Messages()) != 1 {
		t.Errorf("it ended with status %d after %d messages:\n%s", status, len(s.Slack.Messages()), watch.Output())
	}
}

func TestWatchAuditsAtOnceAndStopsInMidAudit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.lock("watched")
	s.Slack.Fail("chat.postMessage", -1, standin.Hang)
	watch := s.watch("@yearly")
	labtest.Check(t, watch.Until(t.Context(), func(context.Context) error {
		if s.Slack.Calls("chat.postMessage") == 0 {
			return errors.New("nothing was posted")
		}
		return nil
	}))
	if status := watch.Signal(syscall.SIGTERM); status != 0 {
		t.Errorf("it ended with status %d:\n%s", status, watch.Output())
	}
}

func TestWatchRefusesToStartWithoutAGoodSchedule(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for schedule, want := range map[string]string{"": "watch needs UNJAM_SCHEDULE", "TZ=UTC": "no schedule", "0 0 30 2 *": "never fires"} {
		contains(t, s.with("UNJAM_SCHEDULE="+schedule).run(1, s.Auditor, "watch").Stderr, want)
	}
}
