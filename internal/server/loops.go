package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

const (
	// A click or a change to a Fix wakes the loops at once. They also run every
	// idlePause, and every pollEvery while a Fix is under way or cannot be watched.
	pollEvery, idlePause = 2 * time.Second, time.Minute
	// longestPause follows repeated failures.
	longestPause = 16 * time.Second
)

// trigger wakes a loop early. Those that come while it is busy count as one.
type trigger chan struct{}

func newTrigger() trigger { return make(trigger, 1) }

func (t trigger) pull() {
	select {
	case t <- struct{}{}:
	default:
	}
}

func (s *Server) wake() {
	s.work.pull()
	s.show.pull()
}

// repeat runs round until ctx ends, less often while it fails or is not busy.
func (s *Server) repeat(ctx context.Context, duty string, wake trigger, round func(context.Context) (busy bool, err error)) {
	for retry := pollEvery; ; {
		pause := idlePause
		switch busy, err := round(ctx); {
		case err != nil && ctx.Err() == nil:
			s.log.Warn("could not "+duty+"; trying again", "cause", err)
			pause, retry = retry, min(2*retry, longestPause)
		case busy:
			pause, retry = pollEvery, pollEvery
		default:
			retry = pollEvery
		}
		select {
		case <-ctx.Done():
			return
		case <-wake:
		case <-time.After(pause):
		}
	}
}

// watchFixes wakes the loops at each change. Without the right to watch, that becomes polling.
func (s *Server) watchFixes(ctx context.Context) {
	var deniedAt time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if time.Since(deniedAt) > 10*time.Minute && apierrors.IsForbidden(s.store.WatchFixes(ctx, s.wake)) {
			deniedAt = time.Now()
			s.log.Warn("the server may not watch fixes.unjam.io, so it polls; upgrade the chart, or grant that")
		}
		s.wake()
	}, pollEvery)
}

// useOwnKey gives the gate the installation's approval key.
func (s *Server) useOwnKey(ctx context.Context) error {
	key, err := s.store.ApprovalKey(ctx)
	if err == nil {
		s.gate.SetSealKey(key)
	}
	return err
}

// awaitOwnKey keeps asking, so that all replicas come to seal with the same key.
func (s *Server) awaitOwnKey(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, idlePause, false, func(ctx context.Context) (bool, error) { // It ends with ctx.
		return s.useOwnKey(ctx) == nil, nil
	})
}

func (s *Server) carryOut(ctx context.Context) (busy bool, err error) {
	return s.gate.Work(ctx, s.settings.Retention, func(fix *v1.Fix, heldUpBy error) {
		if heldUpBy != nil {
			if _, told := s.heldUp.LoadOrStore(fix.Name, true); !told {
				s.receiver.TellHeldUp(ctx, fix, heldUpBy)
			}
			return
		}
		s.heldUp.Delete(fix.Name)
		s.metrics.count(fix)
		s.show.pull()
		s.receiver.TellApprovers(ctx, fix)
	})
}

func (s *Server) updateSlack(ctx context.Context) (busy bool, err error) {
	edited := s.showFixes(ctx)
	busy, posted := s.notifier.PostRequested(ctx)
	return busy, errors.Join(edited, posted, s.notifier.TellMissedAudits(ctx, s.started, s.diagnose))
}

// showFixes edits the message of each finding whose Fixes have moved on, whoever moved them.
func (s *Server) showFixes(ctx context.Context) error {
	fixes, err := s.store.Fixes(ctx, "")
	if s.stateUp.Store(err == nil); err != nil {
		return err
	}
	states := map[string]string{}
	for _, fix := range fixes {
		states[fix.Spec.Finding] += fmt.Sprintln(fix.UID, fix.Status.Phase, fix.Status.Result, fix.Approvers())
	}
	// A finding whose last Fix was deleted is edited once more.
	for finding := range s.shown {
		states[finding] += ""
	}
	var problems []error
	for finding, state := range states {
		if s.shown[finding] == state {
			continue
		}
		if err := s.notifier.Refresh(ctx, finding); err != nil {
			problems = append(problems, err)
			continue
		}
		s.shown[finding] = state
	}
	maps.DeleteFunc(s.shown, func(_, state string) bool { return state == "" })
	return errors.Join(problems...)
}
