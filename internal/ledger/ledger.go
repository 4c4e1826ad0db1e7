// Package ledger keeps unjam's state in the cluster: a Finding per root cause, a
// Fix per approval, and a Record per event. The API server is its only lock.
//
// +groupName=unjam.io
// +versionName=v1
// +kubebuilder:validation:Optional
package ledger

import (
	"log/slog"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/internal/kube"
)

var version = schema.GroupVersion{Group: "unjam.io", Version: "v1"}

// Time is a moment as the ledger stores it.
type Time = metav1.MicroTime

// Now returns the present moment.
func Now() Time { return At(time.Now()) }

// At returns t as it would be read back.
func At(t time.Time) Time { return Time{Time: t.Truncate(time.Microsecond)} }

// Ledger is one installation's state. It is safe for concurrent use.
type Ledger struct {
	client  rest.Interface
	host    string
	cluster string
	log     *slog.Logger

	findings store[Finding, *Finding]
	fixes    store[Fix, *Fix]
	records  store[Record, *Record]

	// newest is the last Record that this process saw.
	newest atomic.Pointer[link]
}

// New returns the ledger whose Findings and Fixes are in the namespace. Each
// Record that it appends is also logged. It makes no request yet.
func New(config *rest.Config, namespace, cluster string, log *slog.Logger) (*Ledger, error) {
	config = rest.CopyConfig(config)
	// Its requests go one at a time, except clicks, which must not queue.
	config.QPS, config.RateLimiter = -1, nil
	client, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	l := &Ledger{client: client, host: config.Host, cluster: cluster, log: log}
	l.findings = store[Finding, *Finding]{l, "Finding", "findings", namespace}
	l.fixes = store[Fix, *Fix]{l, "Fix", "fixes", namespace}
	l.records = store[Record, *Record]{l, "Record", "records", ""}
	return l, nil
}

// Namespace returns where the Findings and Fixes are.
func (l *Ledger) Namespace() string { return l.findings.namespace }
