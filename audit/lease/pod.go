package lease

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unjam/unjam/audit"
)

// pod is as much of a Pod as says whether a process in it can still be alive.
type pod struct {
	Metadata struct {
		Namespace string      `json:"namespace"`
		Name      string      `json:"name"`
		Created   metav1.Time `json:"creationTimestamp"`
	} `json:"metadata"`
	Status struct {
		Phase      corev1.PodPhase `json:"phase"`
		StartTime  metav1.Time     `json:"startTime"`
		Init       []container     `json:"initContainerStatuses"`
		Containers []container     `json:"containerStatuses"`
		Ephemeral  []container     `json:"ephemeralContainerStatuses"`
	} `json:"status"`
}

type container struct {
	State struct {
		Running *corev1.ContainerStateRunning `json:"running"`
	} `json:"state"`
}

func (p pod) ref() audit.Ref {
	return audit.Ref{APIVersion: "v1", Kind: podKind.Kind, Namespace: p.Metadata.Namespace, Name: p.Metadata.Name}
}

func (p pod) finished() bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

// runsSince reports whether a process that was alive in the pod at that moment
// may still be. Any container counts, since nothing says which one it was in.
func (p pod) runsSince(moment time.Time) bool {
	containers := slices.Concat(p.Status.Init, p.Status.Containers, p.Status.Ephemeral)
	switch {
	case p.finished():
		return false
	case len(containers) > 0:
		return slices.ContainsFunc(containers, func(c container) bool {
			return c.State.Running != nil && !c.State.Running.StartedAt.After(moment)
		})
	case !p.Status.StartTime.IsZero():
		return !p.Status.StartTime.After(moment)
	}
	return !p.Metadata.Created.After(moment)
}

// hostname is what the kubelet makes of a pod's name.
func hostname(podName string) string {
	if len(podName) <= validation.DNS1123LabelMaxLength {
		return podName
	}
	return strings.TrimRight(podName[:validation.DNS1123LabelMaxLength], "-.")
}

// mayBeCut allows for a few separators trimmed after the cut.
func mayBeCut(host string) bool { return len(host) >= validation.DNS1123LabelMaxLength-3 }

// podName returns the pod name that a host name could stand for, if any.
func podName(host string) string {
	if strings.Contains(host, ".svc.") {
		host, _, _ = strings.Cut(host, ".")
	}
	if len(validation.IsDNS1123Subdomain(host)) > 0 {
		return ""
	}
	return host
}
