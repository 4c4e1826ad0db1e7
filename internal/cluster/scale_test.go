package cluster_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/condition"
	"github.com/unjam/unjam/audit/deletion"
	"github.com/unjam/unjam/audit/helm"
	"github.com/unjam/unjam/audit/lease"
	"github.com/unjam/unjam/internal/testenv/largecluster"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func TestRequestsDoNotGrowWithObjects(t *testing.T) {
	l, ctx := testkit.ControlPlane(t), t.Context()
	checks := []audit.Check{
		lease.New(lease.Options{}), testkit.Must(condition.New(condition.Options{}))(t),
		deletion.New(deletion.Options{}), testkit.Must(helm.New(helm.Options{}))(t),
	}
	requestsFor := func(name string, size largecluster.Size) int64 {
		generated := testkit.Must(largecluster.Generate(ctx, l, name, size))(t)
		var requests atomic.Int64
		config := intercepted(t, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
			if requests.Add(1); r.Method != http.MethodGet {
				t.Errorf("the audit wrote: %s %s", r.Method, r.URL)
			}
			api.ServeHTTP(w, r)
		})
		testkit.Check(t, generated.Verify(auditOf(ctx, t, config, checks, generated.Release(0).Namespace)))
		return requests.Load()
	}

	few := requestsFor("few", largecluster.Size{Releases: 3, Revisions: 2, Leases: 3, DriftEvery: 1})
	many := requestsFor("many", largecluster.Size{Releases: 10, Revisions: 4, Leases: 40, DriftEvery: 1})

	if many > few {
		t.Errorf("%d requests grew to %d", few, many)
	}
}
