// Package checks tries the leases, conditions and deletions checks on one
// control plane, since starting one costs more than the tests of any of them.
package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/deletion"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var atOnce = deletion.New(deletion.Options{})

const cleanup = "acme.test/cleanup"

var controllers struct {
	sync.Once
	err error
}

// fixture is one test's namespace, on a control plane that runs the real controllers.
type fixture struct {
	*testing.T
	cp        *testenv.ControlPlane
	namespace string
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	l := testkit.ControlPlane(t, testenv.ControllerManager)
	controllers.Do(func() {
		_, controllers.err = l.StartControllers(t.Context(), "namespace", "garbagecollector", "pvc-protection", "pv-protection")
	})
	testkit.Check(t, controllers.err)
	return fixture{t, l, testkit.Namespace(t)}
}

// sideBySide runs cases that mostly wait for controllers, however few cores there are.
func sideBySide(t *testing.T, cases map[string]func(fixture)) {
	t.Helper()
	var running sync.WaitGroup
	for name, play := range cases {
		running.Go(func() { t.Run(name, func(t *testing.T) { play(newFixture(t)) }) })
	}
	running.Wait()
}

// apply writes the fixture's namespace wherever the manifest says NS.
func (s fixture) apply(manifests ...string) {
	s.Helper()
	testkit.Check(s, s.cp.Apply(s.Context(), s.namespace, strings.ReplaceAll(strings.Join(manifests, "\n---\n"), "NS", s.namespace)))
}

func (s fixture) core(kind, name string) audit.Ref {
	return audit.Ref{APIVersion: "v1", Kind: kind, Namespace: s.namespace, Name: name}
}

func (s fixture) itself() audit.Ref {
	return audit.Ref{APIVersion: "v1", Kind: "Namespace", Name: s.namespace}
}

func (s fixture) delete(objects ...audit.Ref) {
	s.Helper()
	for _, object := range objects {
		testkit.Check(s, s.cp.Delete(s.Context(), object))
	}
}

// ownedBy returns an ownerReferences entry for an object that exists.
func (s fixture) ownedBy(owner audit.Ref) string {
	s.Helper()
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q, blockOwnerDeletion: true}]",
		owner.APIVersion, owner.Kind, owner.Name, testkit.Must(s.cp.Get(s.Context(), owner))(s).GetUID())
}

func configMap(name, metadata string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, %s}", name, metadata)
}

var heldMap = configMap("stuck", "finalizers: ["+cleanup+"]")

// root waits until an audit of the namespaces has one finding that touches these
// objects, on the first of them and blocking just the others.
func (s fixture) root(checks []audit.Check, namespaces []string, root audit.Ref, blocked ...audit.Ref) (found audit.Finding) {
	s.Helper()
	reader := testkit.Reader(s)
	testkit.Eventually(s, func(ctx context.Context) error {
		// An audit is dear, so wait until the controllers have reached every object.
		for _, object := range blocked {
			if current, err := s.cp.Get(ctx, object); err != nil || current.GetDeletionTimestamp() == nil {
				return fmt.Errorf("%s is not being deleted (%w)", object, err)
			}
		}
		report, err := audit.Run(ctx, reader, checks, audit.Options{Namespaces: namespaces})
		if err != nil {
			return err
		}
		findings := slices.DeleteFunc(report.Findings, func(f audit.Finding) bool {
			return len(namespaces) == 0 && f.Object != root && !slices.Contains(blocked, f.Object)
		})
		if len(findings) != 1 || findings[0].Object != root || len(findings[0].Blocks) != len(blocked) ||
			slices.ContainsFunc(blocked, func(object audit.Ref) bool { return !slices.Contains(findings[0].Blocks, object) }) {
			return fmt.Errorf("want one finding, on %s and blocking %v, got %+v with gaps %+v", root, blocked, findings, report.Gaps)
		}
		found = findings[0]
		return nil
	})
	return found
}

// only is root for the deletions check on the fixture's namespace.
func (s fixture) only(root audit.Ref, blocked ...audit.Ref) audit.Finding {
	s.Helper()
	return s.root([]audit.Check{atOnce}, []string{s.namespace}, root, blocked...)
}

// anywhere is root for the deletions check on the whole control plane.
func (s fixture) anywhere(root audit.Ref, blocked ...audit.Ref) audit.Finding {
	s.Helper()
	return s.root([]audit.Check{atOnce}, nil, root, blocked...)
}

func (s fixture) awaitDeleting(object audit.Ref) {
	s.Helper()
	s.awaitText(object, "deletionTimestamp")
}

// awaitText waits until the text appears somewhere in the object.
func (s fixture) awaitText(object audit.Ref, text string) {
	s.Helper()
	testkit.Eventually(s, func(ctx context.Context) error {
		current, err := s.cp.Get(ctx, object)
		if err == nil && !strings.Contains(fmt.Sprint(current.Object), text) {
			return fmt.Errorf("%q is not in %v", text, current.Object)
		}
		return err
	})
}

func (s fixture) awaitGone(objects ...audit.Ref) {
	s.Helper()
	for _, object := range objects {
		client := testkit.Must(s.cp.Resource(s.Context(), object))(s)
		testkit.Eventually(s, func(ctx context.Context) error {
			if current, err := client.Get(ctx, object.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				return fmt.Errorf("%s is still there: %v (%w)", object, current, err)
			}
			return nil
		})
	}
}

func (s fixture) says(sentences []string, wanted ...string) {
	s.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(sentences, "\n"), want) {
			s.Errorf("%q does not say %q", sentences, want)
		}
	}
}

func (s fixture) is(finding audit.Finding, severity audit.Severity, reason string, actions ...string) {
	s.Helper()
	var offered []string
	for _, action := range finding.Actions {
		offered = append(offered, action.Name+" "+string(action.Risk))
		if _, known := policy.Lookup(action.Name); !known {
			s.Errorf("the settings cannot name action %s", action.Name)
		}
	}
	if finding.Severity != severity || finding.Reason != reason || !slices.Equal(offered, actions) {
		s.Fatalf("got %s %s with %q, want %s %s with %q", finding.Severity, finding.Reason, offered, severity, reason, actions)
	}
}
