package controllers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/dump"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// followAdvice runs, in a shell, the advised command that starts with these words.
func (s scene) followAdvice(finding audit.Finding, start string) {
	s.Helper()
	for _, advice := range finding.Advice {
		if _, rest, found := strings.Cut(advice, ": "+start); found {
			// kubectl can wait for ever if a pod of the same name is back before it begins to watch.
			command := strings.ReplaceAll(start+rest, "kubectl delete pod ", "kubectl delete pod --wait=false ")
			shell := s.Cluster.Command(s.Context(), "/bin/sh", "-c", command)
			shell.Env = append(shell.Env, "PATH="+filepath.Dir(testenv.Kubectl.Path()))
			if output, err := shell.CombinedOutput(); err != nil {
				s.Fatalf("%s%s: %v\n%s", start, rest, err, output)
			}
			return
		}
	}
	s.Fatalf("%q has no command that starts with %q", finding.Advice, start)
}

// awaitResult has the gate check a fix until it waits with these words or, if there are none, calls it fixed.
func (s scene) awaitResult(fix *v1.Fix, waiting string) {
	s.Helper()
	gate := s.gate()
	s.Eventually(time.Second, func(ctx context.Context) error {
		checked, err := gate.CheckResult(ctx, fix)
		if err != nil {
			return err
		}
		*fix = *checked
		result := fix.Status.Result
		if fix.Status.Cleared && waiting != "" {
			s.Fatalf("it is called fixed, and should wait for %q", waiting)
		}
		if !fix.Status.Cleared && (waiting == "" || !strings.Contains(result.Detail, waiting)) {
			return fmt.Errorf("the result is %+v, want %q", result, waiting)
		}
		return nil
	})
}

// foundInDump fails unless the finding's check derives it, word for word, from what kubectl saves.
func (s scene) foundInDump(finding audit.Finding) {
	s.Helper()
	saved := filepath.Join(s.TempDir(), "dump.json")
	kinds := "namespaces,nodes,pods,pdb,deployments,daemonsets,hpa,pvc,pv,volumeattachments,storageclasses,csr"
	testkit.Check(s, os.WriteFile(saved, []byte(s.Kubectl("get", kinds, "--all-namespaces", "--output", "json")), 0o600))
	reader, _, err := dump.Load([]string{saved}, nil)
	testkit.Check(s, err)
	report := testkit.Must(audit.Run(s.Context(), reader, []audit.Check{s.CheckOf(finding)}, audit.Options{}))(s)
	if !slices.ContainsFunc(report.Findings, func(f audit.Finding) bool {
		return f.ID == finding.ID && f.Summary == finding.Summary && reflect.DeepEqual(f.Evidence, finding.Evidence)
	}) {
		s.Errorf("the dump lacks %+v, and has %+v with gaps %+v", finding, report.Findings, report.Gaps)
	}
}
