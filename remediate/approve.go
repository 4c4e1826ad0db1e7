package remediate

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/text"
)

// Approve stores the approval of somebody whom Slack vouches for, in a single
// write. Work carries it out. An error is a policy.Refusal, a state.Repeat, or
// trouble with the ledger.
func (g *Gate) Approve(ctx context.Context, request v1.Request) error {
	occurrence, spec, fixes, err := g.lookUp(ctx, request)
	if err != nil {
		return err
	}
	switch attempt := fixes.For(spec.Action).Attempt(); {
	case !g.config.Policy.Allows(request.Action, occurrence.Targets[request.Action]):
		return policy.Refusal(fmt.Sprintf("This installation does not allow %s from Slack here. Use `unjam fix %s` in a terminal.", request.Action, request.Finding))
	case request.Attempt < attempt:
		return state.Repeat("That button has been used already. The message shows how it ended.")
	case request.Attempt > attempt:
		return policy.Refusal("unjam never offered that button.")
	case fixes.For(spec.Action).Exhausted(time.Now()):
		return policy.Refusal(fmt.Sprintf("That has been tried %d times in a day. Use `unjam fix %s` in a terminal.", policy.MaxAttempts, request.Finding))
	}
	spec.Attempt = request.Attempt
	if err := g.underCap(ctx, spec.Name()); err != nil {
		return err
	}
	_, err = g.config.Store.UpsertFix(ctx, spec, func(fix *v1.Fix) error {
		if fix.Status.Phase != v1.Pending {
			return state.Repeat(fmt.Sprintf("That was already approved by %s. The message shows how it goes.", text.List(fix.Approvers(), 5)))
		}
		if slices.ContainsFunc(g.standing(fix), func(a v1.Approval) bool { return a.Actor.ID == request.Actor.ID }) {
			return state.Repeat("Your approval is stored already. This action needs somebody else's too.")
		}
		approval := v1.Approval{Actor: request.Actor, Time: v1.Now()}
		approval.Seal = g.approvalSeal(spec, approval)
		fix.Status.Approvals = g.standing(fix)
		if err := g.addApproval(ctx, fix, approval); err != nil {
			return err
		}
		if g.quorate(fix) {
			fix.Status.Phase = v1.Approved
		}
		return nil
	})
	return err
}

// lookUp finds what the request refers to, and refuses it if that is no longer on offer.
func (g *Gate) lookUp(ctx context.Context, request v1.Request) (v1.Occurrence, v1.FixSpec, v1.Fixes, error) {
	occurrence, err := g.config.Store.OpenOccurrence(ctx, request.Finding, request.Occurrence)
	if err != nil {
		return occurrence, v1.FixSpec{}, nil, err
	}
	shown := occurrence.Report
	action, offered := shown.Action(request.Action)
	if !offered || action.Digest != request.Digest {
		return occurrence, v1.FixSpec{}, nil, policy.Refusal("The finding has changed since that was offered. Read it again before you approve.")
	}
	fixes, err := g.config.Store.Fixes(ctx, request.Finding)
	return occurrence, v1.FixSpec{
		Finding: request.Finding, Occurrence: occurrence.ID, Check: shown.Check, Reason: shown.Reason, Object: shown.Object, Action: action,
	}, fixes.Of(occurrence), err
}

func (g *Gate) addApproval(ctx context.Context, fix *v1.Fix, approval v1.Approval) error {
	fix.Status.Approvals = append(fix.Status.Approvals, approval)
	entry := fix.Entry(v1.EventApproved)
	entry.Consequences = fix.Spec.Action.Consequences
	return g.config.Store.Queue(ctx, &fix.Status.Outbox, entry)
}

// standing returns the approvals that count: sealed, unexpired, and one per person.
func (g *Gate) standing(fix *v1.Fix) []v1.Approval {
	var standing []v1.Approval
	for _, approval := range fix.Status.Approvals {
		sealed := g.isServer() && sameSeal(approval.Seal, g.approvalSeal(fix.Spec, approval))
		counted := slices.ContainsFunc(standing, func(a v1.Approval) bool { return a.Actor.ID == approval.Actor.ID })
		if sealed && !counted && time.Since(approval.Time.Time) < g.config.Policy.ApprovalTTL {
			standing = append(standing, approval)
		}
	}
	return standing
}

func (g *Gate) quorate(fix *v1.Fix) bool {
	return len(g.standing(fix)) >= g.config.Policy.Quorum(fix.Spec.Action.Risk)
}
