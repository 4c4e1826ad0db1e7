//go:build charts

package helm_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/helm"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

var chartList = flag.String("charts", "", "a file with one chart on each line: its folder, then any flags for helm install")

// Charts bring cluster-wide objects, so each Helm gets a control plane of its own.
func TestUntouchedChartsAreQuiet(t *testing.T) {
	list := testkit.Must(os.ReadFile(*chartList))(t)
	for name, tool := range map[string]testenv.Tool{"helm3": testenv.Helm3, "helm4": testenv.Helm4} {
		t.Run(name, func(t *testing.T) {
			l := testkit.Must(testenv.Start(t.Context()))(t)
			t.Cleanup(func() { testkit.Check(t, l.Stop()) })
			installed := 0
			for line := range strings.Lines(string(list)) {
				words := strings.Fields(line)
				release := filepath.Base(words[0])
				// No pod runs here, so a hook would never finish.
				if _, err := l.Run(t.Context(), tool, append([]string{"install", release, "-n", release, "--create-namespace", "--no-hooks"}, words...)...); err != nil {
					t.Error(err)
					continue
				}
				installed++
			}
			lister := testkit.Must(l.User(t.Context(), "lister", "", testenv.ListEverything))(t)
			checks := []audit.Check{testkit.Must(helm.New(helm.Options{}))(t)}
			started := time.Now()
			report := testkit.Must(audit.Run(t.Context(), testkit.Must(audit.Connect(lister.Config))(t), checks, audit.Options{}))(t)
			t.Logf("%d charts: %d findings, %d gaps, %d set aside, in %s", installed, len(report.Findings), len(report.Gaps), len(report.SetAside), time.Since(started))
			for _, aside := range report.SetAside {
				t.Logf("set aside: %+v", aside)
			}
			for _, finding := range report.Findings {
				if t.Logf("%+v", finding); finding.Severity != audit.Info {
					t.Fail()
				}
			}
			for _, gap := range report.Gaps {
				t.Errorf("gap: %+v", gap)
			}
		})
	}
}
