package deletion

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/lookup"
	"github.com/unjam/unjam/internal/source"
)

// unscanned kinds can be deleted, but come in huge numbers and are never held.
var unscanned = sets.New(
	schema.GroupKind{Kind: "Event"},
	schema.GroupKind{Group: "events.k8s.io", Kind: "Event"},
	schema.GroupKind{Group: "unjam.io", Kind: "Record"},
)

// handle names an object and its resource.
type handle struct {
	resource *source.Resource
	name     lookup.Name
}

func (h handle) kind() schema.GroupKind { return h.resource.GroupKind() }

func (h handle) ref() audit.Ref {
	return audit.Ref{APIVersion: h.resource.GroupVersion().String(), Kind: h.resource.Kind, Namespace: h.name.Namespace, Name: h.name.Name}
}

func (h handle) String() string { return h.ref().String() }

// resourceName is the kind as kubectl takes it, and as its CRD is named.
func (h handle) resourceName() string {
	return schema.GroupResource{Group: h.resource.Group, Resource: h.resource.Plural}.String()
}

func (h handle) compare(other handle) int {
	return cmp.Or(cmp.Compare(h.resource.Kind, other.resource.Kind), cmp.Compare(h.resource.Group, other.resource.Group),
		cmp.Compare(h.name.Namespace, other.name.Namespace), cmp.Compare(h.name.Name, other.name.Name))
}

// object is one that is being deleted.
type object struct {
	handle
	meta *source.Metadata
}

func (o object) has(finalizer string) bool { return slices.Contains(o.meta.Finalizers, finalizer) }

// dependent is the little that is kept of every object that has an owner.
type dependent struct {
	handle
	deleting bool
	// blocking says that a foreground deletion of the owner waits for it.
	blocking bool
	// shared says that it has other owners, which keep it alive.
	shared bool
}

// inventory is what a pass over the objects' metadata leaves.
type inventory struct {
	deleting []object
	owned    map[types.UID][]dependent
	// unseen holds the namespaces in which some kind could not be read, the empty
	// one standing for all, and incomplete says that anything at all could not.
	unseen     sets.Set[string]
	incomplete bool
}

// listing is one query of a scan.
type listing struct {
	resource source.Resource
	name     string
}

// everything lists each kind that can be deleted. Of cluster-scoped kinds, an
// audit of some namespaces takes only those namespaces.
func everything(src *source.Source) ([]listing, error) {
	resources, err := src.Resources()
	var listings []listing
	for _, resource := range resources {
		switch kind := resource.GroupKind(); {
		case unscanned.Has(kind) || !slices.Contains(resource.Verbs, "delete"):
		case resource.Namespaced || len(src.Namespaces()) == 0:
			listings = append(listings, listing{resource: resource})
		case kind == namespaceKind:
			for _, name := range src.Namespaces() {
				listings = append(listings, listing{resource, name})
			}
		}
	}
	return listings, err
}

func scan(ctx context.Context, src *source.Source, listings []listing) (inventory, error) {
	inv := inventory{owned: map[types.UID][]dependent{}, unseen: sets.New[string]()}
	failures := make([]error, len(listings))
	var mu sync.Mutex
	var lists source.Lists
	for i, l := range listings {
		lists.Add(l.resource.Group, func() {
			failures[i] = source.EachMetadata(ctx, src, source.Query{Kind: l.resource.GroupKind(), Name: l.name}, func(meta *source.Metadata) {
				mu.Lock()
				defer mu.Unlock()
				inv.add(&l.resource, meta)
			})
		})
	}
	lists.Run()
	inv.tidy()
	var unread []error
	for i, err := range failures {
		for _, failure := range source.Failures(err) {
			// Not found means that the kind went, with its objects, since discovery.
			if !apierrors.IsNotFound(failure) {
				unread = append(unread, failure)
				inv.missed(listings[i].resource.Namespaced, failure.Namespace)
			}
		}
	}
	return inv, errors.Join(unread...)
}

func (inv *inventory) missed(namespaced bool, namespace string) {
	inv.incomplete = true
	if namespaced {
		inv.unseen.Insert(namespace)
	}
}

// mayOwnMore says that a dependent of the object could be among what was not read.
func (inv *inventory) mayOwnMore(o object) bool {
	return inv.unseen.HasAny("", o.name.Namespace) || inv.incomplete && !o.resource.Namespaced
}

func (inv *inventory) add(resource *source.Resource, meta *source.Metadata) {
	h := handle{resource, lookup.Name{Namespace: meta.Namespace, Name: meta.Name}}
	deleting := meta.DeletionTimestamp != nil
	if deleting {
		inv.deleting = append(inv.deleting, object{h, meta})
	}
	for _, owner := range meta.OwnerReferences {
		inv.owned[owner.UID] = append(inv.owned[owner.UID], dependent{
			handle: h, deleting: deleting, blocking: ptr.Deref(owner.BlockOwnerDeletion, false), shared: len(meta.OwnerReferences) > 1,
		})
	}
}

// tidy fixes the order, keeps one of an object that two API groups serve, and
// forgets the dependents of whatever is not being deleted.
func (inv *inventory) tidy() {
	slices.SortFunc(inv.deleting, func(a, b object) int { return a.compare(b.handle) })
	owned := map[types.UID][]dependent{}
	inv.deleting = slices.DeleteFunc(inv.deleting, func(o object) bool {
		if _, twin := owned[o.meta.UID]; twin || o.meta.UID == "" {
			return twin
		}
		// An owner reference does not reach across namespaces.
		dependents := slices.DeleteFunc(inv.owned[o.meta.UID], func(d dependent) bool {
			return o.resource.Namespaced && d.name.Namespace != o.name.Namespace
		})
		slices.SortFunc(dependents, func(a, b dependent) int { return a.compare(b.handle) })
		owned[o.meta.UID] = dependents
		return false
	})
	inv.owned = owned
}

// names returns those of the deleting objects of one kind.
func (inv *inventory) names(kind schema.GroupKind) (names []lookup.Name) {
	for _, o := range inv.deleting {
		if o.kind() == kind {
			names = append(names, o.name)
		}
	}
	return names
}
