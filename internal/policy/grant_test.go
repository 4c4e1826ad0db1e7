package policy

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/unjam/unjam/audit"
)

func parseGrant(t *testing.T, text string) (grant Grant) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &grant); err != nil {
		t.Fatal(err)
	}
	return grant
}

func TestAGrantCoversOnlyItsVerbsAndSubresources(t *testing.T) {
	for _, c := range []struct {
		grant, action string
		verb          audit.Verb
		subresource   string
		want          bool
	}{
		{"actions: [retry], kinds: [deployments.apps]", "retry", audit.Patch, "", true},
		{"actions: [retry], kinds: [deployments.apps]", "retry", audit.Patch, "scale", false},
		{"actions: [retry], kinds: [deployments.apps/scale]", "retry", audit.Patch, "scale", true},
		{"actions: [retry], kinds: [deployments.apps/scale]", "retry", audit.Patch, "status", false},
		{"actions: [retry], kinds: [deployments.apps/scale]", "retry", audit.Patch, "", false},
		{"actions: [retry], kinds: [deployments.apps]", "retry", audit.Delete, "", false},
		{"actions: [retry, kick], kinds: [deployments.apps], verbs: [delete]", "retry", audit.Delete, "", false},
		{"actions: [retry, kick], kinds: [deployments.apps], verbs: [delete]", "kick", audit.Delete, "", true},
		{"actions: [retry, kick], kinds: [deployments.apps], verbs: [delete]", "kick", audit.Patch, "", false},
		{"actions: [kick], kinds: [deployments.apps]", "kick", audit.Delete, "", true},
	} {
		p := Policy{Approvers: []string{"U1"}, Grants: []Grant{parseGrant(t, c.grant)}}
		action := audit.Action{Name: c.action, Steps: []audit.Step{{
			Verb: c.verb, Resource: "deployments", Subresource: c.subresource,
			Object: audit.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"},
		}}}
		if got := p.Allows(c.action, Targets(action)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAMalformedGrantIsRefusedWithItsCause(t *testing.T) {
	for grant, want := range map[string]string{
		"actions: [retry]": "needs actions and kinds",
		"actions: [retry], kinds: [deployments/scale.apps]": "such as deployments.apps or deployments.apps/scale",
		"actions: [retry], kinds: ['pods/*']":               "is not a kind's plural",
		"actions: [retry], kinds: [pods/]":                  "is not a kind's plural",
		"actions: [retry], kinds: [pods], verbs: [delete]":  "remove verbs",
		"actions: [kick], kinds: [pods], verbs: [get]":      "none of create, patch and delete",
		"actions: [all], kinds: [pods]":                     "cannot name an action",
	} {
		if err := parseGrant(t, grant).Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", grant, err, want)
		}
	}
}
