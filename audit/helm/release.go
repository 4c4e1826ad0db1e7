package helm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/internal/rollout"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/helm/release"
)

// auditedRelease is the newest revision of a release, with what was learnt about it.
// The bulky parts of its record are dropped.
type auditedRelease struct {
	release.Record
	history release.History
	owner   drift.Release
	// flux is the HelmRelease that the release says it is managed by, if any.
	flux *release.ID
	// unserved are the objects whose API version the cluster does not have.
	unserved []unservedObject
	stuckRelease

	objects []*object
	// declared holds the manifest's objects, and with empty names their kinds and namespaces.
	// It is nil if some of the manifest cannot be read.
	declared sets.Set[objectKey]
	// hasStray says that an undeclared object names the release as its owner.
	hasStray atomic.Bool
	// leftovers are the objects that only earlier revisions declare.
	leftovers []*object
	// uncompared says that drift was not looked for at all.
	uncompared bool
	reuse      *reuse
}

// objectKey identifies an object in whichever API version.
type objectKey struct {
	kind schema.GroupKind
	cluster.Name
}

func keyOf(ref audit.Ref) objectKey {
	return objectKey{ref.GroupKind(), cluster.Name{Namespace: ref.Namespace, Name: ref.Name}}
}

// place stands for every object of the same kind in the same namespace.
func (k objectKey) place() objectKey {
	return objectKey{k.kind, cluster.Name{Namespace: k.Namespace}}
}

// readReleases decodes the newest record of each release, or of the one named.
func (e *run) readReleases(ctx context.Context, name string) []*auditedRelease {
	histories, err := release.Histories(ctx, e.src, name)
	if !e.focused || len(histories) == 0 {
		e.recordsUnread(err)
	}
	var newest []release.Header
	for _, history := range histories {
		newest = append(newest, history[0])
	}

	var releases []*auditedRelease
	var mu sync.Mutex
	unvisited := maps.Clone(histories)
	err = release.Load(ctx, e.src, newest, func(h release.Header, record *release.Record, err error) {
		var r *auditedRelease
		if err == nil {
			r, err = e.readRelease(record, histories[h.ID])
		}
		if err != nil && !h.OptedOut {
			e.gap(h.ID, err.Error())
		}
		mu.Lock()
		defer mu.Unlock()
		if delete(unvisited, h.ID); r != nil {
			releases = append(releases, r)
		}
	})
	if e.recordsUnread(err); err == nil {
		for id := range unvisited {
			e.changedMeanwhile(id)
		}
	}
	slices.SortFunc(releases, func(a, b *auditedRelease) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return releases
}

// readRelease returns what could be read beside any error.
func (e *run) readRelease(record *release.Record, history release.History) (r *auditedRelease, err error) {
	r = &auditedRelease{Record: *record, history: history, owner: history.Owner(record)}
	r.JSON, r.Manifest, r.Chart.Values = nil, "", nil
	if record.Info.Status == release.Uninstalled {
		return r, nil
	}
	documents, manifestErr := record.Documents()
	if err := e.budget.take(record.Namespace, sizeOf(record, documents)); err != nil {
		return nil, err
	}
	r.flux, r.unserved = fluxOwner(record, documents), e.unservedIn(record, documents)
	if record.Info.Status == release.Deployed {
		e.resolve(r, documents)
		if r.reuse = suspectReuse(record, history); manifestErr != nil {
			r.declared = nil
		}
		return r, manifestErr
	}
	for _, document := range documents {
		if ref := e.refOf(record, document); rollout.IsWorkload(ref) {
			r.workloads = append(r.workloads, ref)
		}
	}
	if record.Info.Status.Pending() {
		r.markFailed, err = record.StatusPatch(release.Failed)
	}
	return r, err
}

// refOf names the object that Helm wrote for a document of the record.
func (e *run) refOf(record *release.Record, document release.Document) audit.Ref {
	ref := audit.Ref{Namespace: cmp.Or(document.Namespace, record.TargetNamespace), Name: document.Name}
	ref.APIVersion, ref.Kind = document.Kind.ToAPIVersionAndKind()
	if resource, err := e.src.Find(document.Kind.GroupKind(), ""); err == nil && !resource.Namespaced {
		ref.Namespace = ""
	}
	return ref
}

// resolve finds each document's place in the cluster's API. Of documents that
// name the same object, the last is the one that Helm wrote last.
func (e *run) resolve(r *auditedRelease, documents []release.Document) {
	seen := map[audit.Ref]*object{}
	r.declared = sets.New[objectKey]()
	for _, document := range documents {
		ref := e.refOf(&r.Record, document)
		r.declared.Insert(keyOf(ref))
		resource, err := e.src.Find(document.Kind.GroupKind(), document.Kind.Version)
		if document.Name == "" || errors.Is(err, cluster.ErrNotServed) {
			continue
		}
		if seen[ref] == nil {
			seen[ref] = &object{Ref: ref, release: r, resource: resource, unfound: err}
			r.objects = append(r.objects, seen[ref])
			r.declared.Insert(keyOf(ref).place())
		}
		seen[ref].document = document
	}
}

// declared returns the object as Helm sent it to the cluster.
func (o *object) declared() *unstructured.Unstructured {
	want := o.document.Object()
	o.release.owner.Stamp(want)
	want.SetNamespace(o.Namespace)
	return want
}

func (r *auditedRelease) allObjects() []*object { return slices.Concat(r.objects, r.leftovers) }

func (r *auditedRelease) setAside() []audit.SetAside {
	var all []audit.SetAside
	for _, o := range r.allObjects() {
		all = append(all, o.setAside...)
	}
	return all
}
