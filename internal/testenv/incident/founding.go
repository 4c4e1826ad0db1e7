package incident

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/unjam/unjam/internal/testenv"
)

// Founding stages the dead lock, the undeletable binding and the lost port, each
// in a namespace of its own.
func Founding(ctx context.Context, l *testenv.ControlPlane) ([]*Incident, error) {
	stages := []struct {
		namespace string
		stage     func(context.Context, *testenv.ControlPlane, string) (*Incident, error)
	}{{"infra", Lock}, {"shop", Binding}, {"edge", Port}}
	incidents := make([]*Incident, len(stages))
	var staging errgroup.Group
	for i, each := range stages {
		staging.Go(func() (err error) {
			if err = l.Namespace(ctx, each.namespace); err == nil {
				incidents[i], err = each.stage(ctx, l, each.namespace)
			}
			return err
		})
	}
	return incidents, staging.Wait()
}

// Healthy stages, in one namespace, what looks like the founding incidents and is fine.
func Healthy(ctx context.Context, l *testenv.ControlPlane, namespace string) error {
	if err := l.Namespace(ctx, namespace); err != nil {
		return err
	}
	return errors.Join(HealthyLocks(ctx, l, namespace), HealthyBinding(ctx, l, namespace), UntouchedRelease(ctx, l, namespace))
}
