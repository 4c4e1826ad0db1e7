package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/helm/release"
)

// object is one object of a manifest and, once judged, the verdict on it.
type object struct {
	audit.Ref
	release  *auditedRelease
	resource cluster.Resource
	// unfound says why there is no resource.
	unfound  error
	document release.Document

	// judged is false for one that could not be read.
	judged   bool
	changes  []change
	setAside []audit.SetAside
	// repair and revert are this object's part in each action, if it has one.
	repair, revert *remedy
}

// change is a difference that counts as drift.
type change struct {
	audit.Change
	cause     drift.Cause
	obstacle  string
	pruned    bool
	conflicts bool
}

func (o *object) excuse(path, why string) {
	o.setAside = append(o.setAside, audit.SetAside{Object: o.Ref, Path: path, Why: why})
}

// compare judges an object that exists, and keeps nothing of the live one.
func (e *exam) compare(ctx context.Context, o *object, live *unstructured.Unstructured) {
	want := o.declared()
	o.document = release.Document{}
	pair := o.release.Owner().Pair(want, live)
	if pair.Untouched() {
		o.judged = true
		return
	}
	if why := cmp.Or(optedOut(want), optedOut(live), notOurs(o.release, live)); why != "" {
		o.excuse("", why)
		o.judged = true
		return
	}
	schema, err := e.schemas.For(ctx, o.resource.GroupVersionKind)
	if err != nil {
		e.unread(&cluster.Failure{GroupKind: o.GroupKind(), Err: err})
		return
	}
	differences, err := e.sift(ctx, o, pair.Compare(schema), want, live)
	if err != nil {
		e.undecided(o, err)
		return
	}
	o.judged = true
	for _, d := range differences {
		shown := pair.Show(d)
		o.changes = append(o.changes, change{
			Change: audit.Change{
				Object: o.Ref, Path: d.Path.String(), Type: d.Type, Want: shown.Want, Live: shown.Live,
				Manager: d.Manager.Name, Time: d.Manager.Time,
			},
			cause: d.Cause, obstacle: d.Obstacle, pruned: d.Pruned, conflicts: d.Conflicts,
		})
	}
	o.planPatches(pair, live, differences)
}

// undecided puts the gap on the object, whatever it was that could not be read.
// A gap on its context alone would let a finding about the object resolve.
func (e *exam) undecided(o *object, err error) {
	cause := cluster.Failures(err)[0]
	if cause.GroupKind == o.GroupKind() {
		err = cause.Err
	} else {
		err = fmt.Errorf("it differs, but its %s is unknown: %s", cause.Kind, cause.Why())
	}
	e.unread(&cluster.Failure{GroupKind: o.GroupKind(), Namespace: o.Namespace, Name: o.Name, Err: err})
}

// notOurs says why the release has no say over a live object any more, or nothing.
func notOurs(r *auditedRelease, live *unstructured.Unstructured) string {
	if live.GetDeletionTimestamp() != nil {
		return "it is being deleted"
	}
	if namespace, name := drift.ClaimedBy(live); name != "" && namespace != "" && (name != r.Name || namespace != r.TargetNamespace) {
		return fmt.Sprintf("release %s/%s has taken it over", namespace, name)
	}
	return ""
}

// sift sets aside what is not drift and returns the rest.
func (e *exam) sift(ctx context.Context, o *object, all []drift.Difference, want, live *unstructured.Unstructured) ([]drift.Difference, error) {
	var ignored *ignoreRules
	var kept []drift.Difference
	for _, d := range all {
		if d.Excuse == "" && ignored == nil {
			var err error
			if ignored, err = e.ignoreRules(ctx, o, want, live); err != nil {
				return nil, err
			}
		}
		if d.Excuse == "" {
			d.Excuse = ignored.excuse(d.Path)
		}
		if d.Excuse == "" && d.Path.Under("spec", "replicas") {
			var err error
			// A person's edit is worth reporting even if autoscalers cannot be read.
			if d.Excuse, err = e.autoscaled(ctx, o); err != nil && d.Manager.Name == "" {
				return nil, err
			}
			e.unread(err)
		}
		switch {
		case d.Excuse == "":
			kept = append(kept, d)
		case d.Conflicts:
			o.excuse(d.Path.String(), d.Excuse+"; the chart declares it too, so a Helm 4 upgrade will meet a conflict")
		default:
			o.excuse(d.Path.String(), d.Excuse)
		}
	}
	return kept, nil
}

// missing judges an object that does not exist.
func (e *exam) missing(ctx context.Context, o *object) {
	want := o.declared()
	why := cmp.Or(optedOut(want), expires(want))
	var obstacle string
	if why == "" {
		ignored, err := e.ignoreRules(ctx, o, want)
		var namespaceErr error
		obstacle, namespaceErr = e.cannotCreate(ctx, o)
		if err := errors.Join(err, namespaceErr); err != nil {
			e.undecided(o, err)
			return
		}
		why = ignored.excuse(nil)
	}
	o.judged = true
	if why != "" {
		o.excuse("", why)
		return
	}
	o.changes = []change{{Change: audit.Change{Object: o.Ref, Type: audit.Missing}, cause: drift.Lost, obstacle: obstacle}}
	if obstacle == "" {
		o.planCreation(want)
	}
}

// expires says why an object is meant to go away, or nothing.
func expires(want *unstructured.Unstructured) string {
	ttl, _, _ := unstructured.NestedFieldNoCopy(want.Object, "spec", "ttlSecondsAfterFinished")
	switch {
	case ttl != nil:
		return "it is deleted by design once it has finished"
	case want.GetAnnotations()["helm.sh/hook"] != "":
		return "it is a hook"
	}
	return ""
}

// cannotCreate says why creating the object again would not work, or nothing.
func (e *exam) cannotCreate(ctx context.Context, o *object) (string, error) {
	if o.GroupKind().Group == "" && slices.Contains([]string{"PersistentVolumeClaim", "PersistentVolume"}, o.Kind) {
		return "a new one would not bring its data back; restore it from a backup, or bind the old volume if that was retained", nil
	}
	if o.Namespace == "" || o.Namespace == o.release.Namespace {
		return "", nil
	}
	namespace, err := e.namespace(ctx, o.Namespace)
	if err == nil && (namespace == nil || namespace.DeletionTimestamp != nil) {
		return "its namespace is gone or being deleted, and must exist first", nil
	}
	return "", err
}
