package deletion

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/internal/finalizer"
	"github.com/unjam/unjam/internal/rules"
)

// ruling is what the rules know of a deleting object. It is zero if none covers it.
type ruling struct {
	rules.Stake
	// unknown says that a rule covers it and could not be asked.
	unknown bool
}

// askRules asks the rules about each object from which a finalizer might be removed.
func (g *reader) askRules(ctx context.Context, load func() ([]*rules.Rule, error)) {
	g.ruled = map[audit.Ref]ruling{}
	byResource := map[string][]finalizer.Object{}
	for _, o := range g.Deleting {
		if releasable(o) {
			byResource[o.ResourceName()] = append(byResource[o.ResourceName()], o)
		}
	}
	related := rules.NewCluster(ctx, audit.Input{Source: g.src, Focus: g.focus})
	for _, objects := range byResource {
		resource := objects[0].Resource
		covering, loadErr := load()
		covering = slices.DeleteFunc(slices.Clone(covering), func(r *rules.Rule) bool { return !r.Covers(*resource) })
		if len(covering) == 0 && loadErr == nil {
			continue
		}
		whole := find[unstructured.Unstructured](ctx, g, resource.GroupKind(), g.Names(resource.GroupKind()))
		for _, o := range objects {
			s := ruling{unknown: true}
			if current := whole[o.Name]; current != nil && loadErr == nil {
				known, err := rules.StakeIn(covering, current, related)
				s = ruling{known, err != nil}
			}
			g.ruled[o.Ref()] = s
		}
	}
	g.unread.Unread(related.Err())
}
