package condition

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/census"
	"github.com/unjam/unjam/internal/finalizer"
	"github.com/unjam/unjam/internal/rule"
	"github.com/unjam/unjam/internal/source"
	"github.com/unjam/unjam/internal/text"
)

// maxGapsPerKind is how many objects that rules fail on are named, before their
// whole kind is one gap.
const maxGapsPerKind = 5

// examination is one run of the check. Kinds are listed side by side, and
// objects judged one at a time.
type examination struct {
	Options
	in audit.Input

	mu          sync.Mutex
	related     *rule.Cluster
	controllers *finalizer.Controllers
	result      audit.Result
	// patience holds how long each piece of work in progress may take.
	patience  map[audit.Ref]time.Duration
	undecided map[schema.GroupKind][]audit.Gap
	blame     blame
	// deleting holds the UID of each suspect that is being deleted.
	deleting map[audit.Ref]types.UID
}

func newExamination(ctx context.Context, opts Options, in audit.Input) *examination {
	return &examination{
		Options: opts, in: in, related: rule.NewCluster(ctx, in),
		controllers: finalizer.NewControllers(ctx, in.Source),
		patience:    map[audit.Ref]time.Duration{}, undecided: map[schema.GroupKind][]audit.Gap{},
		blame: newBlame(), deleting: map[audit.Ref]types.UID{},
	}
}

func (e *examination) unread(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.result.Unread(err)
}

// judge lets the first rule that sees a fault speak for the object.
func (e *examination) judge(rules []*rule.Rule, resource source.Resource, object *unstructured.Unstructured) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range rules {
		verdict, err := r.Judge(resource, object, e.related)
		if err != nil && (verdict == nil || !errors.Is(err, rule.ErrUnread)) {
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

func (e *examination) record(r *rule.Rule, v rule.Verdict, object *unstructured.Unstructured) {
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
		e.deleting[v.Object] = object.GetUID()
	}
	for _, cause := range v.WaitsFor {
		e.result.Waits = append(e.result.Waits, audit.Wait{Waiter: v.Object, On: cause})
	}
	suspect := audit.Suspect{Finding: v.Finding, Threshold: e.Age, OptedOut: audit.OptedOut(object)}
	if deleting && e.DeletionAge != nil {
		suspect.Threshold = *e.DeletionAge
	}
	if v.Patience > 0 {
		e.patience[v.Object] = v.Patience
	}
	// Work in progress is no suspect, except to keep the deletions check from reporting it sooner.
	if v.Patience == 0 || deleting || e.in.Now.Sub(v.Since) >= v.Patience {
		e.result.Suspects = append(e.result.Suspects, suspect)
	}
}

// pausedDeletion is a note and not silence, which would leave the object to the
// deletions check and its offer to remove the finalizer.
func pausedDeletion(v rule.Verdict) rule.Verdict {
	return rule.Verdict{Finding: audit.Finding{
		Reason: "DeletionPaused", Severity: audit.Info, Since: v.Since, Object: v.Object, Instance: v.Instance,
		Summary: fmt.Sprintf("%s is being deleted, but its operator is paused on purpose.", v.Object),
		Advice:  []string{"The deletion goes on when the pause is lifted, and may then destroy the resource behind it."},
	}}
}

func (e *examination) explainFinalizer(v *rule.Verdict, object *unstructured.Unstructured) {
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

// bePatient raises the thresholds of work in progress, and of what waits for it.
func (e *examination) bePatient() {
	allowed := maps.Clone(e.patience)
	for _, wait := range e.result.Waits {
		allowed[wait.Waiter] = max(allowed[wait.Waiter], e.patience[wait.On])
	}
	for i, suspect := range e.result.Suspects {
		if suspect.Threshold > 0 {
			e.result.Suspects[i].Threshold = max(suspect.Threshold, allowed[suspect.Object])
		}
	}
}

// nameDependents adds what is deleted next to each high-risk action on a deletion,
// since those let the object go.
func (e *examination) nameDependents(ctx context.Context) {
	for _, suspect := range e.result.Suspects {
		uid, deleting := e.deleting[suspect.Object]
		for i := range suspect.Actions {
			action := &suspect.Actions[i]
			if !deleting || action.Risk != audit.High {
				continue
			}
			// What could not be read is said in the consequences, and hides no finding.
			everything, _ := census.Take(ctx, e.in.Source)
			after := everything.After(suspect.Object, uid)
			action.Consequences = slices.Concat(after.Grave, action.Consequences, after.Other)
			action.Basis = append(action.Basis, after.Basis...)
		}
	}
}

func (e *examination) finish(ctx context.Context) audit.Result {
	e.nameDependents(ctx)
	e.result.Waits = append(e.result.Waits, e.blame.waits()...)
	e.bePatient()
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
