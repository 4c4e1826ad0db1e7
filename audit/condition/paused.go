package condition

import (
	"slices"
	"time"

	"github.com/unjam/unjam/audit"
)

// setAsidePauses keeps a paused object as a suspect only while something stuck waits for
// it, and dates it from the oldest such waiter. A waiter in another namespace does not
// count: one team cannot turn another's pause into a finding.
func (e *run) setAsidePauses() {
	if len(e.paused) == 0 || e.in.Focus != nil {
		return
	}
	stuckSince := map[audit.Ref]time.Time{}
	for _, suspect := range e.result.Suspects {
		if !suspect.OptedOut && !e.paused[suspect.Object] {
			stuckSince[suspect.Object] = suspect.Since
		}
	}
	waitedForSince := map[audit.Ref]time.Time{}
	for _, wait := range slices.Concat(e.result.Waits, e.result.DeclaredWaits) {
		since, stuck := stuckSince[wait.Waiter]
		if oldest, seen := waitedForSince[wait.On]; stuck && wait.Waiter.Namespace == wait.On.Namespace &&
			(!seen || since.Before(oldest)) {
			waitedForSince[wait.On] = since
		}
	}
	kept := e.result.Suspects[:0]
	for _, suspect := range e.result.Suspects {
		if since, waitedFor := waitedForSince[suspect.Object]; e.paused[suspect.Object] && !waitedFor {
			e.result.SetAside = append(e.result.SetAside, audit.SetAside{Object: suspect.Object, Why: "paused on purpose"})
			continue
		} else if e.paused[suspect.Object] {
			suspect.Since = since
		}
		kept = append(kept, suspect)
	}
	e.result.Suspects = kept
}
