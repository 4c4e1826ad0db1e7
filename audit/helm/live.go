package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/helm/release"
)

// maxByName is how many objects of a kind a re-check asks for one by one.
const maxByName = 8

// batch is the declared objects that one list can find.
type batch struct {
	kind schema.GroupVersionKind
	// namespace is empty for all.
	namespace string
}

func (b batch) query() cluster.Query {
	return cluster.Query{Kind: b.kind.GroupKind(), Version: b.kind.Version, Namespace: b.namespace}
}

var allSecrets = batch{kind: corev1.SchemeGroupVersion.WithKind(string(release.Secrets))}

// wanted holds the objects not yet seen. Two releases may declare the same one.
type wanted map[types.NamespacedName][]*object

// compareAll lists each declared kind and judges the objects as they stream by.
func (e *run) compareAll(ctx context.Context, releases []*auditedRelease) {
	if len(releases) == 0 {
		return
	}
	// A source without schemas, such as a set of files, cannot show absence either.
	if err := e.schemas.Available(ctx, corev1.SchemeGroupVersion); err != nil {
		e.gap(release.ID{}, "drift was not checked: "+cluster.Failures(err)[0].Why())
		for _, r := range releases {
			r.objects, r.unserved, r.uncompared = nil, nil, true
		}
		return
	}
	e.owners = map[release.ID][]*auditedRelease{}
	for _, r := range releases {
		id := release.ID{Namespace: r.TargetNamespace, Name: r.Name}
		e.owners[id] = append(e.owners[id], r)
	}
	var lists cluster.Lists
	for b, objects := range e.batches(releases) {
		lists.Add(b.kind.Group, func() { e.compareBatch(ctx, b, objects) })
	}
	lists.Run()
}

func (e *run) batches(releases []*auditedRelease) map[batch]wanted {
	batches := map[batch]wanted{}
	for _, r := range releases {
		for _, o := range r.objects {
			if o.unfound != nil {
				e.unread(o.unfound)
				continue
			}
			b := batch{kind: o.resource.GroupVersionKind}
			if len(e.src.Namespaces()) > 0 {
				b.namespace = o.Namespace
			}
			if batches[b] == nil {
				batches[b] = wanted{}
			}
			name := types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
			batches[b][name] = append(batches[b][name], o)
		}
	}
	return batches
}

func (e *run) compareBatch(ctx context.Context, b batch, unseen wanted) {
	see := func(live *unstructured.Unstructured) {
		name := types.NamespacedName{Namespace: live.GetNamespace(), Name: live.GetName()}
		for _, o := range unseen[name] {
			e.compare(ctx, o, live)
		}
		delete(unseen, name)
		e.noteStray(b.kind.GroupKind(), live)
	}
	if e.byName(unseen) && e.hasHistory() {
		query := b.query()
		query.Labels = drift.ManagedByHelm
		e.unread(cluster.Each(ctx, e.src, query, func(live *cluster.Metadata) { e.noteStray(query.Kind, live) }))
	}
	if b == allSecrets && !e.focused {
		cluster.EachCachedSecret(ctx, e.src, drift.ManagedByHelm, see)
	}
	for _, query := range e.queries(b, unseen) {
		if len(unseen) == 0 {
			return
		}
		err := cluster.Each(ctx, e.src, query, see)
		e.unread(err)
		// An object that cannot be read must not hide that others are missing.
		maps.DeleteFunc(unseen, func(name types.NamespacedName, _ []*object) bool {
			return err != nil && !cluster.Complete(e.src, query.Kind, name, err)
		})
	}
	for _, o := range slices.Concat(slices.Collect(maps.Values(unseen))...) {
		e.missing(ctx, o)
	}
}

func (e *run) byName(objects wanted) bool { return e.focused && len(objects) <= maxByName }

// queries are tried in turn until every object has been seen. What lacks Helm's
// label is mostly not Helm's, so it is listed only to prove an absence.
func (e *run) queries(b batch, objects wanted) []cluster.Query {
	base := b.query()
	if e.byName(objects) {
		var queries []cluster.Query
		for name := range objects {
			base.Name = name.Name
			queries = append(queries, base)
		}
		return queries
	}
	labelled, rest := base, base
	labelled.Labels, rest.Labels = drift.ManagedByHelm, drift.NotManagedByHelm
	if b.kind.Group == "" && (b.kind.Kind == string(release.Secrets) || b.kind.Kind == string(release.ConfigMaps)) {
		rest.Labels = fmt.Sprintf("%s,%s", rest.Labels, release.NotARecord)
	}
	return []cluster.Query{labelled, rest}
}
