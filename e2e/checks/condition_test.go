package checks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/condition"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/incident"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func define(t *testing.T, group, kind, scope, categories string) {
	t.Helper()
	defineIn(t, testkit.ControlPlane(t), group, kind, scope, categories)
}

func defineIn(t *testing.T, l *testenv.ControlPlane, group, kind, scope, categories string) {
	t.Helper()
	testkit.Check(t, l.Apply(t.Context(), "", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  scope: %[4]s
  names: {kind: %[2]s, plural: %[3]s, categories: [%[5]s]}
  versions:
  - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, group, kind, strings.ToLower(kind)+"s", scope, categories)))
}

func ruleFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// findingOn audits the whole control plane, with no threshold.
func findingOn(t *testing.T, object audit.Ref, rulePaths ...string) (audit.Check, audit.Finding) {
	t.Helper()
	check := testkit.Must(condition.New(condition.Options{RulePaths: rulePaths}))(t)
	findings := testkit.Audit(t, []audit.Check{check}).Findings
	i := slices.IndexFunc(findings, func(f audit.Finding) bool { return f.Object == object })
	if i < 0 {
		t.Fatalf("nothing was found on %s", object)
	}
	return check, findings[i]
}

func requireField(t *testing.T, object audit.Ref, want any, path ...string) {
	t.Helper()
	got, _, _ := unstructured.NestedFieldNoCopy(testkit.Must(testkit.ControlPlane(t).Get(t.Context(), object))(t).Object, path...)
	if !cmp.Equal(got, want) {
		t.Errorf("%v is %v, want %v", path, got, want)
	}
}

func TestOneFileFromTheManualCoversANewOperator(t *testing.T) {
	t.Parallel()
	l, ctx, namespace := testkit.ControlPlane(t), t.Context(), testkit.Namespace(t)
	manual := strings.Split(string(testkit.Must(os.ReadFile("../../docs/rules.md"))(t)), "```")
	rules, object := ruleFile(t, strings.TrimPrefix(manual[1], "yaml")), ""
	for _, block := range manual[2:] {
		if example, isYAML := strings.CutPrefix(block, "yaml"); isYAML && object == "" {
			object = example
		}
	}
	backup := audit.Ref{APIVersion: "backup.example.com/v1", Kind: "Backup", Namespace: namespace, Name: "nightly"}
	define(t, "backup.example.com", "Backup", "Namespaced", "")
	testkit.Check(t, l.Apply(ctx, namespace, strings.Replace(object, "namespace: shop", "finalizers: [backup.example.com/cleanup]", 1)))
	if report := testkit.Audit(t, []audit.Check{builtInRules(t)}, namespace); len(report.Findings) > 0 {
		t.Fatalf("without the file it found %+v", report.Findings)
	}

	check, failed := findingOn(t, backup, rules)
	testkit.Fix(t, check, failed, "retry")
	requireField(t, backup, int64(1), "spec", "attempt")

	testkit.Check(t, l.Delete(ctx, backup))
	check, deleting := findingOn(t, backup, rules)
	testkit.Fix(t, check, deleting, "remove-finalizer")
	if _, err := l.Get(ctx, backup); !apierrors.IsNotFound(err) {
		t.Errorf("after remove-finalizer, reading it gives %v", err)
	}
}

func TestActionsOnAClusterScopedManagedResourceFoundByCategory(t *testing.T) {
	t.Parallel()
	l, ctx := testkit.ControlPlane(t), t.Context()
	zone := audit.Ref{APIVersion: "dns.example.org/v1", Kind: "Zone", Name: "internal"}
	define(t, "dns.example.org", "Zone", "Cluster", "crossplane, managed")
	testkit.Check(t, l.Apply(ctx, "", `
apiVersion: dns.example.org/v1
kind: Zone
metadata: {name: internal, finalizers: [example.com/other, finalizer.managedresource.crossplane.io]}
spec: {forProvider: {}, managementPolicies: ["*"]}
status: {conditions: [{type: Synced, status: "False", reason: ReconcileError}]}`))
	testkit.Check(t, l.Delete(ctx, zone))

	for _, action := range []string{"retry", "retry", "keep-external", "remove-finalizer"} {
		check, finding := findingOn(t, zone)
		testkit.Fix(t, check, finding, action)
	}

	requireField(t, zone, "unjam-2", "metadata", "annotations", "crossplane.io/reconcile-requested-at")
	requireField(t, zone, []any{"Observe"}, "spec", "managementPolicies")
	requireField(t, zone, []any{"example.com/other"}, "metadata", "finalizers")
}

func TestUserOfOneNamespaceGetsTheSameActionAndHonestGaps(t *testing.T) {
	t.Parallel()
	l, ctx, namespace, checks := testkit.ControlPlane(t), t.Context(), testkit.Namespace(t), []audit.Check{builtInRules(t)}
	testkit.Must(incident.Binding(ctx, l, namespace))(t)
	tenant := testkit.Must(audit.Connect(testkit.Must(l.User(ctx, "binding-tenant", namespace, testenv.ListEverything))(t).Config))(t)

	report := testkit.Must(audit.Run(ctx, tenant, checks, audit.Options{Namespaces: []string{namespace}}))(t)

	if len(report.Findings) != 1 {
		t.Fatalf("want one finding, got %+v", report.Findings)
	}
	got, want := report.Findings[0], only(t, checks[0], namespace)
	if diff := cmp.Diff(want.Actions, got.Actions); diff != "" {
		t.Errorf("the actions differ (-everywhere +tenant):\n%s", diff)
	}
	denied := func(g audit.Gap) bool { return g.Kind == "Deployment" && g.Why == cluster.Denied }
	if !slices.ContainsFunc(report.Gaps, denied) || !strings.Contains(fmt.Sprint(got.Evidence), "is unknown") {
		t.Errorf("want the controller's state unknown, and a gap; got %q and %+v", got.Evidence, report.Gaps)
	}
}
