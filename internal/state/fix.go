package state

import (
	"context"
	"slices"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// Fixes returns the Fixes of the finding with that ID or, if it is empty, all of them.
func (s *Store) Fixes(ctx context.Context, finding string) (v1.Fixes, error) {
	selector := ""
	if finding != "" {
		selector = v1.FindingLabel + "=" + finding
	}
	fixes, err := s.fixes.all(ctx, selector)
	slices.SortStableFunc(fixes, func(a, b *v1.Fix) int { return a.Began().Compare(b.Began()) })
	return fixes, err
}

// UpsertFix stores an edit of the Fix for spec, which begins as Pending if there is none.
func (s *Store) UpsertFix(ctx context.Context, spec v1.FixSpec, edit func(*v1.Fix) error) (*v1.Fix, error) {
	return s.fixes.upsert(ctx, spec.Name(), nil, func(fix *v1.Fix) error {
		if fix.ResourceVersion == "" {
			fix.Spec, fix.Status.Phase = spec, v1.Pending
		}
		return edit(fix)
	})
}

// UpdateFix stores an edit, which may be run more than once.
func (s *Store) UpdateFix(ctx context.Context, name string, edit func(*v1.Fix) error) (*v1.Fix, error) {
	return s.fixes.update(ctx, name, nil, edit)
}

// FlushFix logs what waits in the Fix's outbox.
func (s *Store) FlushFix(ctx context.Context, fix *v1.Fix) (*v1.Fix, error) {
	return flush(ctx, s.fixes, fix, func(f *v1.Fix) *v1.Outbox { return &f.Status.Outbox })
}

// RemoveFix clears a finished Fix away. Its Records stay.
func (s *Store) RemoveFix(ctx context.Context, fix *v1.Fix) error {
	return s.fixes.remove(ctx, fix)
}
