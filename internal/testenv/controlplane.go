// Package testenv runs a real Kubernetes control plane on loopback, for the tests
// and the demo. No container ever runs, but StartCluster adds nodes on which pods appear to.
package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"github.com/unjam/unjam/internal/apiserver"
)

// AdminName is the user that the control plane's own kubeconfig acts as.
const AdminName = "lab-admin"

// ControlPlane is a running control plane. Its own Identity is the administrator's.
type ControlPlane struct {
	Identity
	// Dir is scratch space that is removed at Stop.
	Dir    string
	Client dynamic.Interface

	rest       rest.Interface
	serverArgs []string
	server     *Process

	mu        sync.Mutex
	processes []*Process
	// builtIn maps one of Kubernetes' own kinds to its servedKind. Unlike a custom kind, it cannot go or change.
	builtIn sync.Map
	// nodes counts those that AddNode made.
	nodes atomic.Int32
}

// Start runs etcd and an API server that also gets these flags, and returns once they are ready.
func Start(ctx context.Context, serverFlags ...string) (*ControlPlane, error) {
	if err := Need(Etcd, APIServer); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "unjam-lab-")
	if err != nil {
		return nil, err
	}
	l := &ControlPlane{Dir: dir, serverArgs: slices.Clone(serverFlags)}
	if err := l.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start the control plane: %w", err), l.Stop())
	}
	return l, nil
}

func (l *ControlPlane) start(ctx context.Context) error {
	etcd, err1 := FreeAddress()
	peer, err2 := FreeAddress()
	address, err3 := FreeAddress()
	certificate, key, err4 := loopbackCertificate()
	signingKey, err5 := keyutil.MakeEllipticPrivateKeyPEM()
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"tls.crt": certificate, "tls.key": key, "signing.key": signingKey,
		"tokens.csv": fmt.Appendf(nil, "%s,%s,%s,system:masters\n", token, AdminName, AdminName),
	} {
		if err := os.WriteFile(l.path(name), content, 0o600); err != nil {
			return err
		}
	}
	l.Config = &rest.Config{Host: "https://" + address, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}}
	if err := l.connect(token); err != nil {
		return err
	}

	if _, err := l.Spawn(l.daemon(ctx, Etcd, "--data-dir="+l.path("etcd"), "--quota-backend-bytes=8589934592",
		"--listen-client-urls=http://"+etcd, "--advertise-client-urls=http://"+etcd, "--listen-peer-urls=http://"+peer,
		"--heartbeat-interval=100", "--election-timeout=500")); err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(address)
	l.serverArgs = append(l.serverArgs,
		"--etcd-servers=http://"+etcd, "--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--tls-cert-file="+l.path("tls.crt"), "--tls-private-key-file="+l.path("tls.key"),
		"--token-auth-file="+l.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://"+address, "--service-account-key-file="+l.path("signing.key"),
		"--service-account-signing-key-file="+l.path("signing.key"),
		// Cluster IPs are loopback too, so a webhook or APIService dials nothing else.
		"--service-cluster-ip-range=127.96.0.0/16", "--endpoint-reconciler-type=none",
		"--disable-admission-plugins=ServiceAccount", "--allow-privileged=true",
		// Streamed lists need a newer etcd. With this one, KWOK's watches fail.
		"--feature-gates=WatchList=false",
	)
	return l.StartAPIServer(ctx)
}

func (l *ControlPlane) connect(token string) (err error) {
	if l.Identity, err = l.identity(AdminName, token); err != nil {
		return err
	}
	if l.rest, err = apiserver.NewClient(l.Config); err != nil {
		return err
	}
	l.Client = dynamic.New(l.rest)
	return nil
}

// StartAPIServer starts the API server, after KillAPIServer, with all it had stored.
func (l *ControlPlane) StartAPIServer(ctx context.Context) (err error) {
	if l.server, err = l.Spawn(l.daemon(ctx, APIServer, l.serverArgs...)); err != nil {
		return err
	}
	return l.server.Until(ctx, func(ctx context.Context) error {
		return errors.Join(l.rest.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(),
			l.rest.Get().AbsPath("/api/v1/namespaces/default").MaxRetries(0).Do(ctx).Error())
	})
}

// KillAPIServer ends the API server without warning.
func (l *ControlPlane) KillAPIServer() { l.server.Kill() }

// StartControllers runs the named controllers of kube-controller-manager, such
// as "namespace" or "garbagecollector". They begin work within a few seconds.
func (l *ControlPlane) StartControllers(ctx context.Context, names ...string) (*Process, error) {
	return l.startComponent(ctx, ControllerManager, "--controllers="+strings.Join(names, ","))
}

// startComponent runs kube-controller-manager or kube-scheduler, listening nowhere.
func (l *ControlPlane) startComponent(ctx context.Context, tool Tool, args ...string) (*Process, error) {
	if err := Need(tool); err != nil {
		return nil, err
	}
	return l.Spawn(l.daemon(ctx, tool, append(args, "--kubeconfig="+l.Kubeconfig,
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000")...))
}

// Stop kills every process that the control plane started and removes its files.
func (l *ControlPlane) Stop() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, process := range slices.Backward(l.processes) {
		process.Kill()
	}
	return os.RemoveAll(l.Dir)
}

func (l *ControlPlane) path(name string) string { return filepath.Join(l.Dir, name) }
