package server

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// logPolicy tries once, briefly, so that the record comes before those of the first clicks.
func (s *Server) logPolicy(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return s.store.LogPolicy(ctx, s.settings.Policy) == nil
}

// retryPolicy goes on trying while the server serves.
func (s *Server) retryPolicy(ctx context.Context) {
	pauses := wait.Backoff{Duration: time.Second, Factor: 2, Steps: 7}
	// It only fails when the server stops.
	_ = pauses.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := s.store.LogPolicy(ctx, s.settings.Policy)
		if err != nil && ctx.Err() == nil {
			s.log.Warn("who may approve is not in the audit log yet; the server keeps trying", "cause", err)
		}
		return err == nil, nil
	})
}
