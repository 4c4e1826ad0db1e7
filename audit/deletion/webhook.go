package deletion

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/unjam/unjam/internal/lookup"
	"github.com/unjam/unjam/internal/source"
)

// webhookConfig is a mutating or a validating configuration.
type webhookConfig struct {
	handle   `json:"-"`
	Meta     metav1.ObjectMeta `json:"metadata"`
	Webhooks []webhook         `json:"webhooks"`
	// idle says that the cluster serves no kind that its webhooks ask for.
	idle bool
}

// webhook has the fields of a validating one, which a mutating one has too.
type webhook admissionv1.ValidatingWebhook

func (g *gatherer) readWebhooks(ctx context.Context) {
	served, _ := g.src.Resources() // The scan reports what did not answer.
	for _, kind := range webhookKinds {
		query, wanted := g.registrations(kind, len(g.deleting) > 0)
		if !wanted {
			continue
		}
		resource := &source.Resource{GroupVersionKind: kind.WithVersion("v1"), Plural: strings.ToLower(kind.Kind) + "s"}
		g.unread.Unread(source.Each(ctx, g.src, query, func(config *webhookConfig) {
			if slices.ContainsFunc(config.Webhooks, webhook.strict) {
				config.handle = handle{resource, lookup.Name{Name: config.Meta.Name}}
				config.idle = g.src.Proves(crdKind, "") && !slices.ContainsFunc(config.Webhooks, func(w webhook) bool { return w.hasUse(served) })
				g.webhooks = append(g.webhooks, *config)
			}
		}))
	}
}

func (c webhookConfig) services() (names []lookup.Name) {
	for _, w := range c.Webhooks {
		if service := w.ClientConfig.Service; service != nil {
			names = append(names, lookup.Name{Namespace: service.Namespace, Name: service.Name})
		}
	}
	return names
}

// dead returns the webhooks that fail every request they are asked about.
func (c webhookConfig) dead(backends map[lookup.Name]backend) []webhook {
	return slices.DeleteFunc(slices.Clone(c.Webhooks), func(w webhook) bool { return !w.strict() || !w.backend(backends).dead() })
}

// leftover says that none of its webhooks, strict or not, has a program behind it.
func (c webhookConfig) leftover(backends map[lookup.Name]backend) bool {
	return !slices.ContainsFunc(c.Webhooks, func(w webhook) bool { return w.backend(backends).state != backendUninstalled })
}

// strict says that a request fails if the webhook's Service does not answer. One
// that is called by URL is out of sight.
func (w webhook) strict() bool {
	return w.ClientConfig.Service != nil && len(w.Rules) > 0 && ptr.Deref(w.FailurePolicy, admissionv1.Fail) == admissionv1.Fail
}

func (w webhook) backend(backends map[lookup.Name]backend) backend {
	if service := w.ClientConfig.Service; service != nil {
		return backends[lookup.Name{Namespace: service.Namespace, Name: service.Name}]
	}
	return backend{}
}

// hasUse goes by API group, which is coarse but never calls a used webhook idle.
func (w webhook) hasUse(served []source.Resource) bool {
	return slices.ContainsFunc(w.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return slices.ContainsFunc(rule.APIGroups, func(group string) bool {
			return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") ||
				slices.ContainsFunc(served, func(r source.Resource) bool { return r.Group == group })
		})
	})
}

// catchAll says that it is asked about every kind, in any namespace that it does not exempt.
func (w webhook) catchAll() bool {
	// No rule names this group or resource, so only wildcards match it.
	novel := &source.Resource{GroupVersionKind: schema.GroupVersionKind{Group: "?"}, Plural: "?", Namespaced: true}
	return slices.ContainsFunc([]admissionv1.OperationType{admissionv1.Create, admissionv1.Update}, func(operation admissionv1.OperationType) bool {
		return w.intercepts(request{operation: operation, resource: novel, labels: labels.Set{}, namespaceLabels: labels.Set{}})
	})
}

// request is a write that a deletion needs. Labels that are nil are unknown.
type request struct {
	operation               admissionv1.OperationType
	resource                *source.Resource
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
