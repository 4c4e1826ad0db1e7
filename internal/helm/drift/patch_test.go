package drift

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/unjam/unjam/internal/compressed"
)

var keyedSchema = &Schema{KeepsUnknown: true, Properties: map[string]*Schema{
	"env": {ListType: "map", ListKeys: []string{"name"}}, "targets": {ListType: "map", ListKeys: []string{"url"}},
}}

// editedPair compares two bodies, of which kubectl wrote these fields of the live one.
func editedPair(t *testing.T, want, live, fields string) (*Pair, []Difference) {
	t.Helper()
	object := func(body string) *unstructured.Unstructured {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("apiVersion: test.unjam.io/v1\nkind: Widget\n"+body), u); err != nil {
			t.Fatal(err)
		}
		return u
	}
	live += "\nmetadata: {managedFields: [{manager: kubectl-edit, operation: Update, fieldsV1: {" + fields + "}}]}"
	pair := Release{Credentials: CredentialsIn(compressed.Of([]byte(`{"token": "medlar"}`)))}.Pair(object(want), object(live))
	differences := pair.Compare(keyedSchema)
	if len(differences) == 0 {
		t.Fatalf("%s has no difference", live)
	}
	return pair, differences
}

func TestAnUndoHoldsOnlyWhatMayBeShown(t *testing.T) {
	target := func(url string, weight int) string {
		return fmt.Sprintf("targets: [{url: '%s', weight: %d}]", url, weight)
	}
	const added = `'f:env': {'k:{"name":"A"}': {'.': {}, 'f:name': {}, 'f:value': {}}}`
	for name, c := range map[string]struct{ want, live, fields, secret string }{
		"a plain key":            {target("web", 1), target("web", 2), "", ""},
		"a plain item":           {"env: []", "env: [{name: A, value: b}]", added, ""},
		"a password in a key":    {target("db://u:quince@h", 1), target("db://u:quince@h", 2), "", "quince"},
		"a known token in a key": {target("https://h/medlar", 1), target("https://h/medlar", 2), "", "medlar"},
		"a repeated item":        {"env: []", "env: [{name: A, value: Tr0ub4dor}, {name: A, value: b}]", added, "Tr0ub4dor"},
	} {
		pair, differences := editedPair(t, c.want, c.live, c.fields)
		_, undo := pair.Undo(differences)
		if (undo != nil) != (c.secret == "") || c.secret != "" && strings.Contains(differences[0].Path.String(), c.secret) {
			t.Errorf("%s: the undo of %s is %s", name, differences[0].Path, undo)
		}
	}
}

func TestTheNoteOfAFixConfirmsNoGuess(t *testing.T) {
	note := func(field, value string) string {
		pair, differences := editedPair(t, field+": a", field+": "+value, "'f:"+field+"': {}")
		return pair.Note(differences)
	}
	for _, field := range []string{"greeting", "password"} {
		if right, wrong := note(field, "hunter2"), note(field, "hunter3"); right != wrong || right == "" {
			t.Errorf("under %s the notes are %q and %q", field, right, wrong)
		}
	}
	if note("level", "debug") == note("level", "info") {
		t.Error("two plain values count as the same change")
	}
}

func TestAComparisonStopsAtItsLimits(t *testing.T) {
	nested := func(levels int) *Pair {
		pair, _ := editedPair(t, "a: 1", "a: "+strings.Repeat("[", levels)+strings.Repeat("]", levels), "")
		return pair
	}
	if nested(MaxNesting-1).TooDeep() || !nested(MaxNesting).TooDeep() {
		t.Errorf("the limit is not at %d levels", MaxNesting)
	}
	var many strings.Builder
	for i := range MaxDifferences + 100 {
		fmt.Fprintf(&many, "k%d: 1\n", i)
	}
	if _, differences := editedPair(t, many.String(), "a: 1", ""); len(differences) != MaxDifferences+1 {
		t.Errorf("it went on to %d differences", len(differences))
	}
}
