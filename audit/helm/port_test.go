package helm_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/incident"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

var lostPorts = []string{
	"missing Service .spec.ports[port=443,protocol=UDP]",
	"missing Deployment POD.containers[name=proxy].ports[containerPort=8443,protocol=UDP]",
}

func TestLostPortIsRepairedInPlace(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	testkit.Check(t, incident.UntouchedRelease(t.Context(), s.cluster, s.namespace))
	port := testkit.Must(incident.Port(t.Context(), s.cluster, s.namespace))(t)
	if said, err := port.Prove(t.Context()); err == nil {
		t.Fatalf("proved before the fix: %s", said)
	}
	finding := s.finding("HelmDrift")
	s.wantSame("changes", lostPorts, changesOf(finding))
	s.wantSame("object", []string{port.Object.String()}, []string{finding.Object.String()})
	s.fix(finding, port.Action)
	testkit.Must(port.Prove(t.Context()))(t)
	s.wantClean()
}

func TestLostPortUnderTerraformLeavesThePlanClean(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Tofu)
	testkit.Check(t, testenv.Need(testenv.TofuPlugins))
	testkit.Check(t, os.WriteFile(filepath.Join(s.chart, "main.tf"), fmt.Appendf(nil, `
terraform {
  required_providers {
    helm = { source = "registry.terraform.io/hashicorp/helm" }
  }
}
variable "http3" { default = "true" }
resource "helm_release" "proxy" {
  name      = "proxy"
  namespace = %q
  chart     = %q
  wait      = false
  set       = [{ name = "http3.enabled", value = var.http3 }]
}
`, s.namespace, testkit.Must(incident.PortChart(s.cluster))(t)), 0o600))
	tofu := func(args ...string) {
		t.Helper()
		testkit.Must(s.cluster.Run(t.Context(), testenv.Tofu, append([]string{"-chdir=" + s.chart}, args...)...))(t)
	}
	tofu("init", "-plugin-dir="+testenv.TofuPlugins.Path())
	tofu("apply", "-auto-approve", "-var=http3=false")
	tofu("apply", "-auto-approve")

	finding := s.finding("HelmDrift")
	s.wantSame("changes", lostPorts, changesOf(finding))
	s.fix(finding, "repair")
	s.wantClean()
	tofu("plan", "-detailed-exitcode")
}
