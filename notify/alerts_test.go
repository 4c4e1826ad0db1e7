package notify

import (
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
)

func TestOnlyAnAuditBeginsAnAlert(t *testing.T) {
	for name, c := range map[string]struct{ reported, alerted, posted, fires bool }{
		"reported":              {reported: true, fires: true},
		"opened by a terminal":  {},
		"alerted, behind a gap": {alerted: true, fires: true},
		"posted, behind a gap":  {posted: true, fires: true},
	} {
		finding := &v1.Finding{Spec: v1.Occurrence{State: v1.Open, Report: audit.Finding{Severity: audit.Critical}}}
		if c.alerted {
			finding.Alerts = []v1.Alert{{}}
		}
		if c.posted {
			finding.Spec.Message.TS = "1.0"
		}
		if alert := alertOf(finding, c.reported, "prod", time.Now()); (alert.Labels != nil) != c.fires {
			t.Errorf("%s: the alert is %v", name, alert)
		}
	}
}
