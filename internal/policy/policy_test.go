package policy

import "testing"

func TestAllowsOnlyWhenEveryTargetIsGranted(t *testing.T) {
	granted := Policy{Approvers: []string{"U1"}, Grants: []Grant{
		{Actions: []string{"repair"}, Kinds: []string{"services"}},
		{Actions: []string{"repair", "revert"}, Kinds: []string{"deployments.apps", "clusterroles.rbac.authorization.k8s.io"}, Namespaces: []string{"edge"}},
	}}
	service, deployment := Target{Kind: "services", Namespace: "edge"}, Target{Kind: "deployments.apps", Namespace: "edge"}
	for name, c := range map[string]struct {
		policy  Policy
		action  string
		targets []Target
		want    bool
	}{
		"two grants together":          {granted, "repair", []Target{service, deployment}, true},
		"one target lacks the action":  {granted, "revert", []Target{service, deployment}, false},
		"another namespace":            {granted, "repair", []Target{{Kind: "deployments.apps", Namespace: "shop"}}, false},
		"namespaces grant no cluster":  {granted, "repair", []Target{{Kind: "clusterroles.rbac.authorization.k8s.io", Namespace: ""}}, false},
		"no grants set":                {Policy{Approvers: []string{"U1"}}, "revert", []Target{service}, true},
		"an empty list grants nothing": {Policy{Approvers: []string{"U1"}, Grants: []Grant{}}, "repair", []Target{service}, false},
		"no actions":                   {Policy{Approvers: []string{"U1"}, Actions: []string{}}, "repair", []Target{service}, false},
		"no approvers":                 {Policy{}, "repair", []Target{service}, false},
	} {
		if got := c.policy.Allows(c.action, c.targets); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestUnknownRiskNeedsTheHighQuorum(t *testing.T) {
	p := Policy{HighRiskApprovals: 3}
	if got := [...]int{p.Quorum("low"), p.Quorum("medium"), p.Quorum("high"), p.Quorum("")}; got != [...]int{1, 1, 3, 3} {
		t.Errorf("got %v", got)
	}
}
