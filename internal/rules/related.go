package rules

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ErrUnread is the cause of whatever a rule could not decide because the Cluster
// could not read related objects.
var ErrUnread = errors.New("related objects could not be read")

// key is what objects are found by. The zero key is the name.
type key struct {
	rule *Rule
	text template
}

func (k key) of(object *unstructured.Unstructured) (string, error) {
	if k == (key{}) {
		return object.GetName(), nil
	}
	return (&scope{rule: k.rule, object: object}).render(k.text)
}

func (s *scope) related(name string) ([]*unstructured.Unstructured, error) {
	l := s.rule.spec.Related[name]
	kind := schema.GroupKind{Group: l.Group, Kind: l.Kind}
	if l.NamedBy != "" {
		return s.cluster.find(kind, s.object.GetNamespace(), key{s.rule, l.NamedBy}, s.object.GetName())
	}
	wanted, err := s.render(l.Name)
	if err != nil || wanted == "" {
		return nil, err
	}
	namespace, err := s.render(l.Namespace)
	if err != nil {
		return nil, err
	}
	return s.cluster.find(kind, cmp.Or(namespace, s.object.GetNamespace()), key{}, wanted)
}
