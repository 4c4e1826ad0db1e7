package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/notify"
)

// A click wakes its own server at once. Polling is for what others began, and
// needs neither the watch verb nor any recovery after the API server restarts.
const pollEvery, longestPause = 2 * time.Second, 16 * time.Second

// postPause follows a failed post. It may have arrived, and each try could add a copy.
const postPause = 15 * time.Minute

// alarm wakes a loop early. Rings that come while it is busy count as one.
type alarm chan struct{}

func newAlarm() alarm { return make(alarm, 1) }

func (a alarm) ring() {
	select {
	case a <- struct{}{}:
	default:
	}
}

// repeat runs round until ctx ends, less often while it fails.
func (s *Server) repeat(ctx context.Context, duty string, wake alarm, round func(context.Context) error) error {
	for pause := pollEvery / 2; ; {
		if err := round(ctx); err != nil && ctx.Err() == nil {
			pause = min(2*pause, longestPause)
			s.log.Warn("could not "+duty+"; trying again", "cause", err)
		} else {
			pause = pollEvery
		}
		select {
		case <-ctx.Done():
			return nil
		case <-wake:
		case <-time.After(pause):
		}
	}
}

func (s *Server) carryOut(ctx context.Context) error {
	return s.gate.Work(ctx, s.settings.Retention, func(fix *v1.Fix, heldUpBy error) {
		switch {
		case heldUpBy == nil:
			delete(s.heldUp, fix.Name)
			s.metrics.count(fix)
			s.show.ring()
			s.receiver.TellApprovers(ctx, fix)
		case !s.heldUp[fix.Name]:
			s.heldUp[fix.Name] = true
			s.receiver.TellHeldUp(ctx, fix, heldUpBy)
		}
	})
}

func (s *Server) updateSlack(ctx context.Context) error {
	edited := s.showFixes(ctx)
	if time.Now().Before(s.postAfter) {
		return edited
	}
	posted := errors.Join(s.notifier.PostRequested(ctx), s.notifier.TellMissedAudits(ctx, s.started, s.diagnose))
	if errors.Is(posted, notify.ErrPost) {
		s.postAfter = time.Now().Add(postPause)
	}
	return errors.Join(edited, posted)
}

// showFixes edits the message of each finding whose Fixes have moved on, whoever moved them.
func (s *Server) showFixes(ctx context.Context) error {
	fixes, err := s.store.Fixes(ctx, "")
	if s.ledgerUp.Store(err == nil); err != nil {
		return err
	}
	states := map[string]string{}
	for _, fix := range fixes {
		states[fix.Spec.Finding] += fmt.Sprintln(fix.Name, fix.Status.Phase, fix.Approvers())
	}
	maps.DeleteFunc(s.shown, func(finding, state string) bool { return states[finding] != state })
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
	return errors.Join(problems...)
}
