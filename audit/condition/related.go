package condition

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/rule"
	"github.com/unjam/unjam/internal/source"
)

// related finds the objects that rules refer to. It lists a kind when it is
// first asked for, and not again. It is not for concurrent use.
type related struct {
	in      audit.Input
	list    func(source.Query) ([]*unstructured.Unstructured, error)
	indexes map[indexID]*index
	// err holds what could not be read.
	err error
}

type indexID struct {
	query source.Query
	by    rule.Key
}

// index holds each object under its namespace, and again under the empty one.
type index struct {
	objects map[place][]*unstructured.Unstructured
	// unread holds the namespaces that could not be listed; empty stands for all.
	unread []string
	keyErr error
}

type place struct{ namespace, key string }

func newRelated(ctx context.Context, in audit.Input) *related {
	return &related{in: in, indexes: map[indexID]*index{}, list: func(q source.Query) ([]*unstructured.Unstructured, error) {
		return source.Shared[unstructured.Unstructured](ctx, in.Source, q)
	}}
}

func (r *related) Find(kind schema.GroupKind, namespace string, by rule.Key, wanted string) ([]*unstructured.Unstructured, error) {
	if resource, err := r.in.Source.Find(kind, ""); err == nil && !resource.Namespaced {
		namespace = ""
	}
	byName := by == rule.Key{}
	query := source.Query{Kind: kind}
	if audited := r.in.Source.Namespaces(); r.in.Focus != nil || len(audited) > 0 && !slices.Contains(audited, namespace) {
		query.Namespace, query.Everywhere = namespace, namespace == ""
	}
	if r.in.Focus != nil && byName {
		query.Name = wanted
	}
	ix := r.index(indexID{query, by})
	found := ix.objects[place{namespace, wanted}]
	switch {
	case byName && len(found) > 0:
		return found, nil
	case slices.Contains(ix.unread, "") || slices.Contains(ix.unread, namespace):
		return nil, rule.ErrUnread
	case len(found) == 0 && !r.in.Source.Proves(kind, namespace):
		r.err = errors.Join(r.err, &source.Failure{GroupKind: kind, Namespace: namespace, Err: source.ErrNotInDump})
		return nil, rule.ErrUnread
	}
	return found, ix.keyErr
}

func (r *related) index(id indexID) *index {
	if ix, built := r.indexes[id]; built {
		return ix
	}
	ix := &index{objects: map[place][]*unstructured.Unstructured{}}
	r.indexes[id] = ix
	objects, err := r.list(id.query)
	r.err = errors.Join(r.err, err)
	for _, failure := range source.Failures(err) {
		ix.unread = append(ix.unread, failure.Namespace)
	}
	for _, object := range objects {
		key, err := id.by.Of(object)
		ix.keyErr = cmp.Or(ix.keyErr, err)
		for _, namespace := range slices.Compact([]string{"", object.GetNamespace()}) {
			ix.objects[place{namespace, key}] = append(ix.objects[place{namespace, key}], object)
		}
	}
	return ix
}
