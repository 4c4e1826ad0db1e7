package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
)

var errNoSchemas = errors.New("drift needs a live cluster, because a dump lacks the server's schemas")

// dump reads from saved objects. Nothing changes it once it is loaded.
type dump struct {
	kinds map[schema.GroupKind]*savedKind
	// whole says that the dump was made by listing every kind.
	whole bool
}

// savedKind is all that a dump holds of one kind.
type savedKind struct {
	versions []string
	objects  map[types.NamespacedName]*savedObject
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
	if !slices.Contains(saved.versions, kind.Version) {
		saved.versions = append(saved.versions, kind.Version)
	}
	return saved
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
		slices.SortFunc(saved.versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
		saved.ordered = slices.SortedFunc(maps.Values(saved.objects), func(a, b *savedObject) int {
			return cmp.Compare(a.NamespacedName.String(), b.NamespacedName.String())
		})
	}
	d.whole = d.looksWhole()
}

// definition is what a CustomResourceDefinition adds to the objects' own word.
type definition struct {
	Spec struct {
		Group string `json:"group"`
		Names struct {
			Kind       string   `json:"kind"`
			Plural     string   `json:"plural"`
			Categories []string `json:"categories"`
		} `json:"names"`
	} `json:"spec"`
}

func (d *dump) definitions() map[schema.GroupKind]definition {
	definitions := map[schema.GroupKind]definition{}
	for _, object := range d.objectsOf(schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}) {
		var defined definition
		if json.Unmarshal(object.json, &defined) == nil {
			definitions[schema.GroupKind{Group: defined.Spec.Group, Kind: defined.Spec.Names.Kind}] = defined
		}
	}
	return definitions
}

func (d *dump) objectsOf(kind schema.GroupKind) []*savedObject {
	if saved := d.kinds[kind]; saved != nil {
		return saved.ordered
	}
	return nil
}

func (d *dump) catalog(context.Context) (*Catalog, error) {
	catalog := &Catalog{lacks: d.lacks}
	definitions := d.definitions()
	for _, kind := range slices.SortedFunc(maps.Keys(d.kinds), func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) }) {
		saved, names := d.kinds[kind], definitions[kind].Spec.Names
		guessed, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
		namespaced := len(saved.ordered) == 0 || slices.ContainsFunc(saved.ordered, func(o *savedObject) bool { return o.Namespace != "" })
		for _, version := range saved.versions {
			catalog.add(Resource{
				GroupVersionKind: kind.WithVersion(version), Plural: cmp.Or(names.Plural, guessed.Resource),
				Namespaced: namespaced, Verbs: []string{"list", "create", "patch", "delete"}, Categories: names.Categories,
			})
		}
	}
	return catalog, nil
}

func (d *dump) list(ctx context.Context, req request, each func([]byte) error) error {
	byLabel, labelErr := labels.Parse(req.labels)
	byField, fieldErr := fields.ParseSelector(req.fields)
	if err := errors.Join(labelErr, fieldErr); err != nil {
		return err
	}
	for _, object := range d.objectsOf(req.GroupKind()) {
		if req.namespace != "" && object.Namespace != req.namespace || req.name != "" && object.Name != req.name {
			continue
		}
		if !byLabel.Matches(object.labels) || !object.matches(byField) {
			continue
		}
		if err := cmp.Or(ctx.Err(), each(object.json)); err != nil {
			return err
		}
	}
	return nil
}

func (o *savedObject) matches(selector fields.Selector) bool {
	if selector.Empty() {
		return true
	}
	var object map[string]any
	_ = json.Unmarshal(o.json, &object) // It was decoded once already, on loading.
	values := fields.Set{}
	for _, wanted := range selector.Requirements() {
		if value, _, _ := unstructured.NestedFieldNoCopy(object, strings.Split(wanted.Field, ".")...); value != nil {
			values[wanted.Field] = fmt.Sprint(value)
		}
	}
	return selector.Matches(values)
}

func (*dump) openAPI(context.Context, schema.GroupVersion) ([]byte, error) { return nil, errNoSchemas }
