package notify

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
)

func TestWhichFindingsGetAMessage(t *testing.T) {
	// Each letter is a finding in the namespace of that name: a capital is critical, and older ones come first.
	for name, c := range map[string]struct {
		findings string
		audits   []string
	}{
		"one namespace cannot fill the slots":      {"AAAAAAAAAAAAB", []string{"ABAAAAAAAA", "AAA", ""}},
		"nor keep out another's warnings":          {"AAAAAAAAAAAAbb", []string{"AAAAAbbAAA", "AAAA"}},
		"the worst come first":                     {"AAAbcdefghijk", []string{"AAAbcdefgh", ""}},
		"waiting warnings are posted on request":   {"aaaaaaaaaaaa", []string{"aaaaaaaaaa", ""}},
		"waiting critical findings come by itself": {"ABCDEFGHIJKLm", []string{"ABCDEFGHIJ", "KL", ""}},
	} {
		var waiting []view
		reported, letters := sets.New[string](), map[string]rune{}
		for i, letter := range c.findings {
			found := audit.Finding{ID: fmt.Sprint(i), Severity: audit.Critical, Object: audit.Ref{Namespace: strings.ToLower(string(letter))}}
			if found.Object.Namespace == string(letter) {
				found.Severity = audit.Warning
			}
			waiting = append(waiting, view{Occurrence: v1.Occurrence{Report: found}})
			letters[postKey(waiting[i].Occurrence)] = letter
			reported.Insert(found.ID)
		}
		var channel v1.Channel
		for round, want := range c.audits {
			planPosts(&channel, waiting, reported)
			got := ""
			for _, key := range channel.Due {
				got += string(letters[key])
			}
			waiting = slices.DeleteFunc(waiting, func(v view) bool { return slices.Contains(channel.Due, postKey(v.Occurrence)) })
			if channel.Due = nil; got != want || len(channel.Backlog) != len(waiting) {
				t.Errorf("%s: audit %d posts %q and keeps %d of %d, want %q", name, round+1, got, len(channel.Backlog), len(waiting), want)
			}
		}
	}
}
