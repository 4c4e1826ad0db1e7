package describe

import (
	"testing"

	"github.com/unjam/unjam/audit"
)

func TestCause(t *testing.T) {
	const failing, hint = "Condition Synced is False (Error): denied (403): no role", "Probably caused by Node a."
	for want, evidence := range map[string][]string{
		"denied (403): no role":       {hint, failing},
		"Order shop/a.b says: no DNS": {failing, "Order shop/a.b says: no DNS"},
		hint:                          {hint, "Condition Ready is False (Error)."},
		"":                            {"Condition Ready is True (UpToDate): the API says: fine", "It ended. It says: why"},
	} {
		if got := Cause(audit.Finding{Evidence: evidence}); got != want {
			t.Errorf("%q gives %q, want %q", evidence, got, want)
		}
	}
}
