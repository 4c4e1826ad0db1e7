package state

import (
	"context"
	"slices"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// Finding returns the Finding with that ID, or ErrNotFound.
func (l *Store) Finding(ctx context.Context, id string) (*v1.Finding, error) {
	if id == v1.OverviewName || id == "" {
		return nil, ErrNotFound
	}
	return l.findings.get(ctx, id)
}

// Findings returns every Finding.
func (l *Store) Findings(ctx context.Context) ([]*v1.Finding, error) {
	findings, err := l.findings.all(ctx, "")
	return slices.DeleteFunc(findings, func(f *v1.Finding) bool { return f.Name == v1.OverviewName }), err
}

// UpdateFinding stores an edit, which may be run more than once.
func (l *Store) UpdateFinding(ctx context.Context, id string, edit func(*v1.Finding) error) (*v1.Finding, error) {
	known, err := l.Finding(ctx, id)
	if err != nil {
		return nil, err
	}
	return l.findings.update(ctx, id, known, edit)
}

// note stores an edit together with the entry that tells of it. FlushFinding, or
// else the next audit, logs the entry.
func (l *Store) note(ctx context.Context, id string, edit func(*v1.Occurrence) (v1.Entry, error)) error {
	_, err := l.UpdateFinding(ctx, id, func(f *v1.Finding) error {
		entry, err := edit(&f.Spec)
		if err != nil {
			return err
		}
		return l.Queue(ctx, &f.Outbox, entry)
	})
	return err
}

// FlushFinding logs what waits in the Finding's outbox.
func (l *Store) FlushFinding(ctx context.Context, id string) error {
	finding, err := l.Finding(ctx, id)
	if err == nil {
		_, err = l.flushFinding(ctx, finding)
	}
	return err
}

func (l *Store) flushFinding(ctx context.Context, finding *v1.Finding) (*v1.Finding, error) {
	return flush(ctx, l.findings, finding, func(f *v1.Finding) *v1.Outbox { return &f.Outbox })
}
