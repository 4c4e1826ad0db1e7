package checks

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// BenchmarkRecheck runs among 100 CRDs, and 10,000 objects in 20 namespaces.
func BenchmarkRecheck(b *testing.B) {
	l, ctx := testkit.ControlPlane(b), b.Context()
	var staging errgroup.Group
	staging.SetLimit(20)
	for i := range 100 {
		staging.Go(func() error {
			return l.Apply(ctx, "", definitionOf(fmt.Sprintf("things%d", i), fmt.Sprintf("Thing%d", i), ""))
		})
	}
	var namespace string
	for range 20 {
		namespace = testkit.Namespace(b)
		configMaps := l.Client.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(namespace)
		for i := range 500 {
			staging.Go(func() error {
				object := &unstructured.Unstructured{}
				object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
				object.SetName(fmt.Sprint("c", i))
				object.SetLabels(map[string]string{"app": "shop"})
				_, err := configMaps.Create(ctx, object, metav1.CreateOptions{})
				return err
			})
		}
	}
	testkit.Check(b, staging.Wait())
	testkit.Check(b, l.Apply(ctx, namespace, heldMap+"\n---\napiVersion: v1\nkind: Node\nmetadata: {name: stuck, finalizers: ["+cleanup+"]}"))
	inside, outside := audit.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: "stuck"}, audit.Ref{APIVersion: "v1", Kind: "Node", Name: "stuck"}

	for _, object := range []audit.Ref{inside, outside} {
		testkit.Check(b, l.Delete(ctx, object))
		testkit.Must(audit.Recheck(ctx, testkit.Reader(b), atOnce, object))(b) // The API server sets a CRD's storage up on first use.
		b.Run(object.Kind, func(b *testing.B) {
			for b.Loop() {
				testkit.Must(audit.Recheck(ctx, testkit.Reader(b), atOnce, object))(b)
			}
		})
	}
}
