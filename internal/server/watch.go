package server

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

const (
	// askAgainAfter is the longest pause after the refusal of a watch.
	askAgainAfter = 10 * time.Minute
	// showAfter is how long a fix may be under way before its message says so. Most have
	// ended by then, and take one edit.
	showAfter = 500 * time.Millisecond
)

// keepWatching begins the watch again whenever it ends. Every pollEvery without one, it calls unwatched.
//
// An API server refuses everything for a moment after it starts. So a refused watch is soon tried
// again, and is only logged at once if it is the first.
func (s *Server) keepWatching(ctx context.Context, resource string, watch func() error, unwatched func()) {
	var askAt time.Time
	pause, first, logged := pollEvery, true, false
	wait.UntilWithContext(ctx, func(context.Context) {
		defer unwatched()
		switch {
		case time.Now().Before(askAt):
		case !apierrors.IsForbidden(watch()):
			pause, logged = pollEvery, false
		default:
			if !logged && (first || pause >= longestPause) {
				logged = true
				s.log.Warn("the server may not watch " + resource + ", so it polls; upgrade the chart, or grant that")
			}
			askAt, pause = time.Now().Add(pause), min(2*pause, askAgainAfter)
		}
		first = false
	}, pollEvery)
}

// watchFixes wakes each loop for the changes that concern it.
func (s *Server) watchFixes(ctx context.Context) {
	look := func() {
		s.work.pull()
		s.show.pull()
	}
	s.keepWatching(ctx, "fixes.unjam.io", func() error {
		seen := map[types.UID]string{}
		return s.store.WatchFixes(ctx, look, func(fix *v1.Fix, deleted bool) {
			unapproved := fix.Status.Phase == v1.Pending && len(fix.Status.Approvals) == 0
			if unapproved { // Its first approval is about to be stored.
				s.work.pullAfter(pollEvery)
			} else if !s.gate.WorkingOn(fix) {
				s.work.pull()
			}
			switch {
			case !deleted && seen[fix.UID] == shownState(fix):
			case deleted || fix.Finished() || fix.Status.Phase == v1.Pending && !unapproved:
				s.show.pull()
			default:
				s.show.pullAfter(showAfter)
			}
			if seen[fix.UID] = shownState(fix); deleted {
				delete(seen, fix.UID)
			}
		})
	}, look)
}

// watchDelivery wakes the loop that posts. Without a watch, that loop sets its own timer.
func (s *Server) watchDelivery(ctx context.Context) {
	s.keepWatching(ctx, "deliveries.unjam.io", func() error {
		watched := false
		err := s.store.WatchDelivery(ctx, func() {
			watched = true
			s.post.pull()
		})
		if watched {
			s.post.pull()
		}
		return err
	}, func() {})
}
