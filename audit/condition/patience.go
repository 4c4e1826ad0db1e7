package condition

import (
	"time"

	"github.com/unjam/unjam/audit"
)

// bePatient keeps work in progress under its threshold for as long as it may take,
// and with it all that waits for it, however long that has waited already. An
// overdue waiter would have the work reported early, or be reported in its place.
func (e *examination) bePatient() {
	waiters := map[audit.Ref][]audit.Ref{}
	for _, wait := range e.result.Waits {
		waiters[wait.On] = append(waiters[wait.On], wait.Waiter)
	}
	allowed := map[audit.Ref]time.Time{}
	var allow func(audit.Ref, time.Time)
	allow = func(object audit.Ref, until time.Time) {
		if until.After(allowed[object]) {
			allowed[object] = until
			for _, waiter := range waiters[object] {
				allow(waiter, until)
			}
		}
	}
	for object, until := range e.busyUntil {
		allow(object, until)
	}
	for i, suspect := range e.result.Suspects {
		if until, patient := allowed[suspect.Object]; patient && suspect.Threshold > 0 {
			e.result.Suspects[i].Threshold = max(suspect.Threshold, until.Sub(suspect.Since))
		}
	}
}
