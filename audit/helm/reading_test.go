package helm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/helm"
	"github.com/unjam/unjam/internal/dump"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// auditThrough calls before ahead of each request, which may change it.
func (s *site) auditThrough(config *rest.Config, before func(*http.Request)) audit.Report {
	return testkit.Must(audit.Run(s.Context(), s.readerThrough(config, before), []audit.Check{s.check},
		audit.Options{Namespaces: []string{s.namespace}}))(s)
}

func (s *site) readerThrough(config *rest.Config, before func(*http.Request)) audit.Reader {
	config = rest.CopyConfig(config)
	config.DisableCompression = true
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			before(r)
			return next.RoundTrip(r)
		})
	})
	return testkit.Must(audit.Connect(config))(s)
}

func (s *site) installAs(name string) {
	testkit.Must(s.cluster.Run(s.Context(), s.tool, "install", name, s.chart, "-n", s.namespace,
		"--disable-openapi-validation"))(s)
}

func gapsOf(report audit.Report) (all []string) {
	for _, gap := range report.Gaps {
		if gap.Check == "helm" {
			all = append(all, fmt.Sprintf("%s/%s: %s", gap.Kind, gap.Name, gap.Why))
		}
	}
	return all
}

var namedByRelease = strings.ReplaceAll(configMap+service, "{name: app}", "{name: {{ .Release.Name }}}")

func TestCorruptionIsAGapForThatReleaseAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(namedByRelease)
	s.installAs("broken")
	s.kubectl(`patch secret sh.helm.release.v1.broken.v1 -p {"stringData":{"release":"tangerine!"}}`)
	s.rewriteRecord(func(release map[string]any) {
		release["manifest"] = "a: [tangerine\n" + release["manifest"].(string)
	})
	s.kubectl("delete service app")
	report := s.audit()
	s.wantSame("gaps", []string{
		"Release/app: document 1 of the manifest is not a Kubernetes object in valid YAML",
		"Release/broken: the record of revision 1 cannot be read: it is not base64",
	}, gapsOf(report))
	s.wantSame("changes", []string{"missing Service"}, changesOf(report.Findings[0]))
}

func TestWhatMayNotBeListedIsAGap(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(secret + service)
	s.kubectl("delete secret,service app")
	auditWith := func(resource string) audit.Report {
		rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: []string{"list"}}
		user := testkit.Must(s.cluster.User(t.Context(), s.namespace+resource, s.namespace, rule))(t)
		return s.auditThrough(user.Config, func(*http.Request) {})
	}
	report := auditWith("secrets")
	s.wantSame("gaps", []string{"Release/: records in ConfigMaps: permission to list was denied",
		"Service/: permission to list was denied"}, gapsOf(report))
	finding := report.Findings[0]
	s.wantSame("changes", []string{"missing Secret"}, changesOf(finding))
	if report = auditWith("configmaps"); len(report.Findings) > 0 || report.WouldShow(finding) {
		t.Errorf("unread records count as healthy: %+v", report)
	}
}

func TestAnObjectThatCannotBeReadHidesNoMissingOne(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(service + named("odd", service))
	s.kubectl("delete service app")
	config := rest.CopyConfig(s.cluster.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(r)
			if err != nil || !strings.HasSuffix(r.URL.Path, "/services") {
				return response, err
			}
			body, err := io.ReadAll(response.Body)
			err = errors.Join(err, response.Body.Close())
			response.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(body), `"port":53`, `"port":1e999`)))
			return response, err
		})
	})
	report := s.auditThrough(config, func(*http.Request) {})
	if len(report.Gaps) != 1 || report.Gaps[0].Name != "odd" || len(report.Findings) != 1 {
		t.Fatalf("got %+v", report)
	}
	s.wantSame("changes", []string{"missing Service"}, changesOf(report.Findings[0]))
}

func TestReleasesPastTheMemoryOfANamespaceAreGaps(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(service)
	// Each comma counts as a value, so this passes the limit at little cost.
	s.rewriteRecord(func(release map[string]any) {
		release["manifest"] = object("v1", "ConfigMap", "a: &a '"+strings.Repeat(",", 100_000)+"'\nb: ["+
			strings.Repeat("*a, ", 25)+"]")
	})
	s.wantSame("gaps", []string{"Release/app: the releases of this namespace need more than 64 MiB of memory"},
		gapsOf(s.audit()))
}

func TestUnreadContextResolvesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(deployment)
	s.kubectl("scale deployment app --replicas=0")
	finding := s.finding("HelmDrift")
	report := s.auditThrough(s.cluster.Config, func(r *http.Request) {
		r.URL.Path = strings.Replace(r.URL.Path, "/horizontalpod", "/absent", 1)
	})
	if len(report.Findings) > 0 || report.WouldShow(finding) {
		t.Errorf("with autoscalers unread, the finding must neither show nor resolve: %+v", report)
	}
}

func TestPartialDumpIsOneGap(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(deployment + service)
	saved, _, err := dump.Load([]string{s.file(s.kubectl("get secrets,configmaps -o json"))}, nil)
	testkit.Check(t, err)
	report := testkit.Must(audit.Run(t.Context(), saved, []audit.Check{s.check}, audit.Options{}))(t)
	if gaps := gapsOf(report); len(slices.DeleteFunc(gaps,
		func(gap string) bool { return strings.HasPrefix(gap, "Release/") })) > 0 || len(gaps) == 0 {
		t.Errorf("want gaps on releases alone, got %q", gapsOf(report))
	}
}

func TestWithoutSchemasDriftIsOneGap(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(namedByRelease)
	s.installAs("drifted")
	s.kubectl("delete service,configmap drifted")
	s.rewriteRecord(func(release map[string]any) { release["info"].(map[string]any)["status"] = "failed" })
	report := s.auditThrough(s.cluster.Config, func(r *http.Request) {
		r.URL.Path = strings.Replace(r.URL.Path, "/openapi/", "/absent/", 1)
	})
	if gaps := gapsOf(report); len(gaps) != 1 || !strings.Contains(gaps[0], "drift was not checked") ||
		len(report.Findings) != 1 || report.Findings[0].Reason != "HelmFailed" {
		t.Errorf("got %+v", report)
	}
}

func TestUpgradeDuringTheAuditIsNotDrift(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(service)
	s.writeChart("1.0.0", "num: 1", configMap)
	upgrade := sync.OnceValue(func() error { return s.tryDeploy() })
	report := s.auditThrough(s.cluster.Config, func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/services") {
			_ = upgrade()
		}
	})
	testkit.Check(t, upgrade())
	if len(report.Findings)+len(report.Gaps) > 0 || len(report.SetAside) != 1 {
		t.Fatalf("got %+v", report)
	}
	if report.WouldShow(audit.Finding{Check: "helm", Object: report.SetAside[0].Object}) {
		t.Error("an earlier finding on the release would count as resolved")
	}
}

func TestARecordThatGoesDuringTheAuditResolvesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(service)
	s.kubectl("delete service app")
	finding := s.finding("HelmDrift")
	const record = "sh.helm.release.v1.app.v1"
	report := s.auditThrough(s.cluster.Config, func(r *http.Request) {
		if query := r.URL.Query(); strings.HasSuffix(query.Get("fieldSelector"), record) {
			if err := s.cluster.Delete(r.Context(), s.ref("v1", "Secret", record)); err != nil {
				t.Error(err)
			}
			// The server's cache may not have seen the deletion yet.
			query.Del("resourceVersion")
			query.Del("resourceVersionMatch")
			r.URL.RawQuery = query.Encode()
		}
	})
	if len(report.Findings) > 0 || report.WouldShow(finding) {
		t.Errorf("the finding must neither show nor resolve: %+v", report)
	}
}

func TestARecheckThatCannotSeeTheDriftGivesNoLesserVerdict(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(service)
	s.kubectl("delete service app")
	s.rewriteRecord(func(release map[string]any) {
		release["manifest"] = release["manifest"].(string) +
			"\n---\n{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: old}}"
	})
	finding := s.finding("HelmDrift")
	blind := s.readerThrough(s.cluster.Config, func(r *http.Request) {
		r.URL.Path = strings.Replace(r.URL.Path, "/services", "/absent", 1)
	})
	if got, err := audit.Recheck(t.Context(), blind, s.check, finding.Object); err == nil ||
		errors.Is(err, audit.ErrGone) {
		t.Errorf("with the Service unread, the re-check gave %q and %v", got.Reason, err)
	}
}

func TestAFullAuditNeedsOneCurrentListOfSecretsUnlessOneIsMissing(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	// It audits every namespace, and other tests delete Secrets.
	s.cluster = testkit.Own(t)
	testkit.Check(t, s.cluster.Namespace(t.Context(), s.namespace))
	s.deploy(secret)
	var current atomic.Int64
	reader := s.readerThrough(s.cluster.Config, func(r *http.Request) {
		if r.URL.Path == "/api/v1/secrets" && !r.URL.Query().Has("resourceVersion") {
			current.Add(1)
		}
	})
	changes := func() (all []string) {
		for _, finding := range testkit.Must(audit.Run(t.Context(), reader, []audit.Check{s.check},
			audit.Options{}))(t).Findings {
			if finding.Object.Namespace == s.namespace {
				all = changesOf(finding)
			}
		}
		return all
	}

	s.kubectl(`patch secret app -p {"stringData":{"more":"x"}}`)
	// Until the server's cache has caught up, it rightly takes more.
	testkit.Eventually(t, func(context.Context) error {
		current.Store(0)
		s.wantSame("changes", []string{"added Secret .data.more kubectl-patch"}, changes())
		if current.Load() != 1 {
			return fmt.Errorf("it took %d current lists", current.Load())
		}
		return nil
	})
	s.kubectl("delete secret app")
	s.wantSame("changes", []string{"missing Secret"}, changes())
}

func TestRequestsDoNotGrowWithReleases(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(namedByRelease)
	requestsWith := func(releases ...string) int64 {
		for _, name := range releases {
			s.installAs(name)
		}
		s.kubectl("delete service " + strings.Join(releases, " "))
		var requests atomic.Int64
		s.auditThrough(s.cluster.Config, func(*http.Request) { requests.Add(1) })
		return requests.Load()
	}
	if few, many := requestsWith("a", "b"), requestsWith("c", "d", "e"); few != many {
		t.Errorf("%d requests became %d", few, many)
	}
}

func TestSettings(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(configMap)
	s.kubectl(`patch configmap app -p {"data":{"mode":"x","more":"y"}}`)

	s.check = testkit.Must(helm.New(helm.Options{IgnorePaths: []string{"ConfigMap/app:.data.mode", "Secret:.data"}}))(t)
	s.wantSame("changes", []string{"added ConfigMap .data.more kubectl-patch"}, changesOf(s.finding("HelmDrift")))

	checks := []audit.Check{testkit.Must(helm.New(helm.Options{DriftAge: time.Hour}))(t)}
	for later, findings := range map[time.Duration]int{0: 0, time.Hour + time.Second: 1} {
		report := testkit.Must(audit.Run(t.Context(), s.reader(), checks,
			audit.Options{Namespaces: []string{s.namespace}, Now: time.Now().Add(later)}))(t)
		if len(report.Findings) != findings || report.UnderThreshold != 1-findings {
			t.Errorf("%s after the deploy: %+v", later, report)
		}
	}

	s.kubectl("annotate configmap app unjam.io/ignore-paths=.data[mode")
	if report := s.audit(); len(report.Findings) > 0 || len(report.Gaps) != 1 ||
		!strings.Contains(report.Gaps[0].Why, `".data[mode" is not a path`) {
		t.Errorf("a bad annotation should be a gap: %+v", report)
	}
	if _, err := helm.New(helm.Options{IgnorePaths: []string{".spec..x"}}); err == nil {
		t.Error("a bad setting was accepted")
	}
}

func TestFluxIgnoreRules(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	defineLooseCRD(t, "helm.toolkit.fluxcd.io", "v2", "HelmRelease")
	testkit.Check(t, s.cluster.Apply(t.Context(), s.namespace, `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec:
  driftDetection:
    ignore:
      - {paths: [/data/mode], target: {kind: Config.*}}
      - {paths: [/data/more], target: {kind: Secret}}
      - {paths: [""], target: {kind: Service}}
`))
	s.deploy(with(configMap, "{name: app}", "{name: app, labels: {helm.toolkit.fluxcd.io/name: shop}}") + service)
	s.kubectl(`patch configmap app -p {"data":{"mode":"x","more":"y"}}`)
	s.kubectl("delete service app")
	s.wantSame("changes", []string{"added ConfigMap .data.more kubectl-patch"}, changesOf(s.finding("HelmDrift")))
}
