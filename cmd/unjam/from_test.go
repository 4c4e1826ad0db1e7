package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestAuditOfADumpNeedsNoClusterAndPostsNothing(t *testing.T) {
	slack := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("Slack was called at %s", r.URL.Path)
	}))
	defer slack.Close()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("UNJAM_SLACK_API_URL", slack.URL+"/")
	t.Setenv("UNJAM_SLACK_BOT_TOKEN", "xoxb-test")
	t.Setenv("UNJAM_SLACK_CHANNEL", "C0123456789")
	var out bytes.Buffer
	root := newRoot()
	root.SetOut(&out)
	root.SetArgs([]string{"audit", "--from", "../../examples/stuck-cluster.yaml"})

	if err := root.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}

	if got := out.String(); !strings.Contains(got, "3 findings") || !strings.Contains(got, "A dump cannot be fixed") || strings.Contains(got, "unjam fix") {
		t.Errorf("want three findings and no fix line, got:\n%s", got)
	}
}
