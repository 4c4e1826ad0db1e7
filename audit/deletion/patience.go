package deletion

import (
	"slices"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/census"
	"github.com/unjam/unjam/internal/finalizer"
)

// bePatient raises the threshold of a deletion that is slow by design, and of
// all that waits for it. A threshold of zero still shows everything.
func (j *judgement) bePatient() {
	if j.age == 0 {
		return
	}
	waiters := map[audit.Ref][]audit.Ref{}
	for _, wait := range j.result.Waits {
		waiters[wait.On] = append(waiters[wait.On], wait.Waiter)
	}
	// Going from the latest, each object is reached once.
	slow := slices.DeleteFunc(slices.Clone(j.Deleting), func(o census.Object) bool { return !j.overdueAt(o).After(j.now) })
	slices.SortFunc(slow, func(a, b census.Object) int { return j.overdueAt(b).Compare(j.overdueAt(a)) })
	due := map[audit.Ref]time.Time{}
	for _, o := range slow {
		for next := []audit.Ref{o.Ref()}; len(next) > 0; next = next[1:] {
			if _, reached := due[next[0]]; !reached {
				due[next[0]], next = j.overdueAt(o), append(next, waiters[next[0]]...)
			}
		}
	}
	for i, suspect := range j.result.Suspects {
		if at, raised := due[suspect.Object]; raised {
			j.result.Suspects[i].Threshold = max(suspect.Threshold, at.Sub(suspect.Since))
		}
	}
}

// overdueAt is zero for a deletion that has no reason to be slow.
func (j *judgement) overdueAt(o census.Object) (at time.Time) {
	deleted := o.Meta.DeletionTimestamp.Time
	if stopping(&o.Meta.ObjectMeta) {
		return deleted.Add(j.age)
	}
	for _, name := range o.Meta.Finalizers {
		patience := finalizer.Lookup(name).Patience
		if patience > 0 && j.controllers[heldBy{o.Ref(), name}].State != finalizer.Down && deleted.Add(patience).After(at) {
			at = deleted.Add(patience)
		}
	}
	return at
}
