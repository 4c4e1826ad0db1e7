package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

const parentChart = `
apiVersion: v2
name: platform
version: 1.0.0
dependencies: [{name: unjam, version: "*", repository: %q, condition: unjam.enabled}]
`

func TestAsASubchartItRendersTheSame(t *testing.T) {
	for _, helm := range []testenv.Tool{testenv.Helm3, testenv.Helm4} {
		parent := t.TempDir()
		chart := fmt.Appendf(nil, parentChart, "file://"+testkit.Must(filepath.Abs("chart"))(t))
		testkit.Check(t, os.WriteFile(filepath.Join(parent, "Chart.yaml"), chart, 0o600))
		if output, err := run(t, helm, "", "dependency", "update", "--skip-refresh", parent); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		for _, values := range []string{everyValue(t), withSlack + blankValues} {
			nested := "global: {imageRegistry: example.com}\nunjam:\n  enabled: true\n  " + strings.ReplaceAll(values, "\n", "\n  ")
			same(t, string(helm), renderOf(t, helm, "chart", values), renderOf(t, helm, parent, nested))
		}
		off := testkit.Must(templateOf(t, helm, parent, "unjam: {enabled: false}", "--include-crds"))(t)
		same(t, "what is left when it is off", "", strings.TrimSpace(off))
		if output, err := templateOf(t, helm, parent, "unjam: {aprovers: [U0ANN]}"); err == nil || !strings.Contains(output, "aprovers") {
			t.Errorf("%s let a typo pass: %v\n%.400s", helm, err, output)
		}
	}
}
