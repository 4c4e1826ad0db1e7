package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// everySecret is Shared as Metadata, because to answer any current list of Secrets
// the server may read all of Helm's history.
var everySecret = Query{Kind: schema.GroupKind{Kind: "Secret"}}

// EachMetadata is Each, but nobody may change the objects. Secrets come from the
// shared list, and their labels are matched here.
func EachMetadata(ctx context.Context, s *Source, q Query, visit func(*Metadata)) error {
	selector, err := labels.Parse(q.Labels)
	if err != nil || q != (Query{Kind: everySecret.Kind, Labels: q.Labels}) {
		return Each(ctx, s, q, visit)
	}
	secrets, err := Shared[Metadata](ctx, s, everySecret)
	for _, secret := range secrets {
		if selector.Matches(labels.Set(secret.Labels)) {
			visit(secret)
		}
	}
	return err
}

// EachCachedSecret visits the matching Secrets that the server's cache holds just as
// the shared list showed them. It may miss any, so it proves no absence.
func EachCachedSecret(ctx context.Context, s *Source, selector string, visit func(*unstructured.Unstructured)) {
	listed, err := Shared[Metadata](ctx, s, everySecret)
	if err != nil || len(listed) == 0 {
		return
	}
	versions := make(map[types.UID]string, len(listed))
	for _, secret := range listed {
		versions[secret.UID] = secret.ResourceVersion
	}
	q := Query{Kind: everySecret.Kind, Labels: selector, NotOlderThan: listed[0].ResourceVersion}
	_ = Each(ctx, s, q, func(secret *unstructured.Unstructured) { // A failure only misses more.
		if versions[secret.GetUID()] == secret.GetResourceVersion() {
			visit(secret)
		}
	})
}
