package remediate

import (
	"context"
	"fmt"
	"slices"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/state"
)

// Withdraw takes back the person's own approval of a fix that still needs others. It ends that
// attempt, so that neither a copy of the approval nor the same click again can bring it back.
func (g *Gate) Withdraw(ctx context.Context, request v1.Request) error {
	fixes, err := g.store.Fixes(ctx, request.Finding)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(fixes, func(f *v1.Fix) bool {
		return f.Spec.Occurrence == request.Occurrence && f.Spec.Action.Digest == request.Digest && f.Spec.Attempt == request.Attempt
	})
	if at < 0 {
		return state.Repeat("There is no such approval to withdraw.")
	}
	_, err = g.store.UpdateFix(ctx, fixes[at], func(fix *v1.Fix) error {
		status := &fix.Status
		switch {
		case fix.Finished():
			return state.Repeat("That has ended already. The message shows how.")
		case !slices.ContainsFunc(status.Approvals, func(a v1.Approval) bool { return a.Actor.ID == request.Actor.ID }):
			return refuse("Only somebody who has approved it can withdraw.")
		case status.Claim.Held() || status.Phase == v1.Applying:
			return refuse("It is too late to withdraw: unjam has begun to work on it.")
		}
		status.Phase, status.FinishedAt = v1.Refused, g.now()
		status.Outcome = fmt.Sprintf("%s withdrew their approval. Nothing was changed.", request.Actor)
		if len(status.Approvals) > 1 {
			status.Outcome += " The others must approve again."
		}
		entry := fix.Entry(v1.EventWithdrawn)
		entry.Actor, entry.Detail = request.Actor, status.Outcome
		return g.store.Queue(ctx, &status.Outbox, entry)
	})
	return err
}
