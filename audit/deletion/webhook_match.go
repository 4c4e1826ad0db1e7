package deletion

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/unjam/unjam/internal/cluster"
)

// catchAll says that it is asked about every kind, in any namespace that it does not exempt.
func (w webhook) catchAll() bool {
	// No rule names this group or resource, so only wildcards match it.
	novel := &cluster.Resource{GroupVersionKind: schema.GroupVersionKind{Group: "?"}, Plural: "?", Namespaced: true}
	return slices.ContainsFunc([]admissionv1.OperationType{admissionv1.Create, admissionv1.Update}, func(operation admissionv1.OperationType) bool {
		return w.intercepts(request{operation: operation, resource: novel, labels: labels.Set{}, namespaceLabels: labels.Set{}})
	})
}

// request is a write that a deletion needs. Labels that are nil are unknown.
type request struct {
	operation               admissionv1.OperationType
	resource                *cluster.Resource
	subresource             string
	labels, namespaceLabels labels.Set
}

// intercepts reports whether the webhook is certain to be asked about the request.
func (w webhook) intercepts(r request) bool {
	kind := r.resource.GroupKind()
	exempt := kind.Group == admissionv1.GroupName
	inNamespace := r.resource.Namespaced || kind == namespaceKind
	return !exempt && len(w.MatchConditions) == 0 && selects(w.ObjectSelector, r.labels) &&
		(!inNamespace || selects(w.NamespaceSelector, r.namespaceLabels)) &&
		slices.ContainsFunc(w.Rules, func(rule admissionv1.RuleWithOperations) bool { return w.covers(rule, r) })
}

func (w webhook) covers(rule admissionv1.RuleWithOperations, r request) bool {
	scope := admissionv1.ClusterScope
	if r.resource.Namespaced {
		scope = admissionv1.NamespacedScope
	}
	anyVersion := ptr.Deref(w.MatchPolicy, admissionv1.Equivalent) == admissionv1.Equivalent
	return allows(rule.Operations, r.operation) && allows(rule.APIGroups, r.resource.Group) &&
		(anyVersion || allows(rule.APIVersions, r.resource.Version)) &&
		allows([]admissionv1.ScopeType{ptr.Deref(rule.Scope, admissionv1.AllScopes)}, scope) &&
		slices.ContainsFunc(rule.Resources, func(pattern string) bool {
			resource, subresource, _ := strings.Cut(pattern, "/")
			return allows([]string{resource}, r.resource.Plural) && allows([]string{subresource}, r.subresource)
		})
}

func allows[T ~string](patterns []T, value T) bool {
	return slices.Contains(patterns, "*") || slices.Contains(patterns, value)
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && (parsed.Empty() || set != nil && parsed.Matches(set))
}
