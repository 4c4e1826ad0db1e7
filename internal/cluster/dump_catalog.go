package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

var (
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	apiServiceKind = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

	// A dump does not say which verbs a kind has, and a stored one has these.
	usualVerbs = []string{"list", "create", "patch", "delete"}
)

// catalog serves the kinds that the dump has objects or definitions of.
func (d *dump) catalog(context.Context) (*Catalog, error) {
	catalog := &Catalog{lacks: d.lacks, unavailable: d.unavailable}
	resources := d.definedResources()
	for kind, saved := range d.kinds {
		resource, defined := resources[kind]
		if !defined {
			plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
			resource = Resource{Plural: plural.Resource, Verbs: usualVerbs, Namespaced: len(saved.ordered) == 0}
		}
		resource.GroupVersionKind = kind.WithVersion(saved.version)
		resource.Namespaced = resource.Namespaced || slices.ContainsFunc(saved.ordered, func(o *savedObject) bool { return o.Namespace != "" })
		resources[kind] = resource
	}
	for _, resource := range slices.SortedFunc(maps.Values(resources), func(a, b Resource) int { return cmp.Compare(a.String(), b.String()) }) {
		catalog.add(resource)
	}
	return catalog, nil
}

type savedDefinition struct {
	Spec struct {
		Group string `json:"group"`
		Scope string `json:"scope"`
		Names struct {
			Kind       string   `json:"kind"`
			Plural     string   `json:"plural"`
			Categories []string `json:"categories"`
		} `json:"names"`
		Versions []struct {
			Name string `json:"name"`
		} `json:"versions"`
	} `json:"spec"`
}

func (d *dump) definedResources() map[schema.GroupKind]Resource {
	resources := map[schema.GroupKind]Resource{}
	for _, object := range d.objectsOf(definitionKind) {
		var definition savedDefinition
		if json.Unmarshal(object.json, &definition) != nil {
			continue
		}
		spec := definition.Spec
		resource := Resource{
			GroupVersionKind: schema.GroupVersionKind{Group: spec.Group, Kind: spec.Names.Kind},
			Plural:           spec.Names.Plural, Namespaced: spec.Scope == "Namespaced", Verbs: usualVerbs, Categories: spec.Names.Categories,
		}
		for _, version := range spec.Versions {
			resource.Version = preferredVersion(resource.Version, version.Name)
		}
		resources[resource.GroupKind()] = resource
	}
	return resources
}

type savedAPIService struct {
	Spec struct {
		Group   string `json:"group"`
		Version string `json:"version"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (d *dump) unavailableVersions() []schema.GroupVersion {
	var versions []schema.GroupVersion
	for _, object := range d.objectsOf(apiServiceKind) {
		var api savedAPIService
		if json.Unmarshal(object.json, &api) == nil && meta.IsStatusConditionFalse(api.Status.Conditions, "Available") {
			versions = append(versions, schema.GroupVersion(api.Spec))
		}
	}
	return versions
}
