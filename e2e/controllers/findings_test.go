package controllers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/dump"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func (s scene) checkOf(finding audit.Finding) audit.Check {
	s.Helper()
	checks := s.checks(atOnce)
	return checks[slices.IndexFunc(checks, func(c audit.Check) bool { return c.Name() == finding.Check })]
}

// followAdvice runs, in a shell, the advised command that starts with these words.
func (s scene) followAdvice(finding audit.Finding, start string) {
	s.Helper()
	for _, advice := range finding.Advice {
		if _, rest, found := strings.Cut(advice, ": "+start); found {
			shell := s.cluster.Command(s.Context(), "/bin/sh", "-c", start+rest)
			shell.Env = append(shell.Env, "PATH="+filepath.Dir(testenv.Kubectl.Path()))
			if output, err := shell.CombinedOutput(); err != nil {
				s.Fatalf("%s%s: %v\n%s", start, rest, err, output)
			}
			return
		}
	}
	s.Fatalf("%q has no command that starts with %q", finding.Advice, start)
}

// outcome returns nil if a fix of the finding has its result, and otherwise says what it waits for.
func (s scene) outcome(finding audit.Finding) error {
	s.Helper()
	check, reader := s.checkOf(finding), testkit.Reader(s)
	if _, err := audit.Recheck(s.Context(), reader, check, finding.Object); !errors.Is(err, audit.ErrGone) {
		return errors.Join(errors.New("it is still reported"), err)
	}
	var written []audit.Ref
	for _, step := range finding.Actions[0].Steps {
		written = append(written, step.Object)
	}
	src := testkit.Must(cluster.Open(s.Context(), reader, nil))(s)
	in := audit.Input{Source: src, Now: time.Now(), Focus: &finding.Object}
	if waiting := testkit.Must(check.(audit.Verifier).Verify(s.Context(), in, written))(s); waiting != "" {
		return errors.New(waiting)
	}
	return nil
}

// awaitOutcome waits until the outcome holds the text or, if that is empty, until the fix has its result.
func (s scene) awaitOutcome(finding audit.Finding, waiting string) {
	s.Helper()
	s.eventually(time.Second, func(context.Context) error {
		err := s.outcome(finding)
		if waiting == "" {
			return err
		}
		if !strings.Contains(fmt.Sprint(err), waiting) {
			return errors.Join(fmt.Errorf("want to wait for %q", waiting), err)
		}
		return nil
	})
}

// foundInDump fails unless the finding's check derives it, word for word, from what kubectl saves.
func (s scene) foundInDump(finding audit.Finding) {
	s.Helper()
	saved := filepath.Join(s.TempDir(), "dump.json")
	kinds := "namespaces,nodes,pods,pdb,deployments,daemonsets,hpa,pvc,pv,volumeattachments,storageclasses,csr"
	testkit.Check(s, os.WriteFile(saved, []byte(s.kubectl("get", kinds, "--all-namespaces", "--output", "json")), 0o600))
	reader, _, err := dump.Load([]string{saved}, nil)
	testkit.Check(s, err)
	report := testkit.Must(audit.Run(s.Context(), reader, []audit.Check{s.checkOf(finding)}, audit.Options{}))(s)
	if !slices.ContainsFunc(report.Findings, func(f audit.Finding) bool {
		return f.ID == finding.ID && f.Summary == finding.Summary && reflect.DeepEqual(f.Evidence, finding.Evidence)
	}) {
		s.Errorf("the dump lacks %+v, and has %+v with gaps %+v", finding, report.Findings, report.Gaps)
	}
}
