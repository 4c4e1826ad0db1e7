package drift

import (
	"slices"

	"github.com/unjam/unjam/audit"
)

const immutable = "the field is immutable, so only deleting the object and creating it again changes it"

// immutableFields are those that built-in kinds refuse to change. Their schemas
// do not say so.
var immutableFields = map[string][]Pattern{
	"Deployment.apps":  mustParse(".spec.selector"),
	"DaemonSet.apps":   mustParse(".spec.selector"),
	"ReplicaSet.apps":  mustParse(".spec.selector"),
	"StatefulSet.apps": mustParse(".spec.selector, .spec.serviceName, .spec.volumeClaimTemplates, .spec.podManagementPolicy"),
	"Job.batch": mustParse(".spec.selector, .spec.template, .spec.completions, .spec.completionMode, .spec.podFailurePolicy," +
		".spec.backoffLimitPerIndex, .spec.successPolicy, .spec.managedBy"),
	"Service":               mustParse(".spec.clusterIP, .spec.clusterIPs, .spec.loadBalancerClass, .spec.healthCheckNodePort"),
	"Secret":                mustParse(".type"),
	"Pod":                   mustParse(".spec"),
	"PersistentVolumeClaim": mustParse(".spec"),
	"PersistentVolume":      mustParse(".spec.csi, .spec.nfs, .spec.hostPath, .spec.local, .spec.volumeMode, .spec.nodeAffinity"),
	"ResourceQuota":         mustParse(".spec.scopes"),

	"RoleBinding.rbac.authorization.k8s.io":         mustParse(".roleRef"),
	"ClusterRoleBinding.rbac.authorization.k8s.io":  mustParse(".roleRef"),
	"StorageClass.storage.k8s.io":                   mustParse(".provisioner, .parameters, .reclaimPolicy, .volumeBindingMode"),
	"CSIDriver.storage.k8s.io":                      mustParse(".spec.attachRequired, .spec.volumeLifecycleModes"),
	"PriorityClass.scheduling.k8s.io":               mustParse(".value, .preemptionPolicy"),
	"IngressClass.networking.k8s.io":                mustParse(".spec.controller"),
	"RuntimeClass.node.k8s.io":                      mustParse(".handler"),
	"CustomResourceDefinition.apiextensions.k8s.io": mustParse(".spec.scope, .spec.names.kind"),
}

func mustParse(list string) []Pattern {
	patterns, err := ParsePatterns(list)
	if err != nil {
		panic(err)
	}
	return patterns
}

// obstacle says why the server would refuse to undo the difference, or nothing.
func (p *Pair) obstacle(d Difference) string {
	kind := p.kind.GroupKind().String()
	switch {
	case kind == "PersistentVolumeClaim" && d.Path.Under("spec", "resources"):
		return "a volume cannot shrink, and growing one is for the chart's values to ask"
	case kind == "Pod" && d.Path.back(0).field == "image":
		return ""
	case (kind == "Secret" || kind == "ConfigMap") && p.live["immutable"] == true && !d.Path.Under("metadata"):
		return "the object is marked immutable, so only deleting it and creating it again changes it"
	case slices.ContainsFunc(immutableFields[kind], func(field Pattern) bool { return field.Covers("", "", d.Path) }):
		return immutable
	case p.runsPods() && d.Path.Under("spec", "template", "metadata", "labels") && p.selects(d.Path.back(0).field):
		return "the object's selector, which is immutable, depends on this label"
	}
	return ""
}

func (p *Pair) selects(label string) bool {
	return asMap(asMap(asMap(p.live["spec"])["selector"])["matchLabels"])[label] != nil
}

// alternatives are fields of which a struct may have only one.
var alternatives = [][]string{
	{"value", "valueFrom"},
	{"configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"},
	{"exec", "httpGet", "tcpSocket", "grpc", "sleep"},
	{"minAvailable", "maxUnavailable"},
	{"subPath", "subPathExpr"},
}

// entangle moves to Edited whatever went missing to make room for an edit. It
// cannot come back unless that edit is undone.
func entangle(found []Difference) {
	edits := map[string][]Difference{}
	for _, d := range found {
		if d.Cause != Lost && d.Cause != Mismerged && d.Excuse == "" {
			parent := d.Path[:len(d.Path)-1].String()
			edits[parent] = append(edits[parent], d)
		}
	}
	for i, d := range found {
		if d.Type != audit.Missing || underUserKeys(d.Path) || d.Path.inMetadata() {
			continue
		}
		nearby := edits[d.Path[:len(d.Path)-1].String()]
		if d.Path.back(0).field == "nodePort" {
			nearby = edits[".spec"]
		}
		if slices.ContainsFunc(nearby, func(edit Difference) bool { return displaces(edit, d) }) {
			found[i].Cause = Edited
		}
	}
}

func displaces(edit, missing Difference) bool {
	edited, lost := edit.Path.back(0), missing.Path.back(0)
	switch {
	case lost.isItem():
		name := asString(asMap(missing.want)["name"])
		unnamedPort := name == "" && lost.keyField("port") != nil
		return edit.Type == audit.Added && (unnamedPort || name != "" && name == asString(asMap(edit.live)["name"]))
	case edited.field == "type", missing.Path.back(2).field == "volumes":
		return true
	}
	return slices.ContainsFunc(alternatives, func(group []string) bool {
		return slices.Contains(group, edited.field) && slices.Contains(group, lost.field)
	})
}
