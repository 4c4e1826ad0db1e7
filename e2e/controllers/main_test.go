// Package controllers tries the checks on one cluster that runs the scheduler and every
// controller, with KWOK for kubelets. internal/testenv/stages.yaml says how pods behave there.
//
// Each test has a namespace of its own. One that cordons or stops a node adds its own nodes.
package controllers

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
	"github.com/unjam/unjam/remediate"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for controllers, so they all overlap however few cores there are.
	flag.Parse()
	if err := flag.Set("test.parallel", "64"); err != nil {
		log.Fatal(err)
	}
	testkit.Main(m)
}

// scene is one test's namespace.
type scene struct {
	*testing.T
	cluster   *testenv.ControlPlane
	namespace string
}

// newScene also makes the test parallel.
func newScene(t *testing.T, tools ...testenv.Tool) scene {
	t.Helper()
	t.Parallel()
	s := scene{t, testkit.Cluster(t, tools...), testkit.Namespace(t)}
	// This comes first, because an audit can have a gap while kinds are being added.
	installed.Do(func() { installed.err = s.store().Install(t.Context()) })
	testkit.Check(t, installed.err)
	return s
}

// apply writes the scene's namespace wherever a manifest says $NS.
func (s scene) apply(manifests ...string) {
	s.Helper()
	all := strings.ReplaceAll(strings.Join(manifests, "\n---\n"), "$NS", s.namespace)
	testkit.Check(s, s.cluster.Apply(s.Context(), s.namespace, all))
}

// ref names an object in the scene's namespace.
func (s scene) ref(apiVersion, kind, name string) audit.Ref {
	return audit.Ref{APIVersion: apiVersion, Kind: kind, Namespace: s.namespace, Name: name}
}

// kubectl runs in the scene's namespace, and returns what it printed.
func (s scene) kubectl(args ...string) string {
	s.Helper()
	args = append([]string{"--namespace", s.namespace}, args...)
	return testkit.Must(s.cluster.Run(s.Context(), testenv.Kubectl, args...))(s)
}

func (s scene) merge(object audit.Ref, patch string) {
	s.Helper()
	testkit.Check(s, s.cluster.Merge(s.Context(), object, patch))
}

func (s scene) delete(objects ...audit.Ref) {
	s.Helper()
	for _, object := range objects {
		testkit.Check(s, s.cluster.Delete(s.Context(), object))
	}
}

// eventually is testkit.Eventually with a longer pause, since many tests wait at once.
func (s scene) eventually(pause time.Duration, ready func(context.Context) error) {
	s.Helper()
	testkit.Eventually(s, func(ctx context.Context) error {
		err := ready(ctx)
		if err != nil {
			time.Sleep(pause)
		}
		return err
	})
}

// await waits until the object's JSON holds every one of the texts, such as `"readyReplicas":3`.
func (s scene) await(object audit.Ref, texts ...string) {
	s.Helper()
	s.eventually(500*time.Millisecond, func(ctx context.Context) error {
		current, err := s.cluster.Get(ctx, object)
		if err != nil {
			return err
		}
		current.SetManagedFields(nil)
		encoded, err := current.MarshalJSON()
		for _, text := range texts {
			if !strings.Contains(string(encoded), text) {
				return fmt.Errorf("%s is not in %s", text, encoded)
			}
		}
		return err
	})
}

func (s scene) awaitGone(objects ...audit.Ref) {
	s.Helper()
	for _, object := range objects {
		s.eventually(500*time.Millisecond, func(ctx context.Context) error {
			if current, err := s.cluster.Get(ctx, object); !apierrors.IsNotFound(err) {
				return fmt.Errorf("%s is still there: %v (%w)", object, current, err)
			}
			return nil
		})
	}
}

// atOnce are the ages that report a fault however young it is.
var atOnce config.Ages

// defaultAges are those of an installation that sets none.
func (s scene) defaultAges() config.Ages {
	s.Helper()
	return testkit.Must(config.Load())(s).Ages
}

// audit runs every check on the scene's namespace, as a user who may only list.
func (s scene) audit(ages config.Ages) audit.Report {
	s.Helper()
	return testkit.Audit(s, s.checks(ages), s.namespace)
}

// only waits until an audit of the namespace has no gap and one finding, which is on
// root and blocks at least these objects.
func (s scene) only(root audit.Ref, blocked ...audit.Ref) (found audit.Finding) {
	s.Helper()
	s.eventually(time.Second, func(context.Context) error {
		report := s.audit(atOnce)
		if len(report.Findings) == 1 && len(report.Gaps) == 0 {
			found = report.Findings[0]
			unlisted := func(object audit.Ref) bool { return !slices.Contains(found.Blocks, object) }
			if found.Object == root && !slices.ContainsFunc(blocked, unlisted) {
				return nil
			}
		}
		return fmt.Errorf("want one finding, on %s and blocking %v, got %+v with gaps %+v",
			root, blocked, brief(report), report.Gaps)
	})
	return found
}

// brief describes a report's findings for a failure's message.
func brief(report audit.Report) (lines []string) {
	for _, f := range report.Findings {
		lines = append(lines, fmt.Sprintf("\n%s on %s blocks %v: %s %q", f.Reason, f.Object, f.Blocks, f.Summary, f.Evidence))
	}
	return lines
}

// silent fails unless an audit of the namespace has no finding and no gap.
func (s scene) silent(ages config.Ages) {
	s.Helper()
	if report := s.audit(ages); len(report.Findings)+len(report.Gaps) > 0 {
		s.Fatalf("want nothing, got %+v with gaps %+v", brief(report), report.Gaps)
	}
}

// awaitSilent waits until an audit of the namespace has no finding of any age, and no gap.
func (s scene) awaitSilent() {
	s.Helper()
	s.eventually(time.Second, func(context.Context) error {
		if report := s.audit(atOnce); len(report.Findings)+len(report.Gaps) > 0 {
			return fmt.Errorf("want nothing, got %+v with gaps %+v", brief(report), report.Gaps)
		}
		return nil
	})
}

// is checks a finding's severity, reason and actions. An action is written as "name risk".
func (s scene) is(finding audit.Finding, severity audit.Severity, reason string, actions ...string) {
	s.Helper()
	var offered []string
	for _, action := range finding.Actions {
		offered = append(offered, action.Name+" "+string(action.Risk))
	}
	if finding.Severity != severity || finding.Reason != reason || !slices.Equal(offered, actions) {
		s.Fatalf("want %s %s with %q, got %+v", severity, reason, actions, finding)
	}
}

func (s scene) says(sentences []string, wanted ...string) {
	s.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(sentences, "\n"), want) {
			s.Errorf("%q does not say %q", sentences, want)
		}
	}
}

var installed struct {
	sync.Once
	err error
}

var quiet = slog.New(slog.DiscardHandler)

func (s scene) store() *state.Store {
	s.Helper()
	return testkit.Must(state.New(s.cluster.Config, "unjam", "test", quiet))(s)
}

// gate returns the real gate, with the administrator's rights, and its store.
func (s scene) gate() (*remediate.Gate, *state.Store) {
	s.Helper()
	store, patient := s.store(), rest.CopyConfig(s.cluster.Config)
	patient.Timeout = time.Minute
	return testkit.Must(remediate.New(remediate.Config{
		Cluster: patient, Store: store, Checks: s.checks(atOnce), Worker: "test/" + s.namespace, Log: quiet,
	}))(s), store
}

// fix applies one of a finding's actions through the gate, as unjam fix does. It fails
// unless the gate derives the same action again and its writes land.
func (s scene) fix(finding audit.Finding, name string) *v1.Fix {
	s.Helper()
	action, offered := finding.Action(name)
	if !offered {
		s.Fatalf("%s offers no action %q", finding.Object, name)
	}
	gate, store := s.gate()
	stored := testkit.Must(store.Enter(s.Context(), finding, time.Now()))(s)
	actor := v1.Actor{ID: testenv.AdminName, Name: testenv.AdminName}
	fix := testkit.Must(gate.Apply(s.Context(), stored.Spec, action, actor, "", func() {}))(s)
	if fix.Status.Phase != v1.Applied {
		s.Fatalf("%s ended as %s: %s", name, fix.Status.Phase, fix.Status.Outcome)
	}
	return fix
}
