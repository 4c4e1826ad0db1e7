package rule

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ErrUnread is the cause of whatever a rule could not decide because the Cluster
// could not read related objects.
var ErrUnread = errors.New("related objects could not be read")

// Cluster finds the objects that a rule relates to the one it judges. It reports
// for itself what it cannot read, and returns ErrUnread.
type Cluster interface {
	// Find returns the objects whose key is the wanted one, by name. A
	// cluster-scoped kind ignores the namespace; otherwise empty means all.
	Find(kind schema.GroupKind, namespace string, by Key, wanted string) ([]*unstructured.Unstructured, error)
}

// Key is what objects are found by. Keys can be compared. The zero Key is the name.
type Key struct {
	rule *Rule
	text template
}

// Of returns the object's key.
func (k Key) Of(object *unstructured.Unstructured) (string, error) {
	if k == (Key{}) {
		return object.GetName(), nil
	}
	return (&scope{rule: k.rule, object: object}).render(k.text)
}

func (s *scope) related(name string) ([]*unstructured.Unstructured, error) {
	l := s.rule.spec.Related[name]
	kind := schema.GroupKind{Group: l.Group, Kind: l.Kind}
	if l.NamedBy != "" {
		return s.cluster.Find(kind, s.object.GetNamespace(), Key{s.rule, l.NamedBy}, s.object.GetName())
	}
	wanted, err := s.render(l.Name)
	if err != nil || wanted == "" {
		return nil, err
	}
	namespace, err := s.render(l.Namespace)
	if err != nil {
		return nil, err
	}
	return s.cluster.Find(kind, cmp.Or(namespace, s.object.GetNamespace()), Key{}, wanted)
}
