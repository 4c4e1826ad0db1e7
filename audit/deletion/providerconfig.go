package deletion

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/internal/finalizer"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/text"
)

// configRef names a Crossplane ProviderConfig. Providers older than Crossplane 2 give no kind.
type configRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func configOf(managed *unstructured.Unstructured) configRef {
	fields, _, _ := unstructured.NestedStringMap(managed.Object, "spec", "providerConfigRef")
	name, _, _ := unstructured.NestedString(managed.Object, "spec", "providerConfigRef", "name")
	return configRef{Kind: fields["kind"], Name: name}
}

// configUsage is a ProviderConfigUsage, by which a provider records that a resource uses a config.
type configUsage struct {
	Metadata struct {
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Config   configRef `json:"providerConfigRef"`
	Resource audit.Ref `json:"resourceRef"`
}

// configKey has the namespace of a namespaced config, and none for any other.
type configKey struct {
	schema.GroupKind
	cluster.Name
}

// maxNameLength is that of any object's name. A usage is not held to it.
const maxNameLength = 253

// readConfigUsers goes by the provider's own records, and by what deleting resources
// refer to, which is all that a dump may hold.
func (g *reader) readConfigUsers(ctx context.Context) {
	configs, groups := map[configKey]audit.Ref{}, map[string]bool{}
	for _, o := range g.Deleting {
		if o.Has(finalizer.ConfigInUse) {
			configs[configKey{o.Kind(), o.Name}], groups[o.Resource.Group] = o.Ref(), true
		}
	}
	if len(configs) == 0 || g.focus != nil {
		return
	}
	g.configUsers = map[audit.Ref][]audit.Ref{}
	add := func(group string, ref configRef, user audit.Ref) {
		kind := schema.GroupKind{Group: group, Kind: cmp.Or(ref.Kind, "ProviderConfig")}
		for _, namespace := range slices.Compact([]string{user.Namespace, ""}) {
			if config, held := configs[configKey{kind, cluster.Name{Namespace: namespace, Name: ref.Name}}]; held {
				g.configUsers[config] = append(g.configUsers[config], user)
			}
		}
	}
	for group := range groups {
		query := cluster.Query{Kind: schema.GroupKind{Group: group, Kind: "ProviderConfigUsage"}}
		g.unread.Unread(cluster.Each(ctx, g.src, query, func(usage *configUsage) {
			// A usage speaks only for its own namespace.
			add(group, usage.Config, audit.Ref{
				APIVersion: text.Clip(usage.Resource.APIVersion, maxNameLength), Namespace: usage.Metadata.Namespace,
				Kind: text.Clip(usage.Resource.Kind, maxNameLength), Name: text.Clip(usage.Resource.Name, maxNameLength),
			})
		}))
		for user, facts := range g.operated {
			if strings.HasSuffix("."+user.GroupKind().Group, "."+group) {
				add(group, facts.config, user)
			}
		}
	}
}

func (j *run) explainConfig(finding *audit.Finding, o finalizer.Object) {
	var names []string
	for _, user := range j.configUsers[o.Ref()] {
		j.wait(finding.Object, user)
		names = append(names, user.String())
	}
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	finding.Summary = fmt.Sprintf("%s is being deleted, but managed resources still use it.", o)
	finding.Evidence = append(finding.Evidence,
		fmt.Sprintf("It waits for %s.", text.List(slices.Compact(names), listLimit)))
	finding.Advice = slices.Insert(finding.Advice, 0, "Give those resources another providerConfigRef, "+
		"or delete them if their external resources may be deleted too. The deletion then finishes by itself.")
}
