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
	fixes, err := s.api.Fixes.All(ctx, selector)
	slices.SortStableFunc(fixes, func(a, b *v1.Fix) int { return a.Began().Compare(b.Began()) })
	return fixes, err
}

// OpenFix returns the Fix for spec, and creates it as Pending if there is none.
// Approvals come in a later write, since their seals cover the Fix's UID.
func (s *Store) OpenFix(ctx context.Context, spec v1.FixSpec) (*v1.Fix, error) {
	return s.recentFix.keep(s.api.Fixes.Upsert(ctx, spec.Name(), func(fix *v1.Fix) error {
		if fix.ResourceVersion != "" {
			return ErrUnchanged
		}
		fix.Spec, fix.Status.Phase = spec, v1.Pending
		return nil
	}))
}

// UpdateFix stores an edit of the newest version of a Fix, and leaves the given copy
// as it is. The edit may be run more than once. A namesake of a deleted Fix is ErrNotFound.
func (s *Store) UpdateFix(ctx context.Context, fix *v1.Fix, edit func(*v1.Fix) error) (*v1.Fix, error) {
	return s.recentFix.update(ctx, s.api.Fixes, fix.Name, func(stored *v1.Fix) error {
		if stored.UID != fix.UID {
			return ErrNotFound
		}
		return edit(stored)
	})
}

// WatchFixes calls begun once it is watching, and then changed for each change, until it returns an error.
func (s *Store) WatchFixes(ctx context.Context, begun func(), changed func(fix *v1.Fix, deleted bool)) error {
	return s.api.Fixes.Follow(ctx, begun, changed)
}

// FlushFix logs what waits in the Fix's outbox.
func (s *Store) FlushFix(ctx context.Context, fix *v1.Fix) (*v1.Fix, error) {
	if fix.Status.Outbox.Empty() {
		return fix, nil
	}
	flushed, err := s.recentFix.keep(
		flush(ctx, s, s.api.Fixes, fix, func(f *v1.Fix) *v1.Outbox { return &f.Status.Outbox }))
	if err == nil && flushed.UID != fix.UID {
		return nil, ErrNotFound
	}
	return flushed, err
}

// RemoveFix clears a finished Fix away. Its Records stay.
func (s *Store) RemoveFix(ctx context.Context, fix *v1.Fix) error {
	return s.api.Fixes.Remove(ctx, fix)
}
