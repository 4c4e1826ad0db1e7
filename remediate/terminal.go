package remediate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/write"
)

const pollEvery = 200 * time.Millisecond

// Apply approves and carries out an action with this process's own rights, which
// stand in for the Slack quorum. If somebody else is already at it, it calls
// waiting and waits for their outcome instead. It returns the finished Fix or,
// beside an error, the Fix as it last saw it stored, if it saw one.
func (g *Gate) Apply(ctx context.Context, of v1.Occurrence, action audit.Action, actor v1.Actor, waiting func()) (*v1.Fix, error) {
	_, spec, fixes, err := g.lookUp(ctx, v1.Request{Finding: of.Report.ID, Occurrence: of.ID, Action: action.Name, Digest: action.Digest})
	if err != nil {
		return nil, err
	}
	if cleared := fixes.Cleared(); cleared != nil {
		return cleared, nil
	}
	attempts := fixes.For(action)
	spec.Attempt = attempts.Attempt()
	// Taking over without the rights to finish would spend other people's approvals.
	if slices.ContainsFunc(attempts, func(fix *v1.Fix) bool { return !fix.Finished() && !fix.Status.Claim.Held() }) {
		if err := g.DryRun(ctx, action); write.Refused(err) && !write.Outdated(err) {
			return nil, policy.Refusal(fmt.Sprintf("The cluster would refuse to %v. The approval given in Slack still stands.", err))
		}
	}
	approve := func(fix *v1.Fix) error {
		fix.Status.Terminal = true
		if fix.Status.Phase == v1.Pending {
			fix.Status.Phase = v1.Approved
		}
		return g.addApproval(ctx, fix, v1.Approval{Actor: actor, Time: v1.Now()})
	}
	return g.awaitOutcome(ctx, spec, waiting, approve, (*job).carryOut)
}

// Settle waits for every terminal's fix on a finding, and closes those whose
// process has died. It returns them, finished, and makes none of their steps.
func (g *Gate) Settle(ctx context.Context, finding string, waiting func()) (v1.Fixes, error) {
	fixes, err := g.config.Store.Fixes(ctx, finding)
	if err != nil {
		return nil, err
	}
	fixes = slices.DeleteFunc(fixes, func(fix *v1.Fix) bool {
		return !fix.Status.Terminal || fix.Finished() && fix.Status.Outbox.Empty()
	})
	for i, fix := range fixes {
		if fixes[i], err = g.awaitOutcome(ctx, fix.Spec, waiting, nil, (*job).closeAbandoned); err != nil {
			return nil, err
		}
	}
	return fixes, nil
}

// awaitOutcome waits until the Fix is finished, doing the work itself if nobody else is.
func (g *Gate) awaitOutcome(ctx context.Context, spec v1.FixSpec, waiting func(), alsoEdit func(*v1.Fix) error, work work) (last *v1.Fix, err error) {
	waiting = sync.OnceFunc(waiting)
	err = wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
		seen, err := g.config.Store.UpsertFix(ctx, spec, func(*v1.Fix) error { return state.ErrUnchanged })
		if err != nil {
			return false, err
		}
		if last = seen; seen.Finished() {
			return true, nil
		}
		if !g.free(seen) {
			waiting()
			return false, nil
		}
		// Ctrl-C must not leave a write without its outcome.
		left, err := g.run(context.WithoutCancel(ctx), seen, alsoEdit, work)
		if left != nil {
			last, alsoEdit = left, nil
		}
		if errors.Is(err, state.ErrClaimLost) {
			return false, nil
		}
		return last.Finished(), err
	})
	if err == nil {
		_, err = g.config.Store.FlushFix(ctx, last)
	}
	return last, err
}
