package checks

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// webhookOn points at the control plane's Service NS/guard-webhook.
func webhookOn(rule, selector string) string {
	return `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NS}
webhooks:
- name: guard.acme.test
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 1
  clientConfig: {service: {namespace: NS, name: guard-webhook}}
  rules: [` + rule + `]
  namespaceSelector: {` + selector + `}`
}

const guardService = "apiVersion: v1\nkind: Service\nmetadata: {name: guard-webhook}\nspec: {ports: [{port: 443}]}"

func (s fixture) webhook() audit.Ref {
	return audit.Ref{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration", Name: s.namespace}
}

// awaitWrites waits until the API server has taken up a change to its webhooks.
func (s fixture) awaitWrites(work bool) {
	s.Helper()
	testkit.Eventually(s, func(ctx context.Context) error {
		if err := s.cp.Apply(ctx, s.namespace, configMap("probe", "annotations: {probe: x"+rand.Text()+"}")); (err == nil) != work {
			return errors.Join(errors.New("the webhook's change is not in force yet"), err)
		}
		return nil
	})
}

func webhookAndVictims(s fixture) {
	s.apply(heldMap, configMap("plain", ""))
	stuck := s.core("ConfigMap", "stuck")
	s.delete(stuck)
	s.apply(webhookOn(`{operations: ["*"], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}`, "matchLabels: {kubernetes.io/metadata.name: NS}"))
	s.awaitWrites(false)
	s.delete(s.itself())
	s.awaitText(s.itself(), "failed calling webhook")

	finding := s.only(s.webhook(), stuck, s.itself())

	s.is(finding, audit.Critical, "WebhookDown", "delete-leftover high")
	testkit.Fix(s, atOnce, finding, "delete-leftover")
	s.awaitGone(s.core("ConfigMap", "plain"))
	testkit.Fix(s, atOnce, s.only(stuck, s.itself()), "remove-finalizer")
	s.awaitGone(s.itself())
}

func TestCatchAllWebhookIsReportedWithoutAVictim(t *testing.T) {
	s := newFixture(t)
	deployment := audit.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: s.namespace, Name: "guard-controller"}
	s.apply(guardService, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: guard-controller}
spec:
  selector: {matchLabels: {a: b}}
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: none}]}}`,
		webhookOn(`{operations: [CREATE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], scope: Namespaced}`,
			"matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}]"))

	down := s.anywhere(s.webhook())
	s.is(down, audit.Critical, "WebhookDown")
	s.says(down.Evidence, "no ready endpoint")
	s.says(down.Advice, "kubectl delete validatingwebhookconfigurations.admissionregistration.k8s.io/"+s.namespace)

	s.delete(s.core("Service", "guard-webhook"))
	s.is(s.anywhere(s.webhook()), audit.Critical, "WebhookDown")

	s.delete(deployment)
	leftover := s.anywhere(s.webhook())
	s.is(leftover, audit.Critical, "WebhookDown", "delete-leftover medium")
	testkit.Fix(s, atOnce, leftover, "delete-leftover")
	s.awaitWrites(true)
}

func TestDeadAPIServiceIsAGapAndTheRootOfEveryNamespace(t *testing.T) {
	s, other := newFixture(t), newFixture(t)
	api := audit.Ref{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService", Name: "v1.metrics.acme.test"}
	s.apply(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.acme.test}
spec: {group: metrics.acme.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100, service: {namespace: NS, name: metrics}}`)
	s.awaitText(api, "ServiceNotFound")
	s.is(s.anywhere(api), audit.Warning, "APIServiceUnavailable", "delete-leftover medium")
	s.delete(s.itself(), other.itself())
	s.awaitText(s.itself(), "DiscoveryFailed")

	finding := s.anywhere(api, s.itself(), other.itself())

	s.is(finding, audit.Critical, "APIServiceUnavailable", "delete-leftover high")
	if scoped := s.only(api, s.itself()); scoped.Actions[0].Digest != finding.Actions[0].Digest {
		t.Error("an audit of one namespace derives another action")
	}
	gaps := testkit.Audit(t, []audit.Check{atOnce}).Gaps
	if !slices.ContainsFunc(gaps, func(gap audit.Gap) bool { return gap.Group == "metrics.acme.test" }) {
		t.Errorf("the dead API is not among the gaps %+v", gaps)
	}
	testkit.Fix(s, atOnce, finding, "delete-leftover")
	s.awaitGone(s.itself(), other.itself())
}

func TestDeadConversionWebhook(t *testing.T) {
	s := newFixture(t)
	testkit.ControlPlane(t, testenv.Kubectl)
	const v2 = "  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}\n"
	crd := definitionRef("gadgets")
	s.apply(definitionOf("gadgets", "Gadget", v2), "apiVersion: acme.test/v1\nkind: Gadget\nmetadata: {name: g}")
	testkit.Check(t, s.cp.Merge(t.Context(), crd, `{"spec":{
		"versions":[{"name":"v1","served":true,"storage":false,"schema":{"openAPIV3Schema":{"type":"object"}}},
			{"name":"v2","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}],
		"conversion":{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"],
			"clientConfig":{"service":{"namespace":"`+s.namespace+`","name":"converter"}}}}}}`))
	s.delete(s.itself())
	s.awaitText(s.itself(), "conversion webhook")
	s.is(s.only(crd, s.itself()), audit.Critical, "ConversionWebhookDown")
	s.is(testkit.Must(audit.Recheck(t.Context(), testkit.Reader(t), atOnce, crd))(t), audit.Critical, "ConversionWebhookDown")
	s.delete(crd)
	s.awaitText(crd, "could not list instances")

	finding := s.anywhere(crd, s.itself())

	s.is(finding, audit.Warning, "ConversionWebhookDown")
	_, command, _ := strings.Cut(finding.Advice[1], ": kubectl ")
	testkit.Must(s.cp.Run(t.Context(), testenv.Kubectl, strings.Fields(strings.ReplaceAll(command, "'", ""))...))(t)
	s.awaitGone(crd, s.itself())
}
