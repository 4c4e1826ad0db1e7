package condition

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/internal/finalizer"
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
	deleting map[audit.Ref]metav1.Object
}

func newRun(ctx context.Context, opts Options, in audit.Input) *run {
	return &run{
		Options: opts, in: in, related: rules.NewCluster(ctx, in),
		controllers: finalizer.NewControllers(ctx, in.Source),
		busyUntil:   map[audit.Ref]time.Time{}, undecided: map[schema.GroupKind][]audit.Gap{},
		blame: newBlame(), paused: map[audit.Ref]bool{}, deleting: map[audit.Ref]metav1.Object{},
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
	if v.Since.IsZero() {
		v.Since = e.in.Now
	}
	if v.Paused {
		v = pausedDeletion(v)
	} else if deleting && e.in.Focus == nil {
		e.explainFinalizer(&v, object)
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
	}
}

// pausedDeletion is a note and not silence, which would leave the object to the
// deletions check and its offer to remove the finalizer.
func pausedDeletion(v rules.Verdict) rules.Verdict {
	return rules.Verdict{Finding: audit.Finding{
		Reason: "DeletionPaused", Severity: audit.Info, Since: v.Since, Object: v.Object, Instance: v.Instance,
		Summary: fmt.Sprintf("%s is being deleted, but its operator is paused on purpose.", v.Object),
		Advice:  []string{"The deletion goes on when the pause is lifted, and may then destroy the resource behind it."},
	}}
}

func (e *run) explainFinalizer(v *rules.Verdict, object *unstructured.Unstructured) {
	held := "It is held by finalizer " + v.Finalizer
	if whose := finalizer.Whose(object, v.Finalizer); whose != "" {
		held += ", which belongs to " + whose
	}
	controller := e.controllers.Of(v.Object.GroupKind().Group, object, v.Finalizer)
	v.Evidence = append(v.Evidence, held+".", controller.Evidence)
	profile := finalizer.Lookup(v.Finalizer)
	if profile.Resumes != "" && (controller.State == finalizer.Down || controller.State == finalizer.NotFound) {
		v.Advice = append(v.Advice, profile.Resumes)
	}
	if profile.Never != "" {
		v.Advice = append(v.Advice, "Do not remove the finalizer. "+profile.Never)
	}
}

// nameDependents adds what is deleted next to each high-risk action on a deletion,
// since those let the object go.
func (e *run) nameDependents(ctx context.Context) {
	lettingGo := func(a audit.Action) bool { return a.Risk == audit.High }
	for i := range e.result.Suspects {
		suspect := &e.result.Suspects[i]
		meta := e.deleting[suspect.Object]
		if meta == nil || !slices.ContainsFunc(suspect.Actions, lettingGo) {
			continue
		}
		everything, _ := finalizer.ScanAll(ctx, e.in.Source) // What it missed hides no finding, and becomes evidence.
		after := everything.After(suspect.Object, meta)
		suspect.Evidence = append(suspect.Evidence, after.Evidence...)
		for j := range suspect.Actions {
			if action := &suspect.Actions[j]; lettingGo(*action) {
				action.Consequences = slices.Concat(after.Grave, action.Consequences, after.Other)
				action.Basis = append(action.Basis, after.Basis...)
			}
		}
	}
}

func (e *run) finish(ctx context.Context) audit.Result {
	e.nameDependents(ctx)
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
	e.result.Unread(e.controllers.Err())
	return e.result
}
