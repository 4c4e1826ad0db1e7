package lease

import (
	"fmt"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/policy"
)

type found = cluster.Found[cluster.Metadata]

func at(clock string) time.Time {
	moment, err := time.Parse(time.RFC3339, "2026-01-05T"+clock+":00Z")
	if err != nil {
		panic(err)
	}
	return moment
}

func parse[T any](t *testing.T, document string) *T {
	t.Helper()
	into := new(T)
	if err := yaml.Unmarshal([]byte(document), into); err != nil {
		t.Fatal(err)
	}
	return into
}

func written(field, clock string) []metav1.ManagedFieldsEntry {
	if clock == "" {
		return nil
	}
	return []metav1.ManagedFieldsEntry{
		{Manager: "kubectl-label", Time: &metav1.Time{Time: at("11:59")}, FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{}}`)},
		{Manager: "client", Time: &metav1.Time{Time: at(clock)}, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:` + field + `":{}}}`)},
	}
}

func info(operation, who, created string) string {
	return fmt.Sprintf(`{"ID":"id-1","Operation":%q,"Who":%q,"Created":%q}`, operation, who, created)
}

func lockOf(t *testing.T, annotation, serverClock string) lock {
	t.Helper()
	lease := parse[coordinationv1.Lease](t, `{metadata: {name: lock-tfstate-default-x, namespace: infra, creationTimestamp: "2026-01-05T01:00:00Z"}, spec: {holderIdentity: id-1}}`)
	if annotation != "" {
		lease.Annotations = map[string]string{lockInfoKey: annotation}
	}
	lease.ManagedFields = written("holderIdentity", serverClock)
	held, ok := heldLock(lease)
	if !ok {
		t.Fatal("the lock is not seen as held")
	}
	return held
}

func TestLockAge(t *testing.T) {
	created := func(when string) string { return info("OperationTypeApply", "a@b", when) }
	for name, c := range map[string]struct{ annotation, server, want string }{
		"clocks agree":                {created("2026-01-05T09:00:00.123Z"), "09:01", "09:00"},
		"client in another time zone": {created("2026-01-05T11:00:00+02:00"), "09:00", "09:00"},
		"client behind":               {created("2026-01-05T03:00:00Z"), "09:00", "09:00"},
		"client ahead":                {created("2031-01-05T09:00:00Z"), "09:00", "09:00"},
		"bad time":                    {created("yesterday"), "09:00", "09:00"},
		"garbled annotation":          {`{"ID":`, "09:00", "09:00"},
		"no annotation":               {"", "09:00", "09:00"},
		"annotation of another lock":  {`{"ID":"id-0","Created":"2026-01-05T08:59:00Z"}`, "09:00", "09:00"},
		"no managedFields":            {created("2026-01-05T09:00:00Z"), "", "09:00"},
		"nothing but the Lease":       {"", "", "01:00"},
	} {
		t.Run(name, func(t *testing.T) {
			got := lockOf(t, c.annotation, c.server).judge(related{})
			if !got.Since.Truncate(time.Second).Equal(at(c.want)) || got.Instance != "id-1" {
				t.Errorf("lock %q is held since %s, want id-1 since %s", got.Instance, got.Since, c.want)
			}
		})
	}
}

func TestLockHolderAndRisk(t *testing.T) {
	const (
		old       = `{state: {running: {startedAt: "2026-01-05T08:59:00Z"}}}`
		fresh     = `{state: {running: {startedAt: "2026-01-05T09:01:00Z"}}}`
		alive     = `{status: {phase: Running, containerStatuses: [` + old + `]}}`
		restarted = `{status: {phase: Running, startTime: "2026-01-05T08:00:00Z", containerStatuses: [` + fresh + `]}}`
		finished  = `{status: {phase: Failed}}`
	)
	for name, c := range map[string]struct {
		pods           []string
		unread, noData bool
		says           string
		apply, plan    audit.Risk
	}{
		"running":               {pods: []string{alive}, says: "may be alive", apply: audit.High, plan: audit.High},
		"in an init container":  {pods: []string{`{status: {phase: Pending, initContainerStatuses: [` + old + `]}}`}, says: "may be alive", apply: audit.High, plan: audit.High},
		"one container is old":  {pods: []string{`{status: {containerStatuses: [` + fresh + `,` + old + `]}}`}, says: "may be alive", apply: audit.High, plan: audit.High},
		"one namesake runs":     {pods: []string{finished, alive}, says: "may be alive", apply: audit.High, plan: audit.High},
		"finished":              {pods: []string{finished}, says: "has finished", apply: audit.Medium, plan: audit.Low},
		"finished, state gone":  {pods: []string{finished}, noData: true, says: "has finished", apply: audit.Medium, plan: audit.Medium},
		"container restarted":   {pods: []string{restarted}, says: "has restarted", apply: audit.Medium, plan: audit.Low},
		"crash loop":            {pods: []string{`{status: {phase: Running, containerStatuses: [{state: {waiting: {}}}]}}`}, says: "has restarted", apply: audit.Medium, plan: audit.Low},
		"replaced by namesake":  {pods: []string{`{metadata: {creationTimestamp: "2026-01-05T10:00:00Z"}}`}, says: "has restarted", apply: audit.Medium, plan: audit.Low},
		"a laptop":              {says: "laptop", apply: audit.Medium, plan: audit.Medium},
		"pods cannot be listed": {unread: true, says: "not every pod", apply: audit.High, plan: audit.Medium},
	} {
		for operation, want := range map[string]audit.Risk{"OperationTypeApply": c.apply, "OperationTypePlan": c.plan} {
			t.Run(name+"/"+operation, func(t *testing.T) {
				held := lockOf(t, info(operation, `CORP\ci@runner-0`, "2026-01-05T09:00:00Z"), "09:00")
				around := related{pods: map[string][]pod{}, podsUnread: c.unread, states: found{held.state(): {}}}
				if c.noData {
					around.states[held.state()] = nil
				}
				for _, document := range c.pods {
					around.pods["runner-0"] = append(around.pods["runner-0"], *parse[pod](t, document))
				}
				got := held.judge(around)
				if got.Actions[0].Risk != want || !strings.Contains(strings.Join(got.Evidence, " "), c.says) {
					t.Errorf("risk %s with evidence %q, want %s and %q", got.Actions[0].Risk, got.Evidence, want, c.says)
				}
			})
		}
	}
}

func TestUnknownStateIsNotCalledMissing(t *testing.T) {
	got := lockOf(t, "", "09:00").judge(related{})
	if strings.Contains(got.Summary, "missing") || !strings.Contains(got.Actions[0].Consequences[0], "could not be checked") {
		t.Errorf("got %q and %q", got.Summary, got.Actions[0].Consequences)
	}
}

func TestWhichLeasesHaveLapsed(t *testing.T) {
	const timing = `leaseDurationSeconds: 60, renewTime: "2026-01-05T09:00:00.000000Z"`
	for name, c := range map[string]struct{ metadata, spec, server, want string }{
		"expired":                   {spec: "holderIdentity: a, " + timing, server: "09:00", want: "09:01"},
		"acquired, never renewed":   {spec: `holderIdentity: a, leaseDurationSeconds: 60, acquireTime: "2026-01-05T08:00:00.000000Z"`, want: "08:01"},
		"restored from a backup":    {metadata: `creationTimestamp: "2026-01-05T12:00:00Z"`, spec: "holderIdentity: a, " + timing, server: "12:00", want: "09:01"},
		"being renewed":             {spec: `holderIdentity: a, leaseDurationSeconds: 60, renewTime: "2026-01-05T11:59:30.000000Z"`},
		"renewed by a slow clock":   {spec: "holderIdentity: a, " + timing, server: "12:00"},
		"released to an empty name": {spec: `holderIdentity: "", ` + timing},
		"released":                  {spec: timing},
		"no duration":               {spec: `holderIdentity: a, renewTime: "2026-01-05T09:00:00.000000Z"`},
		"no time":                   {spec: "holderIdentity: a, leaseDurationSeconds: 60"},
		"being deleted":             {metadata: `deletionTimestamp: "2026-01-05T10:00:00Z"`, spec: "holderIdentity: a, " + timing},
	} {
		t.Run(name, func(t *testing.T) {
			lease := parse[coordinationv1.Lease](t, "{metadata: {"+c.metadata+"}, spec: {"+c.spec+"}}")
			lease.ManagedFields = written("renewTime", c.server)
			got, lapsed := findExpired(lease, at("12:00"))
			if lapsed != (c.want != "") || lapsed && !got.expired.Equal(at(c.want)) {
				t.Errorf("lapsed is %t since %s, want %q", lapsed, got.expired, c.want)
			}
		})
	}
}

func requireKnownActions(t *testing.T, finding audit.Finding) {
	t.Helper()
	for _, action := range finding.Actions {
		if _, known := policy.Lookup(action.Name); !known {
			t.Errorf("the settings cannot name action %s", action.Name)
		}
	}
}

func TestUnlockIsAKnownAction(t *testing.T) {
	requireKnownActions(t, lockOf(t, "", "09:00").judge(related{}))
}

func TestLapseVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		metadata, pod string
		nodes         found
		partial       bool
		want          string
	}{
		"pod still runs":       {pod: `{status: {phase: Running, startTime: "2026-01-05T08:00:00Z"}}`, want: "warning LeaseNotRenewed 0"},
		"a later namesake":     {pod: `{status: {phase: Running, startTime: "2026-01-05T10:00:00Z"}}`, want: "info LeaseExpired 0"},
		"a namesake elsewhere": {pod: `{metadata: {namespace: away, name: op-0}, status: {phase: Running}}`, want: "info LeaseExpired 0"},
		"runs elsewhere":       {pod: `{metadata: {namespace: away, name: op-7d9f8-x2k4q}, status: {phase: Running}}`, want: "warning LeaseNotRenewed 0"},
		"pod pending":          {pod: `{status: {phase: Pending}}`, want: "info LeaseExpired 0"},
		"pod finished":         {pod: `{status: {phase: Succeeded}}`, want: "info LeaseExpired 1"},
		"pod gone":             {want: "info LeaseExpired 1"},
		"pods unknown":         {partial: true, want: "info LeaseExpired 0"},
		"installed by a chart": {metadata: "labels: {app.kubernetes.io/managed-by: Helm}", want: "info LeaseExpired 0"},
		"node gone":            {metadata: "namespace: kube-node-lease", nodes: found{{Name: "x"}: nil}, want: "info NodeLeaseOrphaned 1"},
		"node silent":          {metadata: "namespace: kube-node-lease", nodes: found{{Name: "x"}: {}}, want: "info LeaseExpired 0"},
		"nodes unknown":        {metadata: "namespace: kube-node-lease", want: "info LeaseExpired 0"},
	} {
		t.Run(name, func(t *testing.T) {
			lapsed, _ := findExpired(parse[coordinationv1.Lease](t, `{metadata: {name: x, `+c.metadata+`},
 spec: {holderIdentity: op-0_1234, leaseDurationSeconds: 15, renewTime: "2026-01-05T09:00:00.000000Z"}}`), at("12:00"))
			around := related{podsComplete: !c.partial, nodes: c.nodes}
			if c.pod != "" {
				around.pods = map[string][]pod{"op-0": {*parse[pod](t, c.pod)}}
			}
			finding := lapsed.judge(around)
			requireKnownActions(t, finding)
			if got := fmt.Sprint(finding.Severity, " ", finding.Reason, " ", len(finding.Actions)); got != c.want {
				t.Errorf("severity, reason and actions are %q, want %q", got, c.want)
			}
		})
	}
}
