package write

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"

	"github.com/unjam/unjam/audit"
)

// HandOver moves the fields that unjam owns on the step's object into the Apply
// entry of step.HandOverTo. It changes managedFields alone, needs no Body, and
// is safe to repeat.
func (w *Writer) HandOver(ctx context.Context, step audit.Step) error {
	if step.HandOverTo == "" {
		return nil
	}
	return retry.OnError(retry.DefaultRetry, Outdated, func() error {
		current, err := w.Current(ctx, step)
		if err != nil || current == nil {
			return err
		}
		patch, err := csaupgrade.UpgradeManagedFieldsPatch(current, sets.New(FieldManager), step.HandOverTo)
		if err != nil || patch == nil {
			return err
		}
		step.Verb, step.Body, step.UID, step.ResourceVersion = audit.Patch, patch, current.UID, current.ResourceVersion
		return w.Apply(ctx, step)
	})
}
