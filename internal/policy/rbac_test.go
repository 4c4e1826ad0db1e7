package policy

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEveryActionHasVerbs(t *testing.T) {
	for _, action := range ActionNames {
		if len(verbs[action]) == 0 {
			t.Errorf("%s has no verbs", action)
		}
	}
}

func TestAnActionNeedsRightsOnlyWhereItHasAButton(t *testing.T) {
	ann := []string{"U0ANN"}
	grants := []Grant{
		{Actions: []string{"repair"}, Kinds: []string{"services"}, Namespaces: []string{"edge"}},
		{Actions: []string{"revert"}, Kinds: []string{"secrets"}},
	}
	for name, test := range map[string]struct {
		policy Policy
		want   []Right
	}{
		"no approvers":    {Policy{Grants: grants}, nil},
		"action is off":   {Policy{Approvers: ann, Actions: []string{"revert"}, Grants: grants}, nil},
		"nothing granted": {Policy{Approvers: ann, Grants: []Grant{}}, nil},
		"granted":         {Policy{Approvers: ann, Grants: grants}, []Right{{"create", "services", "edge"}, {"patch", "services", "edge"}}},
		"no limit":        {Policy{Approvers: ann}, []Right{{"create", AnyKind, ""}, {"patch", AnyKind, ""}}},
	} {
		if diff := cmp.Diff(test.want, Action(test.policy, "repair")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
