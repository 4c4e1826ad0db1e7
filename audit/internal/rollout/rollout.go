// Package rollout judges whether a Deployment, StatefulSet or DaemonSet is working:
// its controller has seen the latest spec, and the pods that it asks for run that
// spec and are available.
//
// It does not use kstatus, which calls every OnDelete StatefulSet current, ready or not.
package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/text"
)

// The kinds that roll out pods.
var (
	DeploymentKind  = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	StatefulSetKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}
	DaemonSetKind   = schema.GroupKind{Group: appsv1.GroupName, Kind: "DaemonSet"}
)

// IsWorkload reports whether the object is of a kind that this package judges.
func IsWorkload(object audit.Ref) bool {
	kind := object.GroupKind()
	return kind == DeploymentKind || kind == StatefulSetKind || kind == DaemonSetKind
}

// Verify reads the workloads among the objects, and passes over other kinds. It
// returns "" if they all work, or else a sentence about the first that does not.
func Verify(ctx context.Context, src *cluster.Source, objects []audit.Ref) (waiting string, err error) {
	deployments, err1 := verify(ctx, src, DeploymentKind, objects, Deployment)
	statefulSets, err2 := verify(ctx, src, StatefulSetKind, objects, StatefulSet)
	daemonSets, err3 := verify(ctx, src, DaemonSetKind, objects, DaemonSet)
	return cmp.Or(deployments, statefulSets, daemonSets), errors.Join(err1, err2, err3)
}

func verify[T any, P cluster.Named[T]](
	ctx context.Context, src *cluster.Source, kind schema.GroupKind, objects []audit.Ref, judge func(*T) string,
) (string, error) {
	var names []cluster.Name
	for _, object := range objects {
		if object.GroupKind() == kind {
			names = append(names, cluster.Name{Namespace: object.Namespace, Name: object.Name})
		}
	}
	found, err := cluster.Find[T, P](ctx, src, kind, names)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		if found[name] == nil {
			return fmt.Sprintf("%s %s does not exist.", kind.Kind, name), nil
		}
		if waiting := judge(found[name]); waiting != "" {
			return waiting, nil
		}
	}
	return "", nil
}

// Deployment returns "" if it works, or else a sentence that says what it waits for.
func Deployment(d *appsv1.Deployment) string {
	want, s := ptr.Deref(d.Spec.Replicas, 1), d.Status
	p := progress{
		observed: s.ObservedGeneration, want: want, total: s.Replicas,
		updated: s.UpdatedReplicas, wantUpdated: want, ready: s.ReadyReplicas, available: s.AvailableReplicas,
	}
	if d.Spec.Paused {
		p.held = "It is paused."
	}
	return p.describe(DeploymentKind, d)
}

// StatefulSet is like Deployment. The pods below a partition need not be updated.
func StatefulSet(set *appsv1.StatefulSet) string {
	want, s := ptr.Deref(set.Spec.Replicas, 1), set.Status
	p := progress{
		observed: s.ObservedGeneration, want: want, total: s.Replicas,
		updated: s.UpdatedReplicas, wantUpdated: want - Partition(set),
		ready: s.ReadyReplicas, available: s.AvailableReplicas,
	}
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		p.held = onDelete
	}
	return p.describe(StatefulSetKind, set)
}

// Partition returns how many of the set's first pods a rolling update leaves alone.
func Partition(set *appsv1.StatefulSet) int32 {
	if update := set.Spec.UpdateStrategy.RollingUpdate; update != nil {
		return ptr.Deref(update.Partition, 0)
	}
	return 0
}

// DaemonSet is like Deployment.
func DaemonSet(set *appsv1.DaemonSet) string {
	want, s := set.Status.DesiredNumberScheduled, set.Status
	p := progress{
		observed: s.ObservedGeneration, want: want, total: s.CurrentNumberScheduled,
		updated: s.UpdatedNumberScheduled, wantUpdated: want, ready: s.NumberReady, available: s.NumberAvailable,
	}
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		p.held = onDelete
	}
	return p.describe(DaemonSetKind, set)
}

const onDelete = "Its update strategy is OnDelete, so a pod is updated only when someone deletes it."

// progress holds the counts that the three kinds report under different names.
type progress struct {
	observed                                            int64
	want, total, updated, wantUpdated, ready, available int32
	// held says why the controller does not update pods by itself.
	held string
}

func (p progress) describe(kind schema.GroupKind, object metav1.Object) string {
	name := fmt.Sprintf("%s %s/%s", kind.Kind, object.GetNamespace(), object.GetName())
	pods := text.Count(int(p.want), "pod")
	switch {
	case object.GetDeletionTimestamp() != nil:
		return name + " is being deleted."
	case p.observed < object.GetGeneration():
		return fmt.Sprintf("The controller has not seen the latest change to %s yet.", name)
	case p.ready < p.want:
		return fmt.Sprintf("%s has %d of %s ready.", name, p.ready, pods)
	case p.updated < p.wantUpdated:
		return strings.TrimSpace(fmt.Sprintf("%s has %d of %s updated. %s", name, p.updated, pods, p.held))
	case p.total > p.want:
		return fmt.Sprintf("%s still has %s.", name, text.Count(int(p.total-p.want), "old pod"))
	case p.available < p.want:
		return fmt.Sprintf("%s has %d of %s ready for long enough (minReadySeconds).", name, p.available, pods)
	}
	return ""
}
