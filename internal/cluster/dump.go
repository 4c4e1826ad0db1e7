package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
)

var errNoSchemas = errors.New("drift needs the schemas of a live cluster")

// dump reads from saved objects. Nothing changes it once it is loaded.
type dump struct {
	kinds map[schema.GroupKind]*savedKind
	// whole says that the dump was made by listing every kind.
	whole bool
	// unavailable holds the API versions whose server was down, and so gave nothing.
	unavailable []schema.GroupVersion
}

// savedKind is all that a dump holds of one kind.
type savedKind struct {
	// version is the newest that its objects were saved in.
	version string
	objects map[types.NamespacedName]*savedObject
	// ordered holds the same objects by namespace and name, as a server lists them.
	ordered []*savedObject
	coverage
}

// savedObject is one object as JSON, with what selects it.
type savedObject struct {
	schema.GroupVersionKind
	types.NamespacedName
	resourceVersion string
	labels          labels.Set
	json            []byte
}

func (d *dump) kind(kind schema.GroupVersionKind) *savedKind {
	saved := d.kinds[kind.GroupKind()]
	if saved == nil {
		saved = &savedKind{objects: map[types.NamespacedName]*savedObject{}, coverage: coverage{complete: sets.New[string]()}}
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
func (d *dump) add(object *savedObject) {
	saved := d.kind(object.GroupVersionKind)
	if earlier, ok := saved.objects[object.NamespacedName]; ok {
		a, b := earlier.resourceVersion, object.resourceVersion
		if cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) > 0 {
			return
		}
	}
	saved.objects[object.NamespacedName] = object
}

// seal ends the loading.
func (d *dump) seal() {
	for _, saved := range d.kinds {
		saved.ordered = slices.SortedFunc(maps.Values(saved.objects), func(a, b *savedObject) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
	}
	d.whole, d.unavailable = d.looksWhole(), d.unavailableVersions()
}

func (d *dump) objectsOf(kind schema.GroupKind) []*savedObject {
	if saved := d.kinds[kind]; saved != nil {
		return saved.ordered
	}
	return nil
}

func (d *dump) list(ctx context.Context, req request, each func(item) error) error {
	byLabel, err := labels.Parse(req.labels)
	if err != nil {
		return err
	}
	for _, object := range d.objectsOf(req.GroupKind()) {
		if req.namespace != "" && object.Namespace != req.namespace || req.name != "" && object.Name != req.name {
			continue
		}
		if !byLabel.Matches(object.labels) {
			continue
		}
		if err := cmp.Or(ctx.Err(), each(item{data: object.json})); err != nil {
			return err
		}
	}
	return nil
}

func (*dump) openAPI(context.Context, schema.GroupVersion) ([]byte, error) { return nil, errNoSchemas }
