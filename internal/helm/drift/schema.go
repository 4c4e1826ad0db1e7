package drift

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

// Schema is what the comparison needs of one OpenAPI schema. A nil Schema
// describes free-form data, whose maps merge by key and whose lists are atomic.
type Schema struct {
	Ref        string             `json:"$ref"`
	AllOf      []*Schema          `json:"allOf"`
	Type       string             `json:"type"`
	Format     string             `json:"format"`
	Default    any                `json:"default"`
	Properties map[string]*Schema `json:"properties"`
	Additional schemaOrBool       `json:"additionalProperties"`
	Items      *Schema            `json:"items"`

	Kinds         []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	ListType      string                    `json:"x-kubernetes-list-type"`
	ListKeys      []string                  `json:"x-kubernetes-list-map-keys"`
	MapType       string                    `json:"x-kubernetes-map-type"`
	MergeKey      string                    `json:"x-kubernetes-patch-merge-key"`
	KeepsUnknown  bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	IntOrString   bool                      `json:"x-kubernetes-int-or-string"`
	Validations   []validation              `json:"x-kubernetes-validations"`
	namedQuantity bool
}

type validation struct {
	Rule string `json:"rule"`
}

type schemaOrBool struct {
	schema  *Schema
	allowed bool
}

func (s *schemaOrBool) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &s.allowed) == nil {
		return nil
	}
	s.allowed = true
	return json.Unmarshal(data, &s.schema)
}

func (s *Schema) field(name string) *Schema {
	if s == nil {
		return nil
	}
	if property, known := s.Properties[name]; known {
		return property
	}
	return s.Additional.schema
}

func (s *Schema) item() *Schema {
	if s == nil {
		return nil
	}
	return s.Items
}

// prunes reports whether the server drops a field of that name.
func (s *Schema) prunes(name string) bool {
	return s.isStruct() && s.Properties[name] == nil && !s.KeepsUnknown && !s.Additional.allowed
}

func (s *Schema) isStruct() bool   { return s != nil && len(s.Properties) > 0 }
func (s *Schema) atomicMap() bool  { return s != nil && s.MapType == "atomic" }
func (s *Schema) isQuantity() bool { return s != nil && (s.namedQuantity || s.IntOrString) }

// associative reports whether a list's items have an identity and an owner each.
func (s *Schema) associative() bool {
	return s != nil && (s.ListType == "set" || len(s.keys()) > 0)
}

func (s *Schema) keys() []string {
	if s.ListType == "" && s.MergeKey != "" {
		return []string{s.MergeKey}
	}
	return s.ListKeys
}

// frozen reports whether a validation rule forbids any change.
func (s *Schema) frozen() bool {
	return s != nil && slices.ContainsFunc(s.Validations, func(v validation) bool {
		rule := strings.Join(strings.Fields(v.Rule), "")
		return rule == "self==oldSelf" || rule == "oldSelf==self"
	})
}

// link replaces each reference by what it refers to.
func (s *Schema) link(definitions map[string]*Schema) {
	if s == nil {
		return
	}
	for _, property := range s.Properties {
		property.link(definitions)
	}
	s.Additional.schema.link(definitions)
	s.Items.link(definitions)

	ref := s.Ref
	if len(s.AllOf) == 1 && s.AllOf[0] != nil {
		ref = s.AllOf[0].Ref
	}
	target := definitions[strings.TrimPrefix(ref, "#/components/schemas/")]
	if target == nil {
		return
	}
	s.Type, s.Format, s.Properties, s.Additional, s.Items = target.Type, target.Format, target.Properties, target.Additional, target.Items
	s.KeepsUnknown = s.KeepsUnknown || target.KeepsUnknown
	s.namedQuantity = strings.HasSuffix(ref, ".resource.Quantity")
	if s.MapType == "" {
		s.MapType = target.MapType
	}
}

func parseSchemas(document []byte) (map[schema.GroupVersionKind]*Schema, error) {
	var parsed struct {
		Components struct {
			Schemas map[string]*Schema `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return nil, fmt.Errorf("the schema is not valid OpenAPI: %w", err)
	}
	kinds := map[schema.GroupVersionKind]*Schema{}
	for _, definition := range parsed.Components.Schemas {
		if definition == nil {
			continue
		}
		definition.link(parsed.Components.Schemas)
		for _, kind := range definition.Kinds {
			kinds[schema.GroupVersionKind(kind)] = definition
		}
	}
	return kinds, nil
}
