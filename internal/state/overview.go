package state

import (
	"context"
	"errors"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// Overview returns the overview, which is empty before the first recorded audit.
func (s *Store) Overview(ctx context.Context) (v1.Overview, error) {
	holder, err := s.findings.get(ctx, v1.OverviewName)
	if errors.Is(err, ErrNotFound) {
		return v1.Overview{}, nil
	} else if err != nil {
		return v1.Overview{}, err
	}
	return holder.Overview, nil
}

// UpdateOverview stores an edit, which may be run more than once.
func (s *Store) UpdateOverview(ctx context.Context, edit func(*v1.Overview) error) (v1.Overview, error) {
	holder, err := s.findings.upsert(ctx, v1.OverviewName, nil, func(f *v1.Finding) error { return edit(&f.Overview) })
	if err != nil {
		return v1.Overview{}, err
	}
	return holder.Overview, nil
}
