package incident

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
)

//go:embed portchart
var portChart embed.FS

const proxyRelease = "proxy"

// PortChart writes the chart of the Port incident into the control plane's folder and
// returns its path. The value http3.enabled adds the UDP ports.
func PortChart(l *testenv.ControlPlane) (string, error) {
	dir, err := os.MkdirTemp(l.Dir, "chart-")
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "portchart"), os.CopyFS(dir, portChart)
}

// Port has Helm 3 add a UDP port beside a TCP port of the same number. The
// upgrade succeeds, and neither the Service nor the Deployment gets the port.
func Port(ctx context.Context, l *testenv.ControlPlane, namespace string) (*Incident, error) {
	chart, err := installProxy(ctx, l, namespace, proxyRelease)
	if err != nil {
		return nil, err
	}
	if _, err := l.Run(ctx, testenv.Helm3, "upgrade", proxyRelease, chart, "-n", namespace, "--set=http3.enabled=true"); err != nil {
		return nil, err
	}
	before, err := readProxy(ctx, l, namespace)
	if err != nil {
		return nil, err
	}
	return &Incident{
		Story:  "A Helm 3 upgrade added port 443/UDP beside 443/TCP and succeeded, but the port never reached the cluster.",
		Object: audit.Ref{APIVersion: "helm.sh/v3", Kind: "Release", Namespace: namespace, Name: proxyRelease},
		Action: "repair",
		Prove: func(ctx context.Context) (string, error) {
			now, err := readProxy(ctx, l, namespace)
			want := proxyState{"443/TCP 443/UDP", "8443/TCP 8443/UDP", before.clusterIP, before.records}
			if err != nil {
				return "", err
			} else if now != want {
				return "", fmt.Errorf("the release is %+v, and should be %+v", now, want)
			}
			return fmt.Sprintf("The Service has %s and the Deployment %s. The cluster IP is still %s, and Helm has no new revision.",
				now.servicePorts, now.containerPorts, now.clusterIP), nil
		},
	}, nil
}

// UntouchedRelease installs a release that has both ports, as it should.
func UntouchedRelease(ctx context.Context, l *testenv.ControlPlane, namespace string) error {
	_, err := installProxy(ctx, l, namespace, "gateway", "--set=http3.enabled=true")
	return err
}

func installProxy(ctx context.Context, l *testenv.ControlPlane, namespace, name string, flags ...string) (chart string, err error) {
	if err := l.Namespace(ctx, namespace); err != nil {
		return "", err
	}
	if chart, err = PortChart(l); err != nil {
		return "", err
	}
	_, err = l.Run(ctx, testenv.Helm3, append([]string{"install", name, chart, "-n", namespace}, flags...)...)
	return chart, err
}

type proxyState struct {
	servicePorts, containerPorts, clusterIP, records string
}

func readProxy(ctx context.Context, l *testenv.ControlPlane, namespace string) (proxyState, error) {
	var failures []error
	get := func(jsonPath string, what ...string) string {
		out, err := l.Run(ctx, testenv.Kubectl, append([]string{"get", "-n", namespace, "-o", "jsonpath=" + jsonPath}, what...)...)
		failures = append(failures, err)
		return strings.TrimSpace(out)
	}
	var state proxyState
	state.clusterIP, state.servicePorts, _ = strings.Cut(get("{.spec.clusterIP} {range .spec.ports[*]}{.port}/{.protocol} {end}", "service", proxyRelease), " ")
	state.containerPorts = get("{range .spec.template.spec.containers[0].ports[*]}{.containerPort}/{.protocol} {end}", "deployment", proxyRelease)
	state.records = get("{.items[*].metadata.name}", "secrets", "-l", "owner=helm,name="+proxyRelease)
	return state, errors.Join(failures...)
}
