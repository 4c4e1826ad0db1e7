package finalizer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/internal/cluster"
)

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// unscanned kinds can be deleted, but come in huge numbers and are never held.
var unscanned = sets.New(
	schema.GroupKind{Kind: "Event"},
	schema.GroupKind{Group: "events.k8s.io", Kind: "Event"},
	schema.GroupKind{Group: "unjam.io", Kind: "Record"},
)

// Listing is one query of a scan. Without a name it takes the whole kind.
type Listing struct {
	Resource cluster.Resource
	Name     string
}

// ScanAll scans each kind that can be deleted, once per audit, so nobody may change
// the result. Beside an error it returns what could be read.
func ScanAll(ctx context.Context, src *cluster.Source) (Deletions, error) {
	return cluster.Once(src, cluster.Query{}, func() (Deletions, error) {
		resources, unlisted := src.Resources()
		c, err := Scan(ctx, src, listingsOf(resources, src.Namespaces()))
		// Even a whole dump may lack its Secrets.
		_, withheld := src.Find(schema.GroupKind{Kind: "Secret"}, "")
		for _, failure := range cluster.Failures(cmp.Or(unlisted, withheld)) {
			c.Missed(failure, true)
		}
		return c, errors.Join(unlisted, err)
	})
}

// listingsOf takes, of cluster-scoped kinds, only the namespaces themselves if the
// audit is limited to some.
func listingsOf(resources []cluster.Resource, namespaces []string) (listings []Listing) {
	for _, resource := range resources {
		switch kind := resource.GroupKind(); {
		case unscanned.Has(kind) || !slices.Contains(resource.Verbs, "delete"):
		case resource.Namespaced || len(namespaces) == 0:
			listings = append(listings, Listing{Resource: resource})
		case kind == namespaceKind:
			for _, name := range namespaces {
				listings = append(listings, Listing{resource, name})
			}
		}
	}
	return listings
}

// Scan reads the listings alone.
func Scan(ctx context.Context, src *cluster.Source, listings []Listing) (Deletions, error) {
	failures := make([]error, len(listings))
	c := NewDeletions()
	var mu sync.Mutex
	var lists cluster.Lists
	for i, l := range listings {
		lists.Add(l.Resource.Group, func() {
			failures[i] = cluster.EachMetadata(ctx, src, cluster.Query{Kind: l.Resource.GroupKind(), Name: l.Name}, func(meta *cluster.Metadata) {
				mu.Lock()
				defer mu.Unlock()
				c.Add(&l.Resource, meta)
			})
		})
	}
	lists.Run()
	c.Finish()
	var unread []error
	for i, err := range failures {
		for _, failure := range cluster.Failures(err) {
			// Not found means that the kind went, with its objects, since discovery.
			if !apierrors.IsNotFound(failure) {
				unread = append(unread, failure)
				c.Missed(failure, listings[i].Resource.Namespaced)
			}
		}
	}
	return c, errors.Join(unread...)
}
