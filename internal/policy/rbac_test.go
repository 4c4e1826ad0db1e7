package policy

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnActionNeedsRightsOnlyWhereItHasAButton(t *testing.T) {
	repair, _ := Lookup("repair")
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
		"granted":         {Policy{Approvers: ann, Grants: grants}, on("services", "edge", "create", "patch")},
		"no limit":        {Policy{Approvers: ann}, on(AnyKind, "", "create", "patch")},
	} {
		if diff := cmp.Diff(test.want, ActionRights(test.policy, repair)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
