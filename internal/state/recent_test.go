package state

import (
	"errors"
	"testing"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func TestAnEditNeverGoesByAnOutdatedCopy(t *testing.T) {
	own, ctx := installed(t), t.Context()
	other := open(t, testkit.ControlPlane(t).Identity, own.Namespace())
	spec := someFix
	retry := func(fix *v1.Fix) error {
		fix.Status.Retries++
		return nil
	}
	for name, c := range map[string]struct {
		meanwhile func(*v1.Fix) error
		edit      func(*v1.Fix) error
		retries   int
		err       error
	}{
		"nothing happened": {edit: retry, retries: 1},
		"it was changed":   {meanwhile: retry, edit: retry, retries: 2},
		"only read":        {meanwhile: retry, edit: func(*v1.Fix) error { return ErrUnchanged }, retries: 1},
		"it was deleted": {
			meanwhile: func(fix *v1.Fix) error { return errors.Join(other.RemoveFix(ctx, fix), ErrUnchanged) },
			edit:      retry, err: ErrNotFound,
		},
		"it has a namesake": {meanwhile: func(fix *v1.Fix) error {
			testkit.Check(t, other.RemoveFix(ctx, fix))
			testkit.Must(other.OpenFix(ctx, fix.Spec))(t)
			return ErrUnchanged
		}, edit: retry, err: ErrNotFound},
	} {
		spec.Attempt++
		fix := testkit.Must(own.OpenFix(ctx, spec))(t)
		if c.meanwhile != nil {
			testkit.Must(other.UpdateFix(ctx, fix, c.meanwhile))(t)
		}
		got, err := own.UpdateFix(ctx, fix, c.edit)
		if !errors.Is(err, c.err) || err == nil && got.Status.Retries != c.retries {
			t.Errorf("%s: got %+v and %v, want %d retries and %v", name, got, err, c.retries, c.err)
		}
	}
}
