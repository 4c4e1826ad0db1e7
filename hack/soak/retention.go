package main

import (
	"context"
	"errors"
	"slices"
	"time"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/state"
)

// shortestRetention is the least that unjam accepts. To get a shorter one, the soak makes
// what has outlived its own retention look that much older. unjam does the removing.
const shortestRetention = time.Hour

func (s *soak) expireNowAndThen(ctx context.Context, _ dice) error {
	if err := sleep(ctx, time.Minute); err != nil {
		return err
	}
	return patiently(s.expire)(ctx)
}

func (s *soak) expire(ctx context.Context) error {
	findings, err := s.store.Findings(ctx)
	for _, finding := range findings {
		if !finding.Spec.State.Closed() || !s.outlived(finding.Spec.ChangedAt) {
			continue
		}
		if _, err := s.store.UpdateFinding(ctx, finding.Name, func(f *v1.Finding) error {
			return s.backdate(&f.Spec.ChangedAt)
		}); err != nil && !errors.Is(err, state.ErrNotFound) {
			return err
		}
	}
	return errors.Join(err, s.expireFixes(ctx))
}

// expireFixes leaves the Fixes that a message still shows, since their times decide what it says.
func (s *soak) expireFixes(ctx context.Context) error {
	fixes, fixesErr := s.store.Fixes(ctx, "")
	findings, err := s.store.Findings(ctx)
	if err := errors.Join(fixesErr, err); err != nil {
		return err
	}
	for _, fix := range fixes {
		if !fix.Finished() || !s.outlived(fix.Status.FinishedAt) || shown(fix, findings) {
			continue
		}
		if _, err := s.store.UpdateFix(ctx, fix, func(f *v1.Fix) error {
			return s.backdate(&f.Status.FinishedAt)
		}); err != nil && !errors.Is(err, state.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (s *soak) outlived(t v1.Time) bool {
	age := time.Since(t.Time)
	return age > s.retention && age < shortestRetention
}

func (s *soak) backdate(t *v1.Time) error {
	if !s.outlived(*t) {
		return state.ErrUnchanged
	}
	*t = v1.At(t.Add(-shortestRetention))
	return nil
}

// shown reports whether the Fix belongs to the latest occurrence of a stored Finding.
func shown(fix *v1.Fix, findings []*v1.Finding) bool {
	return slices.ContainsFunc(findings, func(f *v1.Finding) bool {
		return f.Name == fix.Spec.Finding && f.Spec.ID == fix.Spec.Occurrence
	})
}
