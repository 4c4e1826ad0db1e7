package remediate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/write"
)

const (
	pollEvery = 200 * time.Millisecond
	// batchSize is how many objects one Fix holds at most.
	batchSize = 50
)

// Apply approves and carries out an action with this process's own rights, which
// stand in for the Slack quorum. If somebody else is already at it, it calls
// waiting and waits for their outcome instead. It returns the finished Fix or,
// beside an error, the Fix as it last saw it stored, if it saw one.
//
// An action on many objects is applied in batches, each a Fix with records of its own.
// Apply returns the last of them, or the first that is not applied.
func (g *Gate) Apply(
	ctx context.Context, of v1.Occurrence, action audit.Action, actor v1.Actor, reason string, waiting func(),
) (*v1.Fix, error) {
	offer, err := g.lookUp(ctx, v1.Request{Finding: of.Report.ID, Occurrence: of.ID, Action: action.Name, Digest: action.Digest})
	if err != nil {
		return nil, err
	}
	if cleared := offer.fixes.Cleared(); cleared != nil {
		return cleared, nil
	}
	spec, attempts := offer.spec, offer.fixes.For(action)
	spec.Action, spec.Attempt = action, attempts.Attempt()
	// Taking over without the rights to finish would spend other people's approvals.
	if slices.ContainsFunc(attempts, func(fix *v1.Fix) bool { return !fix.Finished() && !fix.Status.Claim.Held() }) {
		if err := g.DryRun(ctx, action); write.Refused(err) && !write.Outdated(err) {
			return nil, refuse("The cluster would refuse to %v. The approval given in Slack still stands.", err)
		}
	}
	approve := func(fix *v1.Fix) error {
		fix.Status.Terminal, fix.Status.OwnRules = true, g.config.OwnRules
		if fix.Status.Phase == v1.Pending {
			fix.Status.Phase = v1.Approved
		}
		return g.addApproval(ctx, fix, v1.Approval{Actor: actor, Time: g.now(), Reason: reason})
	}
	if action.Objects <= batchSize {
		return g.awaitOutcome(ctx, spec, waiting, approve, (*job).carryOut)
	}
	// Even batches keep the last one large enough to be reported as the same finding.
	var fix *v1.Fix
	count := len(action.Steps)
	spec.Batches = (count + batchSize - 1) / batchSize
	for i := range spec.Batches {
		batch := action.Steps[i*count/spec.Batches : (i+1)*count/spec.Batches]
		spec.Batch, spec.Action.Objects = i+1, len(batch)
		next, err := g.awaitOutcome(ctx, spec, waiting, approve, func(j *job, ctx context.Context) error {
			j.batch = batch
			return j.carryOut(ctx)
		})
		if next != nil {
			fix = next
		}
		if err != nil || fix.Status.Phase != v1.Applied {
			return fix, err
		}
	}
	return fix, nil
}

// Settle waits for every terminal's fix on a finding, closes those whose process has died,
// and checks the result of any that waits for one. It returns them, and makes none of their steps.
func (g *Gate) Settle(ctx context.Context, finding string, waiting func()) (v1.Fixes, error) {
	fixes, err := g.store.Fixes(ctx, finding)
	if err != nil {
		return nil, err
	}
	fixes = slices.DeleteFunc(fixes, func(fix *v1.Fix) bool {
		return !fix.Status.Terminal || fix.Finished() && fix.Status.Outbox.Empty() && fix.Status.Result.State != v1.Waiting
	})
	for i, fix := range fixes {
		if fix, err = g.awaitOutcome(ctx, fix.Spec, waiting, nil, (*job).closeAbandoned); err != nil {
			return nil, err
		}
		if fixes[i], err = g.CheckResult(ctx, fix); err != nil {
			return nil, err
		}
	}
	return fixes, nil
}

// awaitOutcome waits until the Fix is finished, doing the work itself if nobody else is.
func (g *Gate) awaitOutcome(
	ctx context.Context, spec v1.FixSpec, waiting func(), alsoEdit func(*v1.Fix) error, work work,
) (last *v1.Fix, err error) {
	waiting = sync.OnceFunc(waiting)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
		var seen *v1.Fix
		if last == nil {
			seen, err = g.store.OpenFix(ctx, spec)
		} else {
			seen, err = g.store.UpdateFix(ctx, last, func(*v1.Fix) error { return state.ErrUnchanged })
		}
		if err != nil {
			return false, err
		}
		// Anyone who may write Fixes can store one under the name that this action would get.
		if !sameSpec(seen.Spec, spec) {
			return false, refuse("Fix %s is stored already, and is not the fix that was shown, so nothing was changed. "+
				"If it was approved in Slack, use the same version of unjam as the server. Otherwise find out who made it.", seen.Name)
		}
		if last = seen; seen.Finished() {
			_, err = g.store.FlushFix(ctx, seen)
			return true, err
		}
		if !g.free(seen) {
			waiting()
			return false, nil
		}
		left, err := g.run(ctx, seen, alsoEdit, work)
		if left != nil {
			last, alsoEdit = left, nil
		}
		if errors.Is(err, state.ErrClaimLost) {
			return false, nil
		}
		return last.Finished(), err
	})
	return last, err
}
