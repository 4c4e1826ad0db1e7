package server

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// askAgainAfter follows the refusal of a watch.
const askAgainAfter = 10 * time.Minute

// keepWatching begins the watch again whenever it ends. Every pollEvery without one, it calls unwatched.
func (s *Server) keepWatching(ctx context.Context, resource string, watch func() error, unwatched func()) {
	var deniedAt time.Time
	wait.UntilWithContext(ctx, func(context.Context) {
		if time.Since(deniedAt) > askAgainAfter && apierrors.IsForbidden(watch()) {
			deniedAt = time.Now()
			s.log.Warn("the server may not watch " + resource + ", so it polls; upgrade the chart, or grant that")
		}
		unwatched()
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
			if !s.gate.WorkingOn(fix) {
				s.work.pull()
			}
			if deleted || seen[fix.UID] != shownState(fix) {
				s.show.pull()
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
