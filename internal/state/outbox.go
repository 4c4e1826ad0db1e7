package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/internal/api/crdclient"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/auditlog"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/text"
)

const detailLimit = 4000

// Queue adds an entry to an outbox that the caller is about to store.
func (s *Store) Queue(ctx context.Context, outbox *v1.Outbox, entry v1.Entry) error {
	if outbox.Empty() {
		after, err := s.log.After(ctx)
		if err != nil {
			return err
		}
		outbox.After = after
	}
	entry.ID = cmp.Or(entry.ID, strings.ToLower(rand.Text()))
	entry.Time, entry.Cluster, entry.Detail = v1.At(s.Clock.Now()), s.cluster, text.Clip(entry.Detail, detailLimit)
	outbox.Entries = append(outbox.Entries, entry)
	return nil
}

// Append logs an outbox that no object holds.
func (s *Store) Append(ctx context.Context, outbox v1.Outbox) error { return s.log.Append(ctx, outbox) }

// Log returns the cluster's audit log.
func (s *Store) Log() *auditlog.Log { return s.log }

// LogPolicy logs who may approve what in this installation, if that has changed.
func (s *Store) LogPolicy(ctx context.Context, p policy.Policy) error {
	return s.log.AppendPolicy(ctx, s.cluster, s.namespace, p)
}

// LogHold finds what any installation still needs of the log.
func LogHold(ctx context.Context, config *rest.Config) (hold auditlog.Hold, err error) {
	everywhere, err := crdclient.New(config, metav1.NamespaceAll)
	if err != nil {
		return hold, err
	}
	hold.Running = sets.New[string]()
	see := func(kind string, holder metav1.Object, outbox v1.Outbox) {
		if !outbox.Empty() && (hold.Holder == "" || outbox.After < hold.After) {
			hold.After, hold.Holder = outbox.After, kind+" "+holder.GetNamespace()+"/"+holder.GetName()
		}
	}
	err = everywhere.Findings.Each(ctx, "", func(f *v1.Finding) error {
		see("Finding", f, f.Outbox)
		see("Finding", f, f.Overview.Outbox)
		return nil
	})
	if err == nil {
		err = everywhere.Fixes.Each(ctx, "", func(f *v1.Fix) error {
			see("Fix", f, f.Status.Outbox)
			if !f.Finished() || !f.Status.Outbox.Empty() {
				hold.Running.Insert(f.Spec.Name())
			}
			return nil
		})
	}
	if err != nil {
		return hold, err
	}
	err = everywhere.Deliveries.Each(ctx, "", func(d *v1.Delivery) error {
		see("Delivery", d, d.Status.Outbox)
		return nil
	})
	return hold, err
}

// flush logs an object's outbox and then empties it. It leaves the given copy as it is.
func flush[T any, P crdclient.Object[T]](
	ctx context.Context, s *Store, objects crdclient.Client[T, P], item *T, outbox func(*T) *v1.Outbox,
) (*T, error) {
	logged := *outbox(item)
	if logged.Empty() {
		return item, nil
	}
	if err := s.log.Append(ctx, logged); err != nil {
		return nil, err
	}
	return objects.Update(ctx, P(item).GetName(), v1.Copy(item), func(item *T) error {
		box := outbox(item)
		if box.Empty() {
			return ErrUnchanged
		}
		box.Entries = slices.DeleteFunc(box.Entries, func(e v1.Entry) bool { return slices.ContainsFunc(logged.Entries, e.Same) })
		if box.Empty() {
			*box = v1.Outbox{}
		}
		return nil
	})
}
