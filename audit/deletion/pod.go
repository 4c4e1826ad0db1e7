package deletion

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/internal/finalizer"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/text"
)

var (
	podResource   = coreResource(podKind, "pods", true)
	claimResource = coreResource(claimKind, "persistentvolumeclaims", true)
	nodeResource  = coreResource(nodeKind, "nodes", false)
)

func coreResource(kind schema.GroupKind, plural string, namespaced bool) *cluster.Resource {
	return &cluster.Resource{GroupVersionKind: kind.WithVersion("v1"), Plural: plural, Namespaced: namespaced}
}

// nodeOf returns the node that has yet to confirm that the object, a pod, has stopped.
func (j *run) nodeOf(o finalizer.Object) (node cluster.Name, awaited bool) {
	pod := j.pods[o.Name]
	if o.Kind() != podKind || pod == nil {
		return node, false
	}
	return cluster.Name{Name: pod.Spec.NodeName}, pod.Spec.NodeName != ""
}

func (j *run) explainPod(finding *audit.Finding, o finalizer.Object) {
	if !stopping(&o.Meta.ObjectMeta) {
		return
	}
	finding.Reason = "PodNotStopping"
	finding.Summary = fmt.Sprintf("%s is past its grace period, and its node has not confirmed that it stopped.", o)
	advice := []string{"Look for a container or a volume that hangs, in the pod's events and the kubelet's log: " + kubectl("describe", o.Handle)}
	if node, awaited := j.nodeOf(o); awaited && j.nodes.Presence(node) == cluster.Absent {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("Its node, %s, no longer exists.", node.Name))
		advice = nil
	} else if awaited {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("It is on node %s.", node.Name))
	}
	advice = append(advice, "Force the deletion only if you know that the pod has stopped, or its replacement may run beside it and corrupt shared data: "+
		kubectl("delete", o.Handle, "--force", "--grace-period=0"))
	finding.Advice = append(advice, finding.Advice...)
}

// judgeNodes blames a node that has gone silent for the pods that do not stop on it.
func (j *run) judgeNodes() {
	stuck := map[cluster.Name][]finalizer.Object{}
	for _, o := range j.Deleting {
		if name, awaited := j.nodeOf(o); awaited && j.nodes[name] != nil {
			if since, silent := silentSince(j.nodes[name]); silent && j.explains(since.Time, o) {
				stuck[name] = append(stuck[name], o)
			}
		}
	}
	for name, pods := range stuck {
		node, target := j.nodes[name], finalizer.Handle{Resource: nodeResource, Name: name}
		for _, pod := range pods {
			j.wait(pod.Ref(), target.Ref())
		}
		since, _ := silentSince(node)
		j.suspect(audit.Finding{
			Reason: "NodeHoldsPods", Severity: audit.Warning, Since: firstDeleted(pods), Object: target.Ref(), Instance: string(node.UID),
			Summary:  fmt.Sprintf("%s does not answer, so the pods that were deleted from it stay in Terminating.", target),
			Evidence: []string{fmt.Sprintf("Its kubelet has not reported since %s.", text.Time(since.Time))},
			Advice: []string{
				"Start the machine or its kubelet again. The pods then finish by themselves.",
				"If the machine is gone or switched off for certain, delete the Node, and its pods are cleared: " + kubectl("delete", target),
			},
		}, audit.OptedOut(node) || allOptedOut(pods))
	}
}

func silentSince(node *corev1.Node) (since metav1.Time, silent bool) {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionUnknown {
			return condition.LastTransitionTime, true
		}
	}
	return since, false
}

// stopping says that the object, a pod in practice, is in a graceful deletion
// that its node has not confirmed.
func stopping(meta *metav1.ObjectMeta) bool {
	return meta.DeletionGracePeriodSeconds != nil && *meta.DeletionGracePeriodSeconds > 0
}

// inGrace says that the object still has time to stop. Its deletionTimestamp is the deadline.
func inGrace(o finalizer.Object, now time.Time) bool {
	return stopping(&o.Meta.ObjectMeta) && o.Meta.DeletionTimestamp.After(now)
}
