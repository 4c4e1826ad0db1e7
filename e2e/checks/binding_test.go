package checks

import (
	"strings"
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/condition"
	"github.com/unjam/unjam/internal/testenv/incident"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func builtInRules(t *testing.T) audit.Check {
	t.Helper()
	return testkit.Must(condition.New(condition.Options{Age: 30 * time.Minute}))(t)
}

func TestBindingThatCannotBeUnboundIsAbandonedAlone(t *testing.T) {
	t.Parallel()
	l, ctx, namespace, check := testkit.ControlPlane(t), t.Context(), testkit.Namespace(t), builtInRules(t)
	stuck := testkit.Must(incident.Binding(ctx, l, namespace))(t)
	testkit.Check(t, incident.HealthyBinding(ctx, l, namespace))

	finding := only(t, check, namespace)

	if finding.Object != stuck.Object || finding.Reason != "UnbindNeedsAsync" {
		t.Errorf("found %s on %s", finding.Reason, finding.Object)
	}
	instance := "ServiceInstance " + namespace + "/reports-bucket"
	if len(finding.Blocks) != 1 || finding.Blocks[0].String() != instance {
		t.Errorf("it blocks %v, want %s", finding.Blocks, instance)
	}
	if age := time.Since(finding.Since); age < 17*time.Hour {
		t.Errorf("its age is %s, want that of the condition and not of the deletion", age)
	}
	if !strings.Contains(finding.Advice[0], "AsyncBindingOperations") {
		t.Errorf("the first advice is %q, want the feature gate", finding.Advice[0])
	}
	abandon := finding.Actions[0]
	if len(finding.Actions) != 1 || abandon.Risk != audit.High || abandon.ExternalID == "" ||
		!strings.HasPrefix(abandon.Consequences[0], instance+" will be deprovisioned") {
		t.Errorf("the actions are %+v, want a high-risk abandon that names the instance first", finding.Actions)
	}
	if _, err := stuck.Prove(ctx); err == nil {
		t.Error("the incident counts as fixed before the fix")
	}

	testkit.Fix(t, check, finding, stuck.Action)

	testkit.Must(stuck.Prove(ctx))(t)
	if after := testkit.Audit(t, []audit.Check{check}, namespace); len(after.Findings)+after.UnderThreshold > 0 {
		t.Errorf("after the fix there is still %+v", after)
	}
}
