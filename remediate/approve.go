package remediate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unjam/unjam/internal/ledger"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/text"
)

// Approve stores the approval of somebody whom Slack vouches for, in a single
// write. Work carries it out. An error is a policy.Refusal, a ledger.Repeat, or
// trouble with the ledger.
func (g *Gate) Approve(ctx context.Context, request ledger.Request) error {
	occurrence, spec, fixes, err := g.lookUp(ctx, request)
	if err != nil {
		return err
	}
	switch attempt := fixes.For(spec.Action).Attempt(); {
	case !g.config.Policy.Allows(request.Action, occurrence.Targets[request.Action]):
		return policy.Refusal(fmt.Sprintf("This installation does not allow %s from Slack here. Use `unjam fix %s` in a terminal.", request.Action, request.Finding))
	case request.Attempt < attempt:
		return ledger.Repeat("That button has been used already. The message shows how it ended.")
	case request.Attempt > attempt:
		return policy.Refusal("unjam never offered that button.")
	case fixes.For(spec.Action).Exhausted(time.Now()):
		return policy.Refusal(fmt.Sprintf("That has been tried %d times in a day. Use `unjam fix %s` in a terminal.", policy.MaxAttempts, request.Finding))
	}
	spec.Attempt = request.Attempt
	if err := g.underCap(ctx, spec.Name()); err != nil {
		return err
	}
	_, err = g.config.Ledger.UpsertFix(ctx, spec, func(fix *ledger.Fix) error {
		if fix.Status.Phase != ledger.Pending {
			return ledger.Repeat(fmt.Sprintf("That was already approved by %s. The message shows how it goes.", text.List(fix.Approvers(), 5)))
		}
		if slices.ContainsFunc(g.standing(fix), func(a ledger.Approval) bool { return a.Actor.ID == request.Actor.ID }) {
			return ledger.Repeat("Your approval is stored already. This action needs somebody else's too.")
		}
		approval := ledger.Approval{Actor: request.Actor, Time: ledger.Now()}
		approval.Seal = g.approvalSeal(spec, approval)
		fix.Status.Approvals = g.standing(fix)
		if err := g.addApproval(ctx, fix, approval); err != nil {
			return err
		}
		if g.quorate(fix) {
			fix.Status.Phase = ledger.Approved
		}
		return nil
	})
	return err
}

// lookUp finds what the request refers to, and refuses it if that is no longer on offer.
func (g *Gate) lookUp(ctx context.Context, request ledger.Request) (ledger.Occurrence, ledger.FixSpec, ledger.Fixes, error) {
	occurrence, err := g.config.Ledger.OpenOccurrence(ctx, request.Finding, request.Occurrence)
	if err != nil {
		return occurrence, ledger.FixSpec{}, nil, err
	}
	shown := occurrence.Report
	action, offered := shown.Action(request.Action)
	if !offered || action.Digest != request.Digest {
		return occurrence, ledger.FixSpec{}, nil, policy.Refusal("The finding has changed since that was offered. Read it again before you approve.")
	}
	fixes, err := g.config.Ledger.Fixes(ctx, request.Finding)
	return occurrence, ledger.FixSpec{
		Finding: request.Finding, Occurrence: occurrence.ID, Check: shown.Check, Reason: shown.Reason, Object: shown.Object, Action: action,
	}, fixes.Of(occurrence), err
}

func (g *Gate) addApproval(ctx context.Context, fix *ledger.Fix, approval ledger.Approval) error {
	fix.Status.Approvals = append(fix.Status.Approvals, approval)
	entry := fix.Entry(ledger.EventApproved)
	entry.Consequences = fix.Spec.Action.Consequences
	return g.config.Ledger.Queue(ctx, &fix.Status.Outbox, entry)
}

// standing returns the approvals that count: sealed, unexpired, and one per person.
func (g *Gate) standing(fix *ledger.Fix) []ledger.Approval {
	var standing []ledger.Approval
	for _, approval := range fix.Status.Approvals {
		sealed := g.isServer() && sameSeal(approval.Seal, g.approvalSeal(fix.Spec, approval))
		counted := slices.ContainsFunc(standing, func(a ledger.Approval) bool { return a.Actor.ID == approval.Actor.ID })
		if sealed && !counted && time.Since(approval.Time.Time) < g.config.Policy.ApprovalTTL {
			standing = append(standing, approval)
		}
	}
	return standing
}

func (g *Gate) quorate(fix *ledger.Fix) bool {
	return len(g.standing(fix)) >= g.config.Policy.Quorum(fix.Spec.Action.Risk)
}
