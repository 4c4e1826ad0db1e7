package deploy

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

const asMember = "clusterName: core\nhub: {enabled: true, existingSecret: to-hub}\n"

func TestOnlyTheHubTakesClicksFromSlack(t *testing.T) {
	objects := render(t, asMember+"slack: {channel: C0OPS, mode: http}\ningress: {enabled: true, host: unjam.example.com}")
	got := map[string][]string{}
	for _, deployment := range all[appsv1.Deployment](t, objects, "Deployment") {
		for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
			got[deployment.Name] = append(got[deployment.Name], variable.Name)
		}
	}
	same(t, "variables", map[string][]string{
		"unjam-hub":   {"UNJAM_SLACK_BOT_TOKEN", "UNJAM_SLACK_SIGNING_SECRET"},
		"unjam-serve": {"UNJAM_HUB_KUBECONFIG", "UNJAM_SLACK_BOT_TOKEN"},
	}, got)
	same(t, "the Ingress's Service", "unjam-hub",
		all[networkingv1.Ingress](t, objects, "Ingress")[0].Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name)
	for right := range bound(t, objects)[namespace+"/unjam-hub"] {
		if right.Kind != "clicks.unjam.io" && right.Kind != "members.unjam.io" {
			t.Errorf("the hub may %+v", right)
		}
	}
}

func TestValuesThatCannotMakeAHubOrAMember(t *testing.T) {
	const member = withSlack + "hub: {existingSecret: to-hub}\n"
	for values, want := range map[string]string{
		"hub: {enabled: true}":             "needs slack.channel",
		withSlack + "hub: {enabled: true}": "serve would take the hub's clicks",
		member:                             "needs clusterName",
		member + "clusterName: Prod EU":    "needs clusterName",
		member + "clusterName: eu\nserve: {enabled: false}":  "nothing would fetch",
		member + "clusterName: eu\ningress: {enabled: true}": "needs no ingress",
	} {
		if output, err := template(t, values); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: want an error about %q, got %v\n%.400s", values, want, err, output)
		}
	}
}
