package helm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/helm/release"
)

// auditedRelease is the newest revision of a release, with what was learnt about it.
// The bulky parts of its record are dropped.
type auditedRelease struct {
	release.Record
	history release.History
	// flux is the HelmRelease that manages the release, if any.
	flux *release.ID
	// markFailed is the patch that frees a pending record.
	markFailed []byte

	objects []*object
	// uncompared says that drift was not looked for at all.
	uncompared bool
	// unserved are the objects whose API version the cluster does not have.
	unserved []unservedObject
	reuse    *reuse
}

type unservedObject struct {
	audit.Ref
	// successor is the version in which the kind is served now, if it is.
	successor string
}

// readReleases decodes the newest record of each release, or of the one named.
func (e *exam) readReleases(ctx context.Context, name string) []*auditedRelease {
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
func (e *exam) readRelease(record *release.Record, history release.History) (r *auditedRelease, err error) {
	r = &auditedRelease{Record: *record, history: history}
	r.JSON, r.Manifest, r.Chart.Values = nil, "", nil
	if record.Info.Status == release.Uninstalled {
		return r, nil
	}
	documents, manifestErr := release.Documents(record.Manifest)
	r.flux = fluxOwner(record, documents)
	switch {
	case record.Info.Status.Pending():
		r.markFailed, err = record.StatusPatch(release.Failed)
	case record.Info.Status == release.Deployed:
		e.resolve(r, documents)
		r.reuse, err = suspectReuse(record, history), manifestErr
	}
	return r, err
}

// resolve finds each document's place in the cluster's API. Of documents that
// name the same object, the last is the one that Helm wrote last.
func (e *exam) resolve(r *auditedRelease, documents []release.Document) {
	seen := map[audit.Ref]*object{}
	for _, document := range documents {
		if document.Name == "" {
			continue
		}
		apiVersion, kind := document.Kind.ToAPIVersionAndKind()
		ref := audit.Ref{APIVersion: apiVersion, Kind: kind, Namespace: cmp.Or(document.Namespace, r.TargetNamespace), Name: document.Name}
		resource, err := e.src.Find(document.Kind.GroupKind(), document.Kind.Version)
		if errors.Is(err, cluster.ErrNotServed) {
			r.unserved = append(r.unserved, e.unservedObject(ref))
			continue
		}
		if err == nil && !resource.Namespaced {
			ref.Namespace = ""
		}
		if seen[ref] == nil {
			seen[ref] = &object{Ref: ref, release: r, resource: resource, unfound: err}
			r.objects = append(r.objects, seen[ref])
		}
		seen[ref].document = document
	}
}

func (e *exam) unservedObject(ref audit.Ref) unservedObject {
	successor, err := e.src.Find(ref.GroupKind(), "")
	if err != nil {
		return unservedObject{Ref: ref}
	}
	if !successor.Namespaced {
		ref.Namespace = ""
	}
	return unservedObject{Ref: ref, successor: successor.GroupVersion().String()}
}

const (
	fluxManager   = "helm-controller"
	fluxName      = "helm.toolkit.fluxcd.io/name"
	fluxNamespace = "helm.toolkit.fluxcd.io/namespace"
)

// fluxOwner reads the labels that Flux adds to every document that it installs.
func fluxOwner(record *release.Record, documents []release.Document) *release.ID {
	if strings.Contains(record.Manifest, fluxName) {
		for _, document := range documents {
			if labels := document.Object().GetLabels(); labels[fluxName] != "" {
				return &release.ID{Namespace: cmp.Or(labels[fluxNamespace], record.Namespace), Name: labels[fluxName]}
			}
		}
	}
	if record.Writer == fluxManager {
		return &release.ID{Namespace: record.Namespace, Name: record.Name}
	}
	return nil
}

// declared returns the object as Helm sent it to the cluster.
func (o *object) declared() *unstructured.Unstructured {
	want := o.document.Object()
	o.release.Owner().Stamp(want)
	want.SetNamespace(o.Namespace)
	return want
}

func (r *auditedRelease) setAside() []audit.SetAside {
	var all []audit.SetAside
	for _, o := range r.objects {
		all = append(all, o.setAside...)
	}
	return all
}
