// Package testkit shares one control plane among the tests of a package.
package testkit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/write"
)

var (
	started *testenv.ControlPlane
	start   = sync.OnceValue(func() (err error) {
		started, err = testenv.Start(context.Background())
		return err
	})
)

// Main is the body of a TestMain. It stops the control plane, if any test started it.
func Main(m *testing.M) {
	status := m.Run()
	if started != nil {
		if err := started.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

// ControlPlane returns the package's control plane, started on first use, once the tools are known
// to be installed.
func ControlPlane(t testing.TB, tools ...testenv.Tool) *testenv.ControlPlane {
	t.Helper()
	Check(t, testenv.Need(tools...))
	Check(t, start())
	return started
}

var startCluster = sync.OnceValue(func() error { return started.StartCluster(context.Background()) })

// Cluster is ControlPlane with the scheduler, every controller and a node.
func Cluster(t testing.TB, tools ...testenv.Tool) *testenv.ControlPlane {
	t.Helper()
	ControlPlane(t, tools...)
	Check(t, startCluster())
	return started
}

// Own starts a control plane for this test alone. That costs seconds, so it is for tests
// that need the whole cluster to hold nothing else.
func Own(t testing.TB) *testenv.ControlPlane {
	t.Helper()
	own := Must(testenv.Start(t.Context()))(t)
	t.Cleanup(func() { Check(t, own.Stop()) })
	return own
}

// Check ends the test on an error. A missing tool only skips it, except in CI.
func Check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, testenv.ErrMissingTool) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Must unwraps a result, as in Must(l.Get(ctx, ref))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Eventually waits until ready returns nil.
func Eventually(t testing.TB, ready func(context.Context) error) {
	t.Helper()
	Check(t, testenv.Until(t.Context(), ready))
}

var (
	namespaces atomic.Int64
	notDNS     = regexp.MustCompile(`[^a-z0-9]+`)
)

// Namespace creates a namespace of the test's own.
func Namespace(t testing.TB) string {
	t.Helper()
	name := notDNS.ReplaceAllString(strings.ToLower(t.Name()), "-")
	name = fmt.Sprintf("n%d-%s", namespaces.Add(1), strings.Trim(name[max(0, len(name)-30):], "-"))
	Check(t, ControlPlane(t).Namespace(t.Context(), name))
	return name
}

var lister = sync.OnceValues(func() (audit.Reader, error) {
	user, err := started.User(context.Background(), "labtest-lister", "", testenv.ListEverything)
	if err != nil {
		return nil, err
	}
	user.Config.Timeout = time.Minute // The default is too short for a busy machine.
	return audit.Connect(user.Config)
})

// Reader reads the control plane as a user who may only list.
func Reader(t testing.TB) audit.Reader {
	t.Helper()
	ControlPlane(t)
	return Must(lister())(t)
}

// Audit runs the checks on the namespaces, or on the whole control plane, as a user who
// may only list.
func Audit(t testing.TB, checks []audit.Check, namespaces ...string) audit.Report {
	t.Helper()
	return Must(audit.Run(t.Context(), Reader(t), checks, audit.Options{Namespaces: namespaces}))(t)
}

// Fix applies one of a finding's actions with the gate's writes and without its
// records. It fails unless a re-check derives the same digest.
func Fix(t testing.TB, check audit.Check, finding audit.Finding, name string) {
	t.Helper()
	shown, offered := finding.Action(name)
	if !offered {
		t.Fatalf("%s offers no action %q", finding.Object, name)
	}
	action, _ := Must(audit.Recheck(t.Context(), Reader(t), check, finding.Object))(t).Action(name)
	if action.Digest != shown.Digest {
		t.Fatalf("the re-check derived another action:\naudit:    %+v\nre-check: %+v", shown, action)
	}
	writer := Must(write.New(ControlPlane(t).Config))(t)
	for _, step := range action.Steps {
		Check(t, writer.DryRun(t.Context(), step))
	}
	for _, step := range action.Steps {
		Check(t, writer.Apply(t.Context(), step))
		Check(t, writer.HandOver(t.Context(), step))
	}
}
