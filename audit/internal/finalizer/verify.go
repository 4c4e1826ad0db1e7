package finalizer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/text"
)

// StillDeleting says in a sentence which of the objects are being deleted and have
// not gone. It is empty if there are none.
func StillDeleting(ctx context.Context, src *cluster.Source, objects []audit.Ref) (string, error) {
	byKind := map[schema.GroupKind][]cluster.Name{}
	for _, object := range objects {
		name := cluster.Name{Namespace: object.Namespace, Name: object.Name}
		byKind[object.GroupKind()] = append(byKind[object.GroupKind()], name)
	}
	var (
		left     []string
		problems []error
	)
	for kind, names := range byKind {
		found, err := cluster.Find[cluster.Metadata](ctx, src, kind, names)
		problems = append(problems, err)
		for name, meta := range found {
			if meta != nil && meta.DeletionTimestamp != nil {
				left = append(left, audit.Ref{Kind: kind.Kind, Namespace: name.Namespace, Name: name.Name}.String())
			}
		}
	}
	slices.Sort(left)
	switch len(left) {
	case 0:
		return "", errors.Join(problems...)
	case 1:
		return left[0] + " is still being deleted.", nil
	}
	return fmt.Sprintf("%s are still being deleted.", text.List(left, 3)), nil
}
