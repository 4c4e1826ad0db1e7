package helm_test

import (
	"encoding/json"
	"testing"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/helm"
	"github.com/unjam/unjam/internal/lab"
	"github.com/unjam/unjam/internal/lab/incident"
	"github.com/unjam/unjam/internal/lab/labtest"
)

func TestLostPortIsRepairedInPlace(t *testing.T) {
	l, namespace := labtest.Lab(t, lab.Helm3, lab.Kubectl), labtest.Namespace(t)
	check := labtest.Must(helm.New(helm.Options{}))(t)
	labtest.Check(t, incident.UntouchedRelease(t.Context(), l, namespace))
	port := labtest.Must(incident.Port(t.Context(), l, namespace))(t)
	report := labtest.Audit(t, []audit.Check{check})
	out, _ := json.MarshalIndent(report, "", " ")
	t.Log(string(out))
	if len(report.Findings) != 1 {
		t.Fatal(report)
	}
	labtest.Fix(t, check, report.Findings[0], port.Action)
	t.Log(labtest.Must(port.Prove(t.Context()))(t))
	if report = labtest.Audit(t, []audit.Check{check}); len(report.Findings)+len(report.Gaps) > 0 {
		t.Fatal(report)
	}
}
