package state

import (
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
)

func TestASilenceHidesNothingOfAnotherNamespace(t *testing.T) {
	in := func(namespace string) audit.Ref {
		return audit.Ref{APIVersion: "v1", Kind: "Pod", Namespace: namespace}
	}
	holding := func(blocks ...audit.Ref) audit.Finding { return audit.Finding{Object: in("shop"), Blocks: blocks} }
	namespace := audit.Ref{APIVersion: "v1", Kind: "Namespace", Name: "shop"}
	drift := audit.Finding{Object: in("shop"), Changes: []audit.Change{{Object: in("bank")}}}
	var never time.Time
	soon, late := time.Unix(1e9, 0), time.Unix(2e9, 0)
	for name, test := range map[string]struct {
		found         audit.Finding
		cluster, want time.Time
	}{
		"its own":                  {holding(in("shop")), never, late},
		"its Namespace":            {audit.Finding{Object: namespace}, never, late},
		"another's":                {audit.Finding{Object: in("bank")}, never, never},
		"holds up another":         {holding(in("shop"), in("bank")), never, never},
		"holds up a Node":          {holding(in("")), never, never},
		"both are silenced":        {holding(in("web")), never, soon},
		"drift in another":         {drift, never, never},
		"the whole cluster":        {holding(in(""), in("bank")), soon, soon},
		"outlasts the cluster one": {holding(), soon, late},
		"a fix writes to another": {audit.Finding{
			Object: in("shop"), Actions: []audit.Action{{Steps: []audit.Step{{Object: in("bank")}}}},
		}, never, never},
	} {
		silences := Silences{
			until:    map[string]time.Time{"shop": late, "web": soon, "": test.cluster},
			reported: map[string]audit.Finding{"": test.found},
		}
		// The stored copy has lost its lists, as a long one is cut.
		o := v1.Occurrence{Report: audit.Finding{Object: test.found.Object}, SilencedUntil: v1.Now()}
		if silences.Place(&o); !o.SilencedUntil.Time.Equal(test.want) {
			t.Errorf("%s: silenced until %s, want %s", name, o.SilencedUntil, test.want)
		}
	}
	cut := v1.Occurrence{Report: holding(in("shop")), MoreBlocks: 1}
	if (Silences{until: map[string]time.Time{"shop": late}}).Place(&cut); !cut.SilencedUntil.IsZero() {
		t.Error("a stored finding whose list was cut is silenced by its namespace")
	}
}
