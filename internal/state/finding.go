package state

import (
	"context"
	"slices"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// Finding returns the Finding with that ID, or ErrNotFound.
func (s *Store) Finding(ctx context.Context, id string) (*v1.Finding, error) {
	if !isFinding(id) {
		return nil, ErrNotFound
	}
	return s.recentFinding.keep(s.api.Findings.Get(ctx, id))
}

func isFinding(id string) bool { return id != v1.DeliveryName && id != "" }

// Findings returns every Finding.
func (s *Store) Findings(ctx context.Context) ([]*v1.Finding, error) {
	findings, err := s.api.Findings.All(ctx, "")
	return slices.DeleteFunc(findings, func(f *v1.Finding) bool { return f.Name == v1.DeliveryName }), err
}

// UpdateFinding stores an edit, which may be run more than once.
func (s *Store) UpdateFinding(ctx context.Context, id string, edit func(*v1.Finding) error) (*v1.Finding, error) {
	if !isFinding(id) {
		return nil, ErrNotFound
	}
	return s.recentFinding.update(ctx, s.api.Findings, id, edit)
}

// note stores an edit together with the entry that tells of it. FlushFinding, or
// else the next audit, logs the entry.
func (s *Store) note(ctx context.Context, id string, edit func(*v1.Occurrence) (v1.Entry, error)) error {
	_, err := s.UpdateFinding(ctx, id, func(f *v1.Finding) error {
		entry, err := edit(&f.Spec)
		if err != nil {
			return err
		}
		return s.Queue(ctx, &f.Outbox, entry)
	})
	return err
}

// FlushFinding logs what waits in the Finding's outbox.
func (s *Store) FlushFinding(ctx context.Context, id string) error {
	finding, err := s.Finding(ctx, id)
	if err == nil {
		_, err = s.flushFinding(ctx, finding)
	}
	return err
}

func (s *Store) flushFinding(ctx context.Context, finding *v1.Finding) (*v1.Finding, error) {
	return flush(ctx, s, s.api.Findings, finding, func(f *v1.Finding) *v1.Outbox { return &f.Outbox })
}
