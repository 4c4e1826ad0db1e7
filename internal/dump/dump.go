// Package dump reads saved files as if they were a cluster.
package dump

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"

	"github.com/unjam/unjam/internal/cluster"
)

// dump is a cluster.Snapshot. Nothing changes it once it is loaded.
type dump struct {
	kinds map[schema.GroupKind]*savedKind
	// whole says that the dump was made by listing every kind.
	whole bool
	// unavailable holds the API versions whose server was down, and so gave nothing.
	unavailable []schema.GroupVersion
	unread      []*cluster.Failure
}

// savedKind is all that a dump holds of one kind.
type savedKind struct {
	// version is the newest that its objects were saved in.
	version string
	// namespaced says that one of them has a namespace.
	namespaced bool
	objects    map[types.NamespacedName]*cluster.SavedObject
	// ordered holds the same objects by namespace and name, as a server lists them.
	ordered []*cluster.SavedObject
	coverage
}

func (d *dump) kind(kind schema.GroupVersionKind) *savedKind {
	saved := d.kinds[kind.GroupKind()]
	if saved == nil {
		saved = &savedKind{
			objects: map[types.NamespacedName]*cluster.SavedObject{}, coverage: coverage{complete: sets.New[string]()},
		}
		d.kinds[kind.GroupKind()] = saved
	}
	saved.version = preferredVersion(saved.version, kind.Version)
	return saved
}

func preferredVersion(current, other string) string {
	if current == "" || current != other && version.CompareKubeAwareVersionStrings(other, current) > 0 {
		return other
	}
	return current
}

// add keeps the newer of two copies of an object, in whichever order they come.
func (d *dump) add(object *cluster.SavedObject) {
	saved, name := d.kind(object.Kind), types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
	if earlier, ok := saved.objects[name]; ok {
		a, b := earlier.ResourceVersion, object.ResourceVersion
		if cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) > 0 {
			return
		}
	}
	saved.objects[name], saved.namespaced = object, saved.namespaced || object.Namespace != ""
}

// maxUnread is how many oversized objects get a gap of their own. One more covers the rest.
const maxUnread = 100

func (d *dump) addUnread(object oversized) {
	switch {
	case len(d.unread) > maxUnread:
		return
	case len(d.unread) == maxUnread:
		object = oversized{why: object.why}
	case object.kind.Kind != "":
		saved := d.kind(object.kind)
		saved.namespaced = saved.namespaced || object.namespace != ""
	}
	d.unread = append(d.unread, &cluster.Failure{
		GroupKind: object.kind.GroupKind(), Namespace: object.namespace, Name: object.name, Err: object.why,
	})
}

func (d *dump) Unread() []*cluster.Failure { return d.unread }

// seal ends the loading.
func (d *dump) seal() {
	for _, saved := range d.kinds {
		saved.ordered = slices.SortedFunc(maps.Values(saved.objects), func(a, b *cluster.SavedObject) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
	}
	d.whole, d.unavailable = d.looksWhole(), d.unavailableVersions()
}

func (d *dump) Objects(kind schema.GroupKind) []*cluster.SavedObject {
	if saved := d.kinds[kind]; saved != nil {
		return saved.ordered
	}
	return nil
}

func (d *dump) Unavailable() []schema.GroupVersion { return d.unavailable }
