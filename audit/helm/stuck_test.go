package helm_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/helm"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// killHelm runs Helm until the cluster shows that it is waiting, then kills it.
func (s *site) killHelm(waiting func(context.Context) error, env []string, args ...string) {
	s.Helper()
	cmd := s.lab.Command(s.Context(), s.tool.Path(), args...)
	cmd.Env = append(cmd.Env, env...)
	process := testkit.Must(s.lab.Spawn(cmd))(s)
	testkit.Check(s, process.Until(s.Context(), waiting))
	process.Kill()
}

func (s *site) holds(object audit.Ref, phrase string) func(context.Context) error {
	client := testkit.Must(s.lab.Resource(s.Context(), object))(s)
	return func(ctx context.Context) error {
		live, err := client.Get(ctx, object.Name, metav1.GetOptions{})
		if err == nil && !strings.Contains(fmt.Sprint(live.Object), phrase) {
			return fmt.Errorf("%s does not hold %q", object, phrase)
		}
		return err
	}
}

func (s *site) recordRef(revision int) audit.Ref {
	return s.ref("v1", "Secret", fmt.Sprintf("sh.helm.release.v1.app.v%d", revision))
}

// record decodes a revision without the code under test.
func (s *site) record(revision int) (release map[string]any) {
	secrets := s.lab.Client.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(s.namespace)
	data := testkit.Must(secrets.Get(s.Context(), s.recordRef(revision).Name, metav1.GetOptions{}))(s).Object["data"].(map[string]any)["release"].(string)
	packed := base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
	testkit.Check(s, json.NewDecoder(testkit.Must(gzip.NewReader(packed))(s)).Decode(&release))
	return release
}

func (s *site) rewriteRecord(edit func(release map[string]any)) {
	release := s.record(1)
	edit(release)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	testkit.Check(s, json.NewEncoder(writer).Encode(release))
	testkit.Check(s, writer.Close())
	patch := fmt.Sprintf(`{"stringData":{"release":%q}}`, base64.StdEncoding.EncodeToString(packed.Bytes()))
	testkit.Check(s, s.lab.Merge(s.Context(), s.recordRef(1), patch))
}

func TestKilledUpgradeIsFreed(t *testing.T) {
	eachHelm(t, func(s *site) {
		s.deploy(deployment)
		s.killHelm(s.holds(s.ref("apps/v1", "Deployment", "app"), "app:2"), nil, s.deployArgs("--set=num=2", "--wait")...)
		// Helm reads the status from the payload, so this popular cure does nothing.
		s.kubectl("label secret sh.helm.release.v1.app.v2 status=deployed --overwrite")
		if err := s.tryDeploy(); err == nil || !strings.Contains(err.Error(), "another operation") {
			s.Fatalf("the release is not stuck: %v", err)
		}
		patient := testkit.Must(helm.New(helm.Options{PendingAge: time.Hour}))(s)
		if report := s.auditWith(patient); len(report.Findings) > 0 || report.UnderThreshold != 1 {
			s.Errorf("a fresh upgrade should be under its threshold: %+v", report)
		}

		finding := s.finding("HelmPending")
		s.wantSame("changes against the older revision", nil, changesOf(finding))
		s.wantSaid(finding, "helm rollback app 1 -n "+s.namespace)
		want := s.record(2)
		s.fix(finding, "mark-failed")
		want["info"].(map[string]any)["status"] = "failed"
		if diff := cmp.Diff(want, s.record(2)); diff != "" {
			s.Errorf("more than the status changed:\n%s", diff)
		}

		finding = s.finding("HelmFailed")
		s.wantSaid(finding, "marked failed afterwards")
		s.wantSame("actions and changes", nil, append(actionsOf(finding), changesOf(finding)...))
		testkit.Check(s, s.tryDeploy("--set=num=3"))
		s.wantClean()
	})
}

func TestKilledInstallInConfigMapsIsFreed(t *testing.T) {
	eachHelm(t, func(s *site) {
		driver := []string{"HELM_DRIVER=configmap"}
		s.writeChart("1.0.0", "num: 1", deployment)
		s.killHelm(s.holds(s.ref("apps/v1", "Deployment", "app"), "app:1"), driver, s.deployArgs("--wait")...)
		finding := s.finding("HelmPending")
		s.wantSaid(finding, "pending-install")
		s.fix(finding, "mark-failed")

		again := s.lab.Command(s.Context(), s.tool.Path(), s.deployArgs()...)
		again.Env = append(again.Env, driver...)
		if out, err := again.CombinedOutput(); err != nil {
			s.Fatalf("%v: %s", err, out)
		}
		s.kubectl("delete deployment app")
		s.wantSame("changes", []string{"missing Deployment"}, changesOf(s.finding("HelmDrift")))
	})
}

func TestKilledRollbackAndUninstall(t *testing.T) {
	eachHelm(t, func(s *site) {
		s.deploy(deployment + annotated(job, "helm.sh/hook: pre-delete"))
		testkit.Check(s, s.tryDeploy("--set=num=2"))
		s.killHelm(s.holds(s.ref("apps/v1", "Deployment", "app"), "app:1"), nil, "rollback", "app", "1", "--wait", "-n", s.namespace)
		s.wantSaid(s.finding("HelmPending"), "pending-rollback")

		s.killHelm(s.holds(s.ref("batch/v1", "Job", "app"), ""), nil, "uninstall", "app", "-n", s.namespace)
		finding := s.finding("HelmUninstalling")
		s.wantSame("actions", nil, actionsOf(finding))
		testkit.Must(s.lab.Run(s.Context(), s.tool, "uninstall", "app", "-n", s.namespace, "--no-hooks", "--keep-history"))(s)
		s.wantClean()
	})
}

func TestFailureIsExplainedWithoutQuotingIt(t *testing.T) {
	eachHelm(t, func(s *site) {
		s.deploy(cronJob)
		if s.tryDeploy("--set=num="+canary) == nil || !strings.Contains(fmt.Sprint(s.record(2)["info"]), canary) {
			s.Fatal("the upgrade should fail and quote the value")
		}
		s.wantSaid(s.finding("HelmFailed"), "rejected an object as invalid")
	})
}

func TestPendingUnderFluxHasNoAction(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(with(configMap, "{name: app}", "{name: app, labels: {helm.toolkit.fluxcd.io/name: shop}}"))
	s.rewriteRecord(func(release map[string]any) { release["info"].(map[string]any)["status"] = "pending-install" })
	finding := s.finding("HelmPending")
	s.wantSame("actions", nil, actionsOf(finding))
	s.wantSaid(finding, "flux reconcile helmrelease shop")
}

func TestRemovedAPI(t *testing.T) {
	eachHelm(t, func(s *site) {
		s.deploy(cronJob + configMap)
		s.rewriteRecord(func(release map[string]any) {
			release["manifest"] = with(release["manifest"].(string), "batch/v1", "batch/v1beta1")
		})
		s.wantSaid(s.finding("HelmRemovedAPI"), "CronJob app is stored as batch/v1beta1. The cluster serves it as batch/v1.")
		if s.tryDeploy() == nil {
			s.Error("the upgrade succeeded after all")
		}
		s.kubectl("delete configmap app")
		s.wantSaid(s.finding("HelmDrift"), "no longer serves")
	})
}

func TestReusedValues(t *testing.T) {
	eachHelm(t, func(s *site) {
		const defaults = "num: 1\nsame: x\n"
		newer := configMap + "{{ if .Values.extra }}" + service + "{{ end }}"
		s.writeChart("1.0.0", defaults, configMap)
		testkit.Check(s, s.tryDeploy("--set=same=x"))
		// A new version with the same defaults looks most like reuse, and is none.
		s.writeChart("1.1.0", defaults, configMap)
		testkit.Check(s, s.tryDeploy("--set=same=x,num=2,password="+canary))
		s.wantClean()
		testkit.Check(s, s.tryDeploy("--reuse-values"))
		s.wantClean()

		s.writeChart("2.0.0", defaults+"extra: true", newer)
		testkit.Check(s, s.tryDeploy("--reuse-values"))
		testkit.Check(s, s.tryDeploy("--reuse-values", "--set=num=3"))
		finding := s.finding("HelmReusedValues")
		s.wantSaid(finding, "chart 2.0.0 runs with the defaults of 1.1.0")
		s.wantSaid(finding, "read extra, which nothing sets")
		s.wantSaid(finding, "helm upgrade app CHART --version 2.0.0 --reset-then-reuse-values")

		testkit.Check(s, s.tryDeploy("--reset-then-reuse-values"))
		s.kubectl("get service app")
		s.wantClean()
	})
}

func TestReusedValuesWithNoValueLeftAsItWas(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tool             testenv.Tool
		install, upgrade []string
		severity         audit.Severity
	}{
		"each upgrade sets the one value": {testenv.Helm3, []string{"--set=num=2"}, []string{"--set=num=3", "--set=num=4"}, audit.Warning},
		"no values":                       {testenv.Helm4, nil, []string{"--description=reused"}, audit.Info},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.tool)
			s.deploy(configMap, c.install...)
			s.writeChart("2.0.0", "num: 1\nextra: true", configMap+"{{ if .Values.extra }}"+service+"{{ end }}")
			for _, flag := range c.upgrade {
				testkit.Check(s, s.tryDeploy("--reuse-values", flag))
			}
			finding := s.finding("HelmReusedValues")
			s.wantSaid(finding, "read extra, which nothing sets")
			s.wantSame("severity", []string{string(c.severity)}, []string{string(finding.Severity)})
		})
	}
}
