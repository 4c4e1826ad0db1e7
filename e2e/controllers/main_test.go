// Package controllers tries the checks on one cluster that runs the scheduler and every
// controller, with KWOK for kubelets. internal/testenv/stages.yaml says how pods behave there.
//
// Each test has a namespace of its own. One that cordons or stops a node adds its own nodes.
package controllers

import (
	"flag"
	"log"
	"log/slog"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
	"github.com/unjam/unjam/remediate"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for controllers, so many overlap however few cores there are.
	flag.Parse()
	if err := flag.Set("test.parallel", "40"); err != nil {
		log.Fatal(err)
	}
	testkit.Main(m)
}

// scene runs every check, and they report a fault however young it is.
type scene struct{ testkit.Scene }

// newScene also makes the test parallel.
func newScene(t *testing.T, tools ...testenv.Tool) scene {
	t.Helper()
	t.Parallel()
	testkit.Cluster(t, tools...)
	s := another(t)
	// This comes first, because an audit can have a gap while kinds are being added.
	installed.Do(func() {
		if installed.store, installed.err = state.New(s.Cluster.Config, "unjam", "test", quiet); installed.err == nil {
			installed.err = installed.store.Install(t.Context())
		}
	})
	testkit.Check(t, installed.err)
	return s
}

// another returns one more scene for a test that has the cluster running.
func another(t *testing.T) scene {
	t.Helper()
	return scene{testkit.NewScene(t, testkit.Must(checksAtOnce())(t)...)}
}

// byDefault returns the scene with the ages of an installation that sets none.
func (s scene) byDefault() testkit.Scene {
	s.Helper()
	return s.Checking(testkit.Must(checksByDefault())(s)...)
}

// installed is the one store of all scenes, as a server has one for all its fixes.
var installed struct {
	sync.Once
	store *state.Store
	err   error
}

var quiet = slog.New(slog.DiscardHandler)

// gate returns the real gate, with the administrator's rights.
func (s scene) gate() *remediate.Gate {
	s.Helper()
	patient := rest.CopyConfig(s.Cluster.Config)
	patient.Timeout = time.Minute
	return testkit.Must(remediate.New(remediate.Config{
		Cluster: patient, Store: installed.store, Checks: s.Checks, Worker: "test/" + s.Namespace, Log: quiet,
	}))(s)
}

// fix applies one of a finding's actions through the gate, as unjam fix does. It fails
// unless the gate derives the same action again and its writes land.
func (s scene) fix(finding audit.Finding, name string) *v1.Fix {
	s.Helper()
	action, offered := finding.Action(name)
	if !offered {
		s.Fatalf("%s offers no action %q", finding.Object, name)
	}
	stored := testkit.Must(installed.store.Enter(s.Context(), finding, time.Now()))(s)
	actor := v1.Actor{ID: testenv.AdminName, Name: testenv.AdminName}
	fix := testkit.Must(s.gate().Apply(s.Context(), stored.Spec, action, actor, "", func() {}))(s)
	if fix.Status.Phase != v1.Applied {
		s.Fatalf("%s ended as %s: %s", name, fix.Status.Phase, fix.Status.Outcome)
	}
	return fix
}
