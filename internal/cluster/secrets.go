package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unjam/unjam/internal/compressed"
)

var secretKind = schema.GroupVersionKind{Version: "v1", Kind: "Secret"}

// eachSecret lists the Secrets' metadata once in an audit, because to answer any current
// list of Secrets the server may read all of Helm's history.
func eachSecret(ctx context.Context, s *Source, selector labels.Selector, visit func(*Metadata)) error {
	q := Query{Kind: secretKind.GroupKind()}
	listed, err := Once(s, q, func() (*compressed.List, error) {
		list := &compressed.List{}
		defer list.Flush()
		return list, Each(ctx, s, q, func(secret *Metadata) {
			data, _ := secret.Marshal() // It has no part that could fail.
			list.Add(data)
		})
	})
	for data := range listed.All() {
		secret := &Metadata{}
		_ = secret.Unmarshal(data) // Marshal wrote it.
		if secret.SetGroupVersionKind(secretKind); selector.Matches(labels.Set(secret.Labels)) {
			visit(secret)
		}
	}
	return err
}

// EachMetadata is Each, but Secrets come from the list that the checks share.
func EachMetadata(ctx context.Context, s *Source, q Query, visit func(*Metadata)) error {
	selector, err := labels.Parse(q.Labels)
	if err != nil || q != (Query{Kind: secretKind.GroupKind(), Labels: q.Labels}) {
		return Each(ctx, s, q, visit)
	}
	return eachSecret(ctx, s, selector, visit)
}

// EachCachedSecret visits the matching Secrets that the server's cache holds just as
// the shared list showed them. It may miss any, so it proves no absence.
func EachCachedSecret(ctx context.Context, s *Source, selector string, visit func(*unstructured.Unstructured)) {
	q, versions := Query{Kind: secretKind.GroupKind(), Labels: selector}, map[types.UID]string{}
	err := EachMetadata(ctx, s, q, func(secret *Metadata) {
		versions[secret.UID], q.NotOlderThan = secret.ResourceVersion, secret.ResourceVersion
	})
	if err != nil || len(versions) == 0 {
		return
	}
	_ = Each(ctx, s, q, func(secret *unstructured.Unstructured) { // A failure only misses more.
		if versions[secret.GetUID()] == secret.GetResourceVersion() {
			visit(secret)
		}
	})
}
