// Package state keeps unjam's state in the cluster: a Finding per root cause, a
// Fix per approval, and a Record per event. The API server is its only lock.
package state

import (
	"log/slog"
	"sync/atomic"

	"k8s.io/client-go/rest"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/kube"
)

// Store is one installation's state. It is safe for concurrent use.
type Store struct {
	client  rest.Interface
	host    string
	cluster string
	log     *slog.Logger

	findings client[v1.Finding, *v1.Finding]
	fixes    client[v1.Fix, *v1.Fix]
	records  client[v1.Record, *v1.Record]

	// newest is the last Record that this process saw.
	newest atomic.Pointer[link]
}

// New returns the ledger whose Findings and Fixes are in the namespace. Each
// Record that it appends is also logged. It makes no request yet.
func New(config *rest.Config, namespace, cluster string, log *slog.Logger) (*Store, error) {
	config = rest.CopyConfig(config)
	// Its requests go one at a time, except clicks, which must not queue.
	config.QPS, config.RateLimiter = -1, nil
	api, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	s := &Store{client: api, host: config.Host, cluster: cluster, log: log}
	s.findings = client[v1.Finding, *v1.Finding]{s, "Finding", "findings", namespace}
	s.fixes = client[v1.Fix, *v1.Fix]{s, "Fix", "fixes", namespace}
	s.records = client[v1.Record, *v1.Record]{s, "Record", "records", ""}
	return s, nil
}

// Namespace returns where the Findings and Fixes are.
func (s *Store) Namespace() string { return s.findings.namespace }
