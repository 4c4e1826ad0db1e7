package deletion

import (
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/internal/finalizer"
)

// busyUntil returns the deletions that are slow by design and still have time.
func (j *run) busyUntil() map[audit.Ref]time.Time {
	slow := map[audit.Ref]time.Time{}
	for _, o := range j.Deleting {
		if at := j.overdueAt(o); at.After(j.now) {
			slow[o.Ref()] = at
		}
	}
	return slow
}

// overdueAt is zero for a deletion that has no reason to be slow.
func (j *run) overdueAt(o finalizer.Object) (at time.Time) {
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
