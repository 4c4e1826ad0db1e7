package helm

import (
	"context"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/helm/release"
	"github.com/unjam/unjam/internal/text"
)

var helmReleaseKind = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}

type helmRelease struct {
	Metadata objectName `json:"metadata"`
	Spec     struct {
		DriftDetection struct {
			Ignore []struct {
				Paths  []string   `json:"paths"`
				Target fluxTarget `json:"target"`
			} `json:"ignore"`
		} `json:"driftDetection"`
	} `json:"spec"`
}

// fluxTarget selects objects by regular expressions and selectors. Empty means all.
type fluxTarget struct {
	Group       string `json:"group"`
	Version     string `json:"version"`
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Labels      string `json:"labelSelector"`
	Annotations string `json:"annotationSelector"`
}

func (t fluxTarget) selects(object *unstructured.Unstructured) bool {
	like := func(pattern, word string) bool {
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", word) // Flux reports a bad rule itself.
		return pattern == "" || matched
	}
	has := func(selector string, set labels.Set) bool {
		parsed, err := labels.Parse(selector)
		return err == nil && parsed.Matches(set)
	}
	kind := object.GroupVersionKind()
	return like(t.Group, kind.Group) && like(t.Version, kind.Version) && like(t.Kind, kind.Kind) &&
		like(t.Namespace, object.GetNamespace()) && like(t.Name, object.GetName()) &&
		has(t.Labels, object.GetLabels()) && has(t.Annotations, object.GetAnnotations())
}

// addFluxRules honours the HelmRelease's own list of paths to ignore.
func (e *exam) addFluxRules(ctx context.Context, rules *ignoreRules, owner release.ID, want *unstructured.Unstructured) error {
	const from = "the HelmRelease's spec.driftDetection.ignore"
	all, err := cluster.Shared[helmRelease](ctx, e.src, e.near(helmReleaseKind, owner.Namespace))
	i := slices.IndexFunc(all, func(h *helmRelease) bool { return release.ID(h.Metadata) == owner })
	if i < 0 {
		return err
	}
	for _, rule := range all[i].Spec.DriftDetection.Ignore {
		if !rule.Target.selects(want) {
			continue
		}
		if slices.Contains(rule.Paths, "") {
			rules.whole = "ignored by " + from
		}
		patterns, _ := drift.ParsePatterns(rule.Paths...) // Flux reports a bad rule itself.
		rules.lists = append(rules.lists, patternList{from, patterns})
	}
	return nil
}

// fluxCommand has Flux upgrade the release whether or not anything changed.
func fluxCommand(owner release.ID) string {
	return text.Command("flux", "reconcile", "helmrelease", owner.Name, "-n", owner.Namespace, "--force")
}
