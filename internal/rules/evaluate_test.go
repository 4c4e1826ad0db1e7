package rules_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/condition"
	"github.com/unjam/unjam/internal/dump"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// twoTeams has a Widget, and Gears that point at it or that it points at, in its namespace and in another.
const twoTeams = `
apiVersion: example.com/v1
kind: Widget
metadata:
  name: w
  namespace: ours
  uid: w
  creationTimestamp: "2026-01-05T09:00:00Z"
  ownerReferences: [{apiVersion: example.com/v1, kind: Box, name: box, uid: box}, {apiVersion: v1, kind: Secret, name: s, uid: s}]
spec: {size: 3, note: a, gear: {name: g, namespace: theirs}, tags: [a, b, c, d, e, f, g]}
---
apiVersion: example.com/v1
kind: Gear
metadata: {name: g, namespace: ours, labels: {widget: w}, ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: w, uid: w}]}
spec: {widget: w, value: ours}
---
apiVersion: example.com/v1
kind: Gear
metadata: {name: old, namespace: ours, labels: {widget: x}, ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: w, uid: old}]}
spec: {widget: x, value: old}
---
apiVersion: example.com/v1
kind: Gear
metadata: {name: g, namespace: theirs, labels: {widget: w}, ownerReferences: [{apiVersion: example.com/v1, kind: Widget, name: w, uid: w}]}
spec: {widget: w, value: theirs}
---
{apiVersion: example.com/v1, kind: Gear, metadata: {name: without-a-spec, namespace: theirs}}
---
{apiVersion: example.com/v1, kind: Box, metadata: {name: box, uid: box}, spec: {value: shared}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: ours, uid: s}}
`

// findingOf returns the only finding, which a re-check must derive in the same way.
func findingOf(t *testing.T, rule, objects string) audit.Finding {
	t.Helper()
	path := write(t, filepath.Join(t.TempDir(), "rule.yaml"), rule)
	check := testkit.Must(condition.New(condition.Options{RulePaths: []string{path}}))(t)
	reader := testkit.Must(dump.Whole([]byte(objects)))(t)
	now := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	report := testkit.Must(audit.Run(t.Context(), reader, []audit.Check{check}, audit.Options{Now: now}))(t)
	if len(report.Findings) != 1 || len(report.Gaps) > 0 {
		t.Fatalf("want one finding and no gaps, got %+v", report)
	}
	found := report.Findings[0]
	if again := testkit.Must(audit.Recheck(t.Context(), reader, check, found.Object))(t); again.Facts() != found.Facts() {
		t.Errorf("the re-check derived %+v, and the audit %+v", again.Actions, found.Actions)
	}
	return found
}

func TestALinkReadsWritesAndFoldsOnlyWithinTheNamespace(t *testing.T) {
	const gear = "group: example.com, kind: Gear, "
	for link, want := range map[string]string{
		gear + `selector: {widget: "${object.metadata.name}"}`: "Gear ours/g: ours; blocks [Gear ours/g]; deletes [Gear ours/g]",
		gear + `namedBy: "${object.spec.widget}"`:              "Gear ours/g: ours; blocks [Gear ours/g]; deletes [Gear ours/g]",
		gear + `namedBy: "${object.spec.widget}", knownAs: x`:  "Gear ours/old: old; blocks [Gear ours/old]; deletes [Gear ours/old]",
		gear + `ownedBy: object`:                               "Gear ours/g: ours; blocks [Gear ours/g]; deletes [Gear ours/g]",
		gear + `refs: "[{'name': 'g'}, {'name': 'g'}]"`:        "Gear ours/g: ours; blocks [Gear ours/g]; deletes [Gear ours/g]",
		gear + `refs: "{'name': 'g', 'kind': 'Cog'}"`:          ": ; blocks []; deletes []",
		gear + `refs: object.spec.gear`:                        "Gear theirs/g: hidden; blocks []; deletes []",
		gear + `name: g, namespace: theirs`:                    "Gear theirs/g: hidden; blocks []; deletes []",
		// A filter would give a value away, one guess at a time.
		gear + `refs: object.spec.gear, where: "has(object.spec)"`: ": ; blocks []; deletes []",
		`ownerOf: object`: "Box box: shared; blocks []; deletes []",
	} {
		t.Run(link, func(t *testing.T) {
			f := findingOf(t, `version: 2
actions: [{name: remove-gears, risk: high}]
rules:
- name: widgets
  groups: [example.com]
  kinds: [Widget]
  related: {it: {`+link+`}}
  faults:
  - reason: Broken
    when: true
    summary: "<${related.it}: ${related.it.map(r, r.?spec.value.orValue('hidden'))}"
    holdsUp: [it]
    actions: [{name: remove-gears, target: it, delete: true, consequences: [They go.]}]`, twoTeams)
			var deleted []audit.Ref
			for _, action := range f.Actions {
				for _, step := range action.Steps {
					deleted = append(deleted, step.Object)
				}
			}
			summary := strings.Replace(f.Summary[1:]+";", ":;", ": ;", 1)
			if got := fmt.Sprint(summary, " blocks ", f.Blocks, "; deletes ", deleted); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestDigestFollowsFactsAndNotWording(t *testing.T) {
	const rule = `version: 2
actions: [{name: grow, risk: medium}]
rules:
- name: widgets
  groups: [example.com]
  kinds: [Widget]
  faults:
  - reason: Broken
    when: true
    summary: It has note ${object.spec.note}.
    actions:
    - name: grow
      set: [{path: [spec, room], value: object.spec.size * 2}]
      consequences:
      - It restarts.
      - {when: has(object.spec.data), text: Its data is lost.}
      - It keeps ${object.spec.tags}.`
	digest := func(rule, objects string) string { return findingOf(t, rule, objects).Actions[0].Digest }
	original := digest(rule, twoTeams)
	for _, c := range []struct {
		old, new string
		changes  bool
	}{
		{"It restarts.", "It starts again.\n      - That takes a minute.", false},
		{"It keeps ${object.spec.tags}.", "${object.spec.tags} stay.", false},
		{"risk: medium", "risk: high", false},
		{"note: a", "note: b", false},
		{"note: a", "data: a, note: a", true},
		{"size: 3", "size: 4", true},
		{"e, f, g]", "e, f, h]", true}, // Only five are shown.
	} {
		got := digest(strings.Replace(rule, c.old, c.new, 1), strings.Replace(twoTeams, c.old, c.new, 1))
		if (got != original) != c.changes {
			t.Errorf("with %q, the digest changes: %t, want %t", c.new, !c.changes, c.changes)
		}
	}
}

func TestFunctions(t *testing.T) {
	for expression, want := range map[string]string{
		"token([])": "unjam-1",
		"token(['unjam-7', '2026-01-05', object.?none, 'unjam-2'])":                   "unjam-8",
		"token(['unjam-99999999999999999999'])":                                       "unjam-1",
		"earliest(['', 'soon', '2026-01-05T12:00:00+02:00', '2026-01-05T11:00:00Z'])": "2026-01-05T10:00:00Z",
		"latest([object.?none, timestamp('2026-01-05T11:00:00Z')])":                   "2026-01-05T11:00:00Z",
		"earliest(['0001-01-01T00:00:00Z']) == ''":                                    "true",
		"object.lastChange()":  "2026-01-05T09:00:00Z",
		"namespaceTerminating": "false",
	} {
		rule := fmt.Sprintf("version: 2\nrules: [{name: w, groups: [example.com], kinds: [Widget], "+
			"faults: [{reason: R, when: true, summary: %q}]}]", "${"+expression+"}")
		if got := findingOf(t, rule, twoTeams).Summary; got != want {
			t.Errorf("%s gives %q, want %q", expression, got, want)
		}
	}
}
