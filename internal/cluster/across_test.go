package cluster_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/gzhttp"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func TestSeveralNamespacesShareOneListWhereThatWorks(t *testing.T) {
	var namespaces []string
	for _, name := range []string{"a", "b", "c", "outside"} {
		namespace := testkit.Namespace(t)
		namespaces = append(namespaces, namespace)
		testkit.Check(t, testkit.ControlPlane(t).Apply(t.Context(), namespace,
			"apiVersion: coordination.k8s.io/v1\nkind: Lease\nmetadata: {name: "+name+"}"))
	}
	refusing := func(code int32, reason metav1.StatusReason) testenv.Hook {
		return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			refuse(w, r, metav1.Status{Code: code, Reason: reason})
		}
	}
	large := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"items": [{"metadata": {"namespace": "other", "name": "%s"}}]}`, strings.Repeat("x", 5<<20))
	})
	for name, tc := range map[string]struct {
		across testenv.Hook
		// requests are those of two lists.
		requests int32
	}{
		"it fits one page": {func(w http.ResponseWriter, r *http.Request, api http.Handler) { api.ServeHTTP(w, r) }, 2},
		"it has more pages": {func(w http.ResponseWriter, r *http.Request, api http.Handler) {
			r.URL.RawQuery = "limit=3"
			api.ServeHTTP(w, r)
		}, 8},
		"it is too large":                     {func(w http.ResponseWriter, r *http.Request, _ http.Handler) { large(w, r) }, 8},
		"it unpacks too large":                {func(w http.ResponseWriter, r *http.Request, _ http.Handler) { gzhttp.GzipHandler(large)(w, r) }, 8},
		"another team's object makes it hang": {refusing(http.StatusGatewayTimeout, metav1.StatusReasonTimeout), 8},
		"another team's object breaks it":     {refusing(http.StatusInternalServerError, metav1.StatusReasonInternalError), 8},
		"it is denied, and not tried again":   {refusing(http.StatusForbidden, metav1.StatusReasonForbidden), 7},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			src := openLive(t, intercepted(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/leases") {
					requests.Add(1)
				}
				if r.URL.Path == "/apis/coordination.k8s.io/v1/leases" {
					tc.across(w, r, api)
				} else {
					api.ServeHTTP(w, r)
				}
			}), namespaces[:3]...)
			leases := cluster.Query{Kind: schema.GroupKind{Group: coordinationv1.GroupName, Kind: "Lease"}}

			var got []string
			testkit.Check(t, cluster.Each(t.Context(), src, leases, func(l *coordinationv1.Lease) { got = append(got, l.Name) }))
			testkit.Check(t, cluster.Each(t.Context(), src, leases, func(l *ownType) { got = append(got, l.Name) }))

			if slices.Sort(got); strings.Join(got, "") != "aabbcc" || requests.Load() != tc.requests {
				t.Errorf("read %q in %d requests, want a, b and c twice in %d", got, requests.Load(), tc.requests)
			}
		})
	}
}

func TestAnAnswerAcrossNamespacesShowsThatItsAPIDoesNotHang(t *testing.T) {
	sibling := cluster.Query{Kind: schema.GroupKind{Group: "apps", Kind: "StatefulSet"}}
	asked, answered := make(chan struct{}), make(chan struct{})
	src := openLive(t, intercepted(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.URL.Path == "/apis/apps/v1/namespaces/a/deployments" {
			close(asked)
			<-answered
		}
		if strings.HasSuffix(r.URL.Path, "/deployments") {
			refuse(w, r, metav1.Status{Code: http.StatusGatewayTimeout, Reason: metav1.StatusReasonTimeout})
		} else {
			api.ServeHTTP(w, r)
		}
	}), "a", "b", "c")
	go func() {
		defer close(answered)
		<-asked
		_, _ = cluster.All[cluster.Metadata](t.Context(), src, sibling)
	}()
	if _, err := cluster.All[cluster.Metadata](t.Context(), src, cluster.Query{Kind: schema.GroupKind{Group: "apps", Kind: "Deployment"}}); err == nil {
		t.Fatal("the kind that hangs was read")
	}
	testkit.Must(cluster.All[cluster.Metadata](t.Context(), src, sibling))(t)
}
