package condition

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/internal/finalizer"
	"github.com/unjam/unjam/audit/internal/status"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/rules"
	"github.com/unjam/unjam/internal/text"
)

// maxGapsPerKind is how many objects that rules fail on are named, before their
// whole kind is one gap.
const maxGapsPerKind = 5

// run is one pass of the check. Kinds are listed side by side, and
// objects judged one at a time.
type run struct {
	Options
	in audit.Input

	mu          sync.Mutex
	related     *rules.Cluster
	controllers *finalizer.Controllers
	result      audit.Result
	// busyUntil holds when each piece of work in progress has had its time.
	busyUntil map[audit.Ref]time.Time
	undecided map[schema.GroupKind][]audit.Gap
	blame     blame
	// paused holds the suspects that are stuck only if something waits for them.
	paused map[audit.Ref]bool
	// deleting holds the suspects that are being deleted.
	deleting map[audit.Ref]*unstructured.Unstructured
	// unattended holds those of them that wait for nothing but their controller.
	unattended map[audit.Ref]finalizer.Waiter
}

func newRun(ctx context.Context, opts Options, in audit.Input) *run {
	return &run{
		Options: opts, in: in, related: rules.NewCluster(ctx, in),
		controllers: finalizer.NewControllers(ctx, in.Source),
		busyUntil:   map[audit.Ref]time.Time{}, undecided: map[schema.GroupKind][]audit.Gap{},
		blame: newBlame(), paused: map[audit.Ref]bool{},
		deleting: map[audit.Ref]*unstructured.Unstructured{}, unattended: map[audit.Ref]finalizer.Waiter{},
	}
}

func (e *run) unread(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.result.Unread(err)
}

// judge lets the first rule that sees a fault speak for the object.
func (e *run) judge(covering []*rules.Rule, resource cluster.Resource, object *unstructured.Unstructured) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range covering {
		verdict, err := r.Judge(resource, object, e.related)
		if err != nil && (verdict == nil || !errors.Is(err, rules.ErrUnread)) {
			e.undecided[resource.GroupKind()] = append(e.undecided[resource.GroupKind()], audit.Gap{
				Group: resource.Group, Kind: resource.Kind, Namespace: object.GetNamespace(), Name: object.GetName(),
				Why: fmt.Sprintf("rule %s failed: %s", r.Name(), text.Clip(text.Line(err.Error()), 300)),
			})
		}
		if verdict != nil {
			e.record(r, *verdict, object)
			return
		}
	}
}

func (e *run) record(r *rules.Rule, v rules.Verdict, object *unstructured.Unstructured) {
	deleting := v.Finalizer != ""
	if v.Paused && !deleting {
		e.result.SetAside = append(e.result.SetAside, audit.SetAside{Object: v.Object, Why: "paused on purpose"})
		return
	}
	if v.Since.IsZero() || v.Since.After(e.in.Now) {
		v.Since = e.in.Now
	}
	switch {
	case v.Paused:
		v = pausedDeletion(v)
	case deleting:
		e.explainFinalizer(&v, object)
	case len(v.Actions) > 0:
		e.checkController(&v, object)
	}
	e.blame.note(r, v)
	if deleting {
		e.deleting[v.Object] = object
	}
	for _, cause := range v.WaitsFor {
		e.result.DeclaredWaits = append(e.result.DeclaredWaits, audit.Wait{Waiter: v.Object, On: cause})
	}
	for _, waiter := range v.HoldsUp {
		e.result.Waits = append(e.result.Waits, audit.Wait{Waiter: waiter, On: v.Object})
	}
	if v.IfWaitedFor {
		e.paused[v.Object] = true
	}
	suspect := audit.Suspect{Finding: v.Finding, Threshold: e.Age, OptedOut: audit.OptedOut(object)}
	if deleting && e.DeletionAge != nil {
		suspect.Threshold = *e.DeletionAge
	}
	if v.Patience > 0 {
		e.busyUntil[v.Object] = v.Since.Add(v.Patience)
	}
	// Work in progress is no suspect, except to keep the deletions check from reporting it sooner.
	if v.Patience == 0 || deleting || e.in.Now.Sub(v.Since) >= v.Patience {
		e.result.Suspects = append(e.result.Suspects, suspect)
	} else if _, failed := status.Failing(object); failed && e.in.Focus == nil {
		// An audit that lands on one of the operator's attempts must not resolve the finding.
		e.result.SetAside = append(e.result.SetAside, audit.SetAside{
			Object: v.Object, Why: "its operator is still working on it", Undecided: true,
		})
	}
}

func (e *run) finish(ctx context.Context) audit.Result {
	e.addSideEffects(ctx)
	e.result.DeclaredWaits = append(e.result.DeclaredWaits, e.blame.waits()...)
	e.setAsidePauses()
	e.result.Postpone(e.busyUntil)
	for kind, gaps := range e.undecided {
		if len(gaps) > maxGapsPerKind {
			gaps = []audit.Gap{{Group: kind.Group, Kind: kind.Kind, Why: gaps[0].Why}}
		}
		e.result.Gaps = append(e.result.Gaps, gaps...)
	}
	e.result.Unread(e.related.Err())
	if len(e.deleting) > 0 {
		e.result.Unread(e.controllers.Err())
	}
	return e.result
}
