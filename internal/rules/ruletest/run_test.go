package ruletest_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unjam/unjam/internal/rules/ruletest"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// manual returns the files that docs/rules.md opens with, by name.
func manual(t *testing.T) map[string]string {
	blocks := strings.Split(string(testkit.Must(os.ReadFile("../../../docs/rules.md"))(t)), "```yaml\n")
	files := map[string]string{}
	for i, name := range []string{"backups.yaml", "backup.yaml", "backups-test.yaml"} {
		files[name], _, _ = strings.Cut(blocks[i+1], "```")
	}
	return files
}

// outcome returns the differences of the manual's tests after an edit, or what is broken.
func outcome(t *testing.T, old, edited string) (differences string, err error) {
	dir := t.TempDir()
	for name, content := range manual(t) {
		if name == "backups-test.yaml" || strings.HasPrefix(old, "condition.") {
			content = strings.Replace(content, old, edited, 1)
		}
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	file, err := ruletest.Read(filepath.Join(dir, "backups-test.yaml"))
	if err != nil {
		return "", err
	}
	check, err := file.Check(nil)
	if err != nil {
		return "", err
	}
	for _, test := range file.Tests {
		result, runErr := test.Run(t.Context(), check)
		differences, err = differences+strings.Join(result.Differences, "\n"), errors.Join(err, runErr)
	}
	return differences, err
}

func TestTheManualsTestsPassAsEditorsSaveThem(t *testing.T) {
	for _, start := range []string{"", "\ufeff", "# ours\r\n---\r\n"} {
		if differences, err := outcome(t, "", start); differences != "" || err != nil {
			t.Errorf("after %q: %s, %v", start, differences, err)
		}
	}
}

func TestADifferenceSaysWhatWasWantedAndWhatWasFound(t *testing.T) {
	const reason = "reason: BackupFailed"
	for _, c := range []struct{ old, new, want string }{
		{reason, "reason: BackupLost", "Backup shop/nightly: reason: want BackupLost, but got BackupFailed"},
		{"{retry: medium}", "{}", "actions: want [], but got [retry: medium]"},
		{"{retry: medium}", "{retry: low}", "actions: want [retry: low], but got [retry: medium]"},
		{reason, reason + "\n    severity: critical", "severity: want critical, but got warning"},
		{reason, reason + "\n    since: 2025-01-01T00:00:00Z", "since: want 2025-01-01T00:00:00Z, but got 2025-06-01T02:00:00Z"},
		{reason, reason + "\n    blocks: [Pod shop/a]", "blocks: want [Pod shop/a], but got []"},
		{reason, reason + "\n    neverSays: [access denied]", `says "access denied"`},
		{"says: [", "says: [all is well, ", `does not say "all is well"`},
		{"object: Backup shop/nightly", "object: Backup nightly", "the test has no such object"},
		{"object: Backup shop/nightly", "object: Backup nightly", "Backup shop/nightly: want no finding, but got BackupFailed"},
		{"now: 2025-06-01T09:00:00Z", "now: 2025-06-01T02:01:00Z", "too young"},
		{"suspend: true", "suspend: false", "want no finding"},
		{"  findings: []", "  findings: []\n  working: {Backup shop/nightly: true}", "want it working, but"},
		{"condition.status == 'False'", "object.spec.missing", "rule example-backup failed: no such key: missing"},
	} {
		if got, err := outcome(t, c.old, c.new); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("with %q: got %q and error %v, want %q", c.new, got, err, c.want)
		}
	}
}

func TestABrokenTestIsAnErrorThatNamesTheCause(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"  findings: []", "", `needs "findings"`},
		{"  findings: []", "  finding: []", `unknown field "tests[1].finding"`},
		{"  findings: []", "  findings: []\n---\ntests: []", "several YAML documents"},
		{"now: 2025-06-01T09:00:00Z", "", `needs "now"`},
		{"now: 2025-06-01T09:00:00Z", "now: today", `"today" is not a time`},
		{"tests:", "version: 2\nother:", "this is a rule file"},
		{"tests:", "tests: [", "line"},
		{"[backups.yaml]", "[missing.yaml]", "missing.yaml"},
		{"[backup.yaml]", "[missing.yaml]", "missing.yaml"},
		{"[backup.yaml]", "backup.yaml", "from has the wrong type"},
		{"from: [backup.yaml]", "objects: [{kind: Backup}]", "objects: "},
		{"    reason: BackupFailed\n", "", "needs an object"},
		{"    Backup shop/nightly:", "    Backup nightly:", `no object "Backup nightly"; there is Backup shop/nightly`},
		{"condition.status", "condition.staus", "undefined field 'staus'"},
	} {
		if _, err := outcome(t, c.old, c.new); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got error %v, want one with %q", c.new, err, c.want)
		}
	}
}
