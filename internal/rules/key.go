package rules

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// key is what objects are found by: the zero key is their name, and any other is what a link asks of them.
type key struct {
	rule *Rule
	link string
}

func (k key) spec() link {
	if k.rule == nil {
		return link{}
	}
	return k.rule.spec.Related[k.link]
}

func (k key) of(object *unstructured.Unstructured) (values []string, err error) {
	switch l := k.spec(); {
	case l.NamedBy != "":
		value, err := (&scope{rule: k.rule, object: object}).render(l.NamedBy)
		return []string{value}, err
	case len(l.Selector) > 0:
		for _, label := range slices.Sorted(maps.Keys(l.Selector)) {
			values = append(values, object.GetLabels()[label])
		}
		return []string{joinKey(values...)}, nil
	case l.OwnedBy != "":
		for _, owner := range object.GetOwnerReferences() {
			values = append(values, joinKey(owner.Kind, owner.Name, string(owner.UID)))
		}
		return values, nil
	}
	return []string{object.GetName()}, nil
}

// labels selects the objects that have every label of the link's selector, with any value.
func (k key) labels() string { return strings.Join(slices.Sorted(maps.Keys(k.spec().Selector)), ",") }

// filter returns the link's where, or nil if it has none. It is applied while the kind
// is listed, so that a link to a few pods does not keep them all in memory.
func (k key) filter(failed func(*unstructured.Unstructured, error)) func(*unstructured.Unstructured) bool {
	where := k.spec().Where
	if where == "" {
		return nil
	}
	return func(object *unstructured.Unstructured) bool {
		keep, err := (&scope{rule: k.rule, object: object}).holds(where)
		failed(object, err)
		return keep
	}
}

func joinKey(parts ...string) string { return strings.Join(parts, "\x00") }
