package drift

import (
	"slices"
	"strings"
)

// builtInDefaults are what the API server sets in code and leaves out of its
// schemas, by field name, as JSON. They matter only where someone else has come
// to own a default: after creating the object anew, or undoing an edit by hand.
var builtInDefaults = map[string][]string{
	// Pods
	"dnsPolicy": {`"ClusterFirst"`}, "restartPolicy": {`"Always"`}, "schedulerName": {`"default-scheduler"`},
	"terminationGracePeriodSeconds": {"30"}, "enableServiceLinks": {"true"},
	"terminationMessagePath": {`"/dev/termination-log"`}, "terminationMessagePolicy": {`"File"`},
	"periodSeconds": {"10"}, "successThreshold": {"1"}, "failureThreshold": {"3"},
	"scheme": {`"HTTP"`}, "path": {`"/"`}, "service": {`""`}, "protocol": {`"TCP"`}, "defaultMode": {"420"},
	"apiVersion": {`"v1"`}, "divisor": {`"0"`}, "expirationSeconds": {"3600"},
	// Workloads
	"replicas": {"1"}, "revisionHistoryLimit": {"10"}, "progressDeadlineSeconds": {"600"}, "partition": {"0"},
	"podManagementPolicy": {`"OrderedReady"`}, "whenDeleted": {`"Retain"`}, "whenScaled": {`"Retain"`},
	"suspend": {"false"}, "concurrencyPolicy": {`"Allow"`}, "successfulJobsHistoryLimit": {"3"}, "failedJobsHistoryLimit": {"1"},
	"backoffLimit": {"6"}, "completions": {"1"}, "parallelism": {"1"}, "completionMode": {`"NonIndexed"`},
	"manualSelector": {"false"}, "podReplacementPolicy": {`"TerminatingOrFailed"`}, "minReplicas": {"1"},
	"type":    {`"RollingUpdate"`, `"ClusterIP"`, `"Opaque"`, `""`},
	"metrics": {`[{"resource":{"name":"cpu","target":{"averageUtilization":80,"type":"Utilization"}},"type":"Resource"}]`},
	// Services and storage
	"sessionAffinity": {`"None"`}, "internalTrafficPolicy": {`"Cluster"`}, "externalTrafficPolicy": {`"Cluster"`},
	"ipFamilyPolicy": {`"SingleStack"`}, "allocateLoadBalancerNodePorts": {"true"},
	"volumeMode": {`"Filesystem"`}, "reclaimPolicy": {`"Delete"`}, "persistentVolumeReclaimPolicy": {`"Retain"`},
	"volumeBindingMode": {`"Immediate"`}, "preemptionPolicy": {`"PreemptLowerPriority"`},
	"kind": {`"PersistentVolumeClaim"`}, "phase": {`"Pending"`},
	// Roles, webhooks and CRDs
	"apiGroup": {`"rbac.authorization.k8s.io"`}, "scope": {`"*"`}, "failurePolicy": {`"Fail"`}, "matchPolicy": {`"Equivalent"`},
	"reinvocationPolicy": {`"Never"`}, "port": {"443"}, "strategy": {`"None"`},
}

// derived are fields that the server allocates, or works out from others.
var derived = []string{
	"clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort", "serviceAccount", "policyTypes", "volumeName",
	"listKind", "singular",
}

// isDefault reports whether the server would set that value if nobody did.
func (p *Pair) isDefault(at place, live any) bool {
	if at.schema != nil && !isZero(at.schema.Default) {
		return p.holds(at, at.schema.Default, live) && !p.hasExtras(at, at.schema.Default, live)
	}
	if fields, isMap := live.(map[string]any); isMap {
		for name, value := range fields {
			if !p.isDefault(at.field(name, fields), value) {
				return false
			}
		}
		return true
	}
	if live == nil || !isScalar(live) && isZero(live) {
		return true
	}
	if at.path.inMetadata() {
		return at.path.back(0).field == "kubernetes.io/metadata.name"
	}
	if !p.builtIn() && !strings.HasSuffix(p.kind.Group, ".k8s.io") {
		return live == false || live == ""
	}
	return !underUserKeys(at.path) && p.isBuiltInDefault(at, live)
}

// hasBuiltInDefault reports whether the server may fill in a field of that name.
func hasBuiltInDefault(name string) bool {
	workedOut := []string{"targetPort", "imagePullPolicy", "timeoutSeconds", "maxSurge", "maxUnavailable", "nodePort"}
	return builtInDefaults[name] != nil || slices.Contains(derived, name) || slices.Contains(workedOut, name)
}

func underUserKeys(path Path) bool {
	return slices.Contains([]string{"data", "binaryData", "selector", "nodeSelector", "matchLabels", "parameters"}, path.back(1).field)
}

func (p *Pair) isBuiltInDefault(at place, live any) bool {
	switch name := at.path.back(0).field; name {
	case "targetPort":
		return live == at.parent["port"]
	case "imagePullPolicy":
		return live == defaultPullPolicy(asString(at.parent["image"]))
	case "timeoutSeconds":
		return live == int64(1) && !at.path.Under("webhooks") || live == int64(10) && at.path.Under("webhooks")
	case "maxSurge":
		return live == "25%" && p.kind.Kind == "Deployment" || live == int64(0) && p.kind.Kind == "DaemonSet"
	case "maxUnavailable":
		return at.path.through("rollingUpdate") && (live == "25%" && p.kind.Kind == "Deployment" || live == int64(1) && p.kind.Kind != "Deployment")
	default:
		return slices.Contains(derived, name) || slices.Contains(builtInDefaults[name], compact(live))
	}
}

func defaultPullPolicy(image string) string {
	name, _, pinned := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if _, tag, _ := strings.Cut(name, ":"); tag == "latest" || tag == "" && !pinned {
		return "Always"
	}
	return "IfNotPresent"
}
