package workload

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/text"
)

// claims holds the PersistentVolumeClaims of the pods that an action would remove.
type claims = cluster.Found[cluster.Metadata]

func (r *run) readClaims(ctx context.Context, pods []*corev1.Pod) claims {
	found, err := cluster.Find[cluster.Metadata](ctx, r.Source, claimKind, claimNames(pods))
	r.result.Unread(err)
	return found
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

// dataLoss names the volumes whose data can go when some pods do.
type dataLoss struct {
	// deleting claims are kept only by the pods that use them. Unknown ones may be deleting.
	deleting, unknown sets.Set[string]
	// local volumes belong to a pod, and a container may have written to them.
	local sets.Set[string]
}

func dataLossOf(pods []*corev1.Pod, found claims) dataLoss {
	loss := dataLoss{sets.New[string](), sets.New[string](), sets.New[string]()}
	for _, name := range claimNames(pods) {
		if found.Presence(name) == cluster.Unknown {
			loss.unknown.Insert(name.Name)
		} else if claim := found[name]; claim != nil && claim.DeletionTimestamp != nil {
			loss.deleting.Insert(name.Name)
		}
	}
	for _, pod := range where(pods, hasRun) {
		for _, volume := range pod.Spec.Volumes {
			// The kubelet has already emptied the emptyDir of a finished pod.
			if volume.Ephemeral != nil || volume.EmptyDir != nil && !finished(pod) {
				loss.local.Insert(volume.Name)
			}
		}
	}
	return loss
}

// addTo puts the losses first among the action's consequences. Any loss makes it high risk.
func (l dataLoss) addTo(action audit.Action) audit.Action {
	var sentences []string
	for _, part := range []struct {
		fact, format string
		names        sets.Set[string]
	}{
		{"deleting", "Data may be destroyed: claim %s is being deleted, and goes when its pod does.", l.deleting},
		{"unknown", "unjam could not read claim %s. If it is being deleted, its data may go with the pod.", l.unknown},
		{"local", "The data in volume %s is lost, because it lasts only as long as its pod.", l.local},
	} {
		if names := sets.List(part.names); len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(part.format, text.List(names, listLimit)))
			action.Basis, action.Risk = append(action.Basis, fact(part.fact, names)), audit.High
		}
	}
	action.Consequences = slices.Concat(sentences, action.Consequences)
	return action
}

func deletePod(pod *corev1.Pod) audit.Step {
	return audit.Step{
		Verb: audit.Delete, Object: ref(podKind, pod), Resource: "pods", UID: pod.UID, ResourceVersion: pod.ResourceVersion,
		Description:  "delete the pod",
		Confidential: true, // A pod's environment can hold credentials.
	}
}
