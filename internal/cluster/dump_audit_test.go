package cluster_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/condition"
	"github.com/unjam/unjam/audit/deletion"
	"github.com/unjam/unjam/audit/helm"
	"github.com/unjam/unjam/audit/lease"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/dump"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/incident"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func everyCheck(t *testing.T) []audit.Check {
	const age = 30 * time.Minute
	return []audit.Check{
		lease.New(lease.Options{LockAge: age, LeaseAge: age}),
		testkit.Must(condition.New(condition.Options{Age: age}))(t),
		deletion.New(deletion.Options{Age: age}),
		testkit.Must(helm.New(helm.Options{PendingAge: age, DriftAge: age}))(t),
	}
}

func auditDump(t *testing.T, now time.Time, stdin string, paths ...string) audit.Report {
	t.Helper()
	reader, _, err := dump.Load(paths, strings.NewReader(stdin))
	testkit.Check(t, err)
	return testkit.Must(audit.Run(t.Context(), reader, everyCheck(t), audit.Options{Now: now}))(t)
}

func reasons(findings []audit.Finding) []string {
	var found []string
	for _, finding := range findings {
		found = append(found, finding.Reason)
	}
	slices.Sort(found)
	return found
}

func TestExampleDumpShowsTheSameFindingsAtAnyLaterDate(t *testing.T) {
	example := filepath.Join(testenv.Root(), "examples", "stuck-cluster.yaml")
	today, later := auditDump(t, time.Now(), "", example), auditDump(t, time.Now().AddDate(20, 0, 0), "", example)
	if got, want := reasons(today.Findings), []string{"DeleteFailing", "TerraformLockHeld", "UnbindNeedsAsync"}; !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
	if diff := cmp.Diff(today.Findings, later.Findings); diff != "" {
		t.Errorf("the findings change with time:\n%s", diff)
	}
}

// otherTrouble is found by what the lab lacks: a Node, a Service, a controller.
const otherTrouble = `
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: worker-1, namespace: kube-node-lease}
spec: {holderIdentity: worker-1, leaseDurationSeconds: 40, renewTime: "2025-01-01T00:00:00.000000Z"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: held, finalizers: [acme.test/cleanup]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.acme.test}
spec:
  group: acme.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
- name: widgets.acme.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: default, name: gone}}
  rules: [{apiGroups: [acme.test], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.acme.test}
spec:
  group: metrics.acme.test
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: default, name: gone}
`

func pendingRelease(t *testing.T, namespace string) string {
	var record bytes.Buffer
	packer := gzip.NewWriter(&record)
	fmt.Fprintf(packer, `{"name": "cache", "namespace": %q, "version": 1,
		"info": {"status": "pending-install", "last_deployed": "2025-01-01T00:00:00Z"}}`, namespace)
	testkit.Check(t, packer.Close())
	return `
apiVersion: v1
kind: Secret
type: helm.sh/release.v1
metadata: {name: sh.helm.release.v1.cache.v1, labels: {owner: helm, name: cache, status: pending-install, version: "1"}}
stringData: {release: ` + base64.StdEncoding.EncodeToString(record.Bytes()) + "}"
}

func stageTrouble(t *testing.T, l *testenv.ControlPlane) {
	ctx, namespace := t.Context(), testkit.Namespace(t)
	testkit.Must(incident.Lock(ctx, l, testkit.Namespace(t)))(t)
	testkit.Must(incident.Binding(ctx, l, testkit.Namespace(t)))(t)
	testkit.Must(incident.Port(ctx, l, testkit.Namespace(t)))(t)
	testkit.Check(t, l.Apply(ctx, namespace, otherTrouble+"---"+pendingRelease(t, namespace)))
	testkit.Check(t, l.Delete(ctx, audit.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: "held"}))

	src := testkit.Must(cluster.Open(ctx, testkit.Reader(t), nil))(t)
	query := cluster.Query{Kind: schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}, Name: "v1.metrics.acme.test"}
	type apiService struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	testkit.Eventually(t, func(ctx context.Context) error {
		found, err := cluster.All[apiService](ctx, src, query)
		if err == nil && !meta.IsStatusConditionFalse(found[0].Status.Conditions, "Available") {
			return errors.New("the APIService is not yet known to be unavailable")
		}
		return err
	})
}

// dumpEverything runs the command that docs/dumps.md gives.
func dumpEverything(t *testing.T, l *testenv.ControlPlane, format string) string {
	// It lists the other kinds, and then fails because of the dead APIService.
	kinds, _ := l.Command(t.Context(), testenv.Kubectl.Path(), "api-resources", "--verbs=list", "-o", "name").Output()
	get := l.Command(t.Context(), testenv.Kubectl.Path(), "get", strings.Join(strings.Fields(string(kinds)), ","),
		"--all-namespaces", "--show-managed-fields", "-o", format)
	return string(testkit.Must(get.Output())(t))
}

func TestFullDumpGivesTheFindingsOfTheLiveAudit(t *testing.T) {
	l := testkit.ControlPlane(t, testenv.Kubectl, testenv.Tofu, testenv.Helm3)
	stageTrouble(t, l)
	now := time.Now().Add(time.Hour)
	live := testkit.Must(audit.Run(t.Context(), testkit.Reader(t), everyCheck(t), audit.Options{Now: now}))(t)
	want := slices.DeleteFunc(slices.Clone(live.Findings), func(f audit.Finding) bool { return f.Reason == "HelmDrift" })
	for _, check := range live.Scope.Checks {
		if !slices.ContainsFunc(want, func(f audit.Finding) bool { return f.Check == check }) || len(want) == len(live.Findings) {
			t.Fatalf("the live audit found %v, want drift and something else from every check", reasons(live.Findings))
		}
	}

	asYAML, asJSON := dumpEverything(t, l, "yaml"), dumpEverything(t, l, "json")
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, dump := range map[string]string{
		"YAML": asYAML, "JSON": asJSON,
		"YAML with CRLF and a byte order mark": "\ufeff" + crlf(asYAML),
		"JSON from PowerShell":                 testkit.Must(utf16.String(crlf(asJSON)))(t),
		"YAML read item by item":               "#" + strings.Repeat(" ", 1<<20) + "\n" + asYAML,
	} {
		t.Run(name, func(t *testing.T) {
			got := auditDump(t, now, dump, "-")
			if diff := cmp.Diff(want, got.Findings); diff != "" {
				t.Errorf("the findings differ (-live +dump):\n%s", diff)
			}
			if len(got.Gaps) != 2 || got.Gaps[0].Group != "metrics.acme.test" || !strings.Contains(got.Gaps[1].Why, "live cluster") {
				t.Errorf("the gaps are %+v, want the dead API and drift", got.Gaps)
			}
		})
	}
}

func TestTheOutputOfClusterInfoDumpIsADump(t *testing.T) {
	l, ctx, namespace := testkit.ControlPlane(t, testenv.Kubectl), t.Context(), testkit.Namespace(t)
	const pod = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: {containers: [{name: main, image: none}]}\n"
	testkit.Check(t, l.Apply(ctx, namespace, fmt.Sprintf(pod, "a")+fmt.Sprintf(pod, "b")))
	for _, format := range []string{"json", "yaml"} {
		// Pods that are on no node have empty logs, which no kubelet is asked for.
		command := l.Command(ctx, testenv.Kubectl.Path(), "cluster-info", "dump", "--namespaces", namespace+",kube-public", "-o", format)
		saved := testkit.Must(command.Output())(t)

		reader, _, err := dump.Load([]string{"-"}, bytes.NewReader(saved))

		testkit.Check(t, err)
		src := testkit.Must(cluster.Open(ctx, reader, nil))(t)
		pods := testkit.Must(cluster.All[cluster.Metadata](ctx, src, cluster.Query{Kind: schema.GroupKind{Kind: "Pod"}}))(t)
		if len(pods) != 2 || !bytes.Contains(saved, []byte("==== START logs")) {
			t.Errorf("read %d pods from:\n%s", len(pods), saved)
		}
	}
}
