// Package dataloss says what data can be lost when an action removes pods.
package dataloss

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/text"
)

// Claims holds the PersistentVolumeClaims of the pods that actions would remove.
type Claims = cluster.Found[cluster.Metadata]

// Read makes a few requests at most, however many pods there are. Beside an error it
// returns what could be read.
func Read(ctx context.Context, src *cluster.Source, pods []*corev1.Pod) (Claims, error) {
	return cluster.Find[cluster.Metadata](ctx, src, schema.GroupKind{Kind: "PersistentVolumeClaim"}, claimNames(pods))
}

func claimNames(pods []*corev1.Pod) (names []cluster.Name) {
	for _, pod := range pods {
		for _, volume := range pod.Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil {
				names = append(names, cluster.Name{Namespace: pod.Namespace, Name: claim.ClaimName})
			}
		}
	}
	return names
}

// Loss names the volumes whose data can go when some pods do.
type Loss struct {
	// deleting claims are kept only by the pods that use them. Unknown ones may be deleting.
	deleting, unknown sets.Set[string]
	// local volumes belong to a pod, and a container may have written to them.
	local sets.Set[string]
}

// Of judges the removal of these pods.
func Of(pods []*corev1.Pod, found Claims) Loss {
	loss := Loss{sets.New[string](), sets.New[string](), sets.New[string]()}
	for _, name := range claimNames(pods) {
		if found.Presence(name) == cluster.Unknown {
			loss.unknown.Insert(name.Name)
		} else if claim := found[name]; claim != nil && claim.DeletionTimestamp != nil {
			loss.deleting.Insert(name.Name)
		}
	}
	for _, pod := range pods {
		if !HasRun(pod) {
			continue
		}
		finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		for _, volume := range pod.Spec.Volumes {
			// The kubelet has already emptied the emptyDir of a finished pod.
			if volume.Ephemeral != nil || volume.EmptyDir != nil && !finished {
				loss.local.Insert(volume.Name)
			}
		}
	}
	return loss
}

// FreesClaim reports whether a pod keeps a claim that is being deleted.
func (l Loss) FreesClaim() bool { return len(l.deleting) > 0 }

// AddTo puts the losses first among the action's consequences. Any loss makes it high risk.
func (l Loss) AddTo(action audit.Action) audit.Action {
	var sentences []string
	for _, part := range []struct {
		fact, format string
		names        sets.Set[string]
	}{
		{"deleting", "Data may be destroyed: claim %s is being deleted, and is removed together with its pod.", l.deleting},
		{"unknown", "unjam could not read claim %s. If it is being deleted, its data may be destroyed with the pod.",
			l.unknown},
		{"local", "The data in volume %s is lost, because it lasts only as long as its pod.", l.local},
	} {
		if names := sets.List(part.names); len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(part.format, text.List(names, 3)))
			action.Basis, action.Risk = append(action.Basis, fmt.Sprint(part.fact, "=", names)), audit.High
		}
	}
	action.Consequences = slices.Concat(sentences, action.Consequences)
	return action
}

// HasRun reports whether any of the pod's containers has ever started.
func HasRun(pod *corev1.Pod) bool {
	started := func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil || status.State.Terminated != nil || status.RestartCount > 0
	}
	return pod.Status.Phase == corev1.PodRunning ||
		slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), started)
}
