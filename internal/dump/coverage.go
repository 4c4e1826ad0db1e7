package dump

import (
	"maps"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/internal/cluster"
)

// A dump does not record what was asked for, so where it is complete has to be
// inferred. docs/dumps.md states these rules.

// coverage says where a dump holds every object of one kind.
type coverage struct {
	// complete holds namespaces. The empty one stands for the whole cluster.
	complete sets.Set[string]
	// lists counts those that name the kind, and emptyLists those of them without items.
	lists, emptyLists int
	// cutShort says that a list was only the first page.
	cutShort bool
}

// cover notes what one list shows to be complete.
func (d *dump) cover(list savedList) {
	if list.of.Kind != "" {
		saved := d.kind(list.of)
		saved.lists++
		if len(list.objects) == 0 {
			saved.emptyLists++
		}
	}
	namespaces := sets.New[string]()
	for _, object := range list.objects {
		if object.Namespace != "" {
			namespaces.Insert(object.Namespace)
		}
	}
	filtered := shareALabel(list.objects)
	for _, object := range list.objects {
		saved := d.kind(object.Kind)
		saved.cutShort = saved.cutShort || list.cutShort
		switch {
		case filtered:
		case namespaces.Len() > 1:
			saved.complete.Insert(metav1.NamespaceAll)
		default:
			saved.complete.Insert(object.Namespace)
		}
	}
}

// onEveryNode matches the labels that the kubelet and the cloud give to all Nodes.
var onEveryNode = regexp.MustCompile(`^(?:(?:beta|node|topology|failure-domain\.beta)\.)?kubernetes\.io/`)

// shareALabel reports whether a label selector may have chosen the objects.
func shareALabel(objects []*cluster.SavedObject) bool {
	if len(objects) == 0 {
		return false
	}
	shared := maps.Clone(objects[0].Labels)
	if objects[0].Kind.GroupKind() == (schema.GroupKind{Kind: "Node"}) {
		maps.DeleteFunc(shared, func(key, _ string) bool { return onEveryNode.MatchString(key) })
	}
	for _, object := range objects[1:] {
		maps.DeleteFunc(shared, func(key, value string) bool {
			return !object.Labels.Has(key) || object.Labels[key] != value
		})
	}
	return len(shared) > 0
}

// looksWhole asks for objects that every cluster has, and that nobody saves
// together except by listing every kind in every namespace.
func (d *dump) looksWhole() bool {
	const rbac = "rbac.authorization.k8s.io"
	for _, sign := range []struct{ group, kind, namespace string }{
		{"", "Namespace", ""},
		{apiServiceKind.Group, apiServiceKind.Kind, ""},
		{"flowcontrol.apiserver.k8s.io", "FlowSchema", ""},
		{"scheduling.k8s.io", "PriorityClass", ""},
		{rbac, "Role", metav1.NamespaceSystem},
		{rbac, "Role", metav1.NamespacePublic},
	} {
		objects := d.Objects(schema.GroupKind{Group: sign.group, Kind: sign.kind})
		if !slices.ContainsFunc(objects, func(o *cluster.SavedObject) bool { return o.Namespace == sign.namespace }) {
			return false
		}
	}
	return true
}

// Lacks reports whether the cluster may have objects of a kind that the dump does
// not mention. The empty kind stands for any. Secrets are often left out even of
// a dump of everything.
func (d *dump) Lacks(kind schema.GroupKind) bool {
	return !d.whole || kind == schema.GroupKind{Kind: "Secret"} ||
		slices.ContainsFunc(d.unavailable, func(v schema.GroupVersion) bool { return v.Group == kind.Group })
}

func (d *dump) Proves(kind schema.GroupKind, namespace string) bool {
	saved := d.kinds[kind]
	switch {
	case saved == nil:
		return !d.Lacks(kind)
	case saved.cutShort:
		return false
	case saved.lists == 1 && saved.emptyLists == 1 && len(saved.objects) == 0:
		// An empty list does not say which namespace it is of. Several are of one each.
		return true
	}
	return d.whole || saved.complete.HasAny(metav1.NamespaceAll, namespace)
}
