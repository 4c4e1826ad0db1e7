package checks

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/condition"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// strand leaves objects deleting behind the finalizer, spread over the namespaces.
func strand(
	t *testing.T, l *testenv.ControlPlane, kind schema.GroupVersionKind, finalizer string, n int, namespaces ...string,
) {
	t.Helper()
	for _, namespace := range namespaces {
		ref := audit.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: namespace}
		client := testkit.Must(l.Resource(t.Context(), ref))(t)
		var staging errgroup.Group
		staging.SetLimit(20)
		for i := range n / len(namespaces) {
			staging.Go(func() error {
				object := &unstructured.Unstructured{}
				object.SetGroupVersionKind(kind)
				object.SetName(fmt.Sprint("o", i))
				object.SetFinalizers([]string{finalizer})
				object.SetAnnotations(map[string]string{"crossplane.io/external-name": fmt.Sprint("id-", i)})
				_, err := client.Create(t.Context(), object, metav1.CreateOptions{})
				return err
			})
		}
		testkit.Check(t, staging.Wait())
		testkit.Check(t, client.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
}

func TestTwoThousandObjectsBehindOneMissingControllerAreOneCheapFinding(t *testing.T) {
	// The other tests would read these objects in each audit of the whole cluster.
	l, kind := testkit.Own(t), schema.GroupVersionKind{Group: "initech.test", Version: "v1", Kind: "Stapler"}
	defineIn(t, l, kind.Group, kind.Kind, "Namespaced", "")
	namespaces := []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}
	for _, namespace := range namespaces {
		testkit.Check(t, l.Namespace(t.Context(), namespace))
	}
	testkit.Must(l.Resource(t.Context(), audit.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}))(t)
	var requests atomic.Int64
	counted := testkit.Intercept(t, l.Identity, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		requests.Add(1)
		api.ServeHTTP(w, r)
	})
	reader, checks := testkit.Must(audit.Connect(counted.Config))(t), []audit.Check{builtInRules(t), atOnce}
	testkit.Must(audit.Run(t.Context(), reader, checks, audit.Options{}))(t)
	empty := requests.Swap(0)
	strand(t, l, kind, "initech.test/cleanup", 2000, namespaces...)

	report := testkit.Must(audit.Run(t.Context(), reader, checks, audit.Options{}))(t)

	t.Logf("%d requests, and %d on the empty cluster", requests.Load(), empty)
	if len(report.Findings) != 1 || len(report.Findings[0].Blocks) != 2000 || requests.Load()-empty >= 200 {
		t.Fatalf("got %d findings in %d more requests", len(report.Findings), requests.Load()-empty)
	}
	shown := report.Findings[0]
	again := testkit.Must(audit.Recheck(t.Context(), reader, atOnce, shown.Object))(t).Actions[0]
	if again.Digest != shown.Actions[0].Digest || again.Objects != 2000 || len(again.Consequences) > 10 {
		t.Errorf("the re-check offers %s on %d objects, with %q", again.Digest, again.Objects, again.Consequences)
	}
}

func TestOneFixReleasesAllTheResourcesOfAMissingProvider(t *testing.T) {
	t.Parallel()
	s := testkit.NewScene(t)
	kind := schema.GroupVersionKind{Group: "sqs.aws.m.upbound.io", Version: "v1", Kind: "Queue"}
	define(t, kind.Group, kind.Kind, "Namespaced", "")
	strand(t, s.Cluster, kind, "finalizer.managedresource.crossplane.io", 6, s.Namespace)
	conditions := testkit.Must(condition.New(condition.Options{}))(t)
	checks := []audit.Check{conditions, atOnce}

	findings := s.Checking(checks...).Audit().Findings

	if len(findings) != 1 || findings[0].Object.Name != "provider-aws-sqs" || len(findings[0].Blocks) != 6 {
		t.Fatalf("found %+v", findings)
	}
	s.Is(findings[0], audit.Warning, "ControllerMissing", "remove-finalizer high")
	s.Says(findings[0].Actions[0].Consequences, "id-0", "id-5")
	testkit.Fix(t, conditions, findings[0], "remove-finalizer")
	s.AwaitGone(findings[0].Blocks...)
}
