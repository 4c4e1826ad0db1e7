package remediate

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/unjam/unjam/internal/ledger"
)

const pollEvery = 200 * time.Millisecond

// Apply approves and carries out a request with this process's own rights, which
// stand in for the Slack quorum. If somebody else is already at it, it waits for
// their outcome instead. It returns the finished Fix or, beside an error, the
// Fix as it last stored it, if it stored any.
func (g *Gate) Apply(ctx context.Context, request ledger.Request) (*ledger.Fix, error) {
	_, spec, fixes, err := g.lookUp(ctx, request)
	if err != nil {
		return nil, err
	}
	if cleared := fixes.Cleared(); cleared != nil {
		return cleared, nil
	}
	spec.Attempt = fixes.For(spec.Action).Attempt()
	approve := func(fix *ledger.Fix) error {
		fix.Status.Terminal = true
		if fix.Status.Phase == ledger.Pending {
			fix.Status.Phase = ledger.Approved
		}
		return g.addApproval(ctx, fix, ledger.Approval{Actor: request.Actor, Time: ledger.Now()})
	}
	return g.seeThrough(ctx, spec, approve, (*job).carryOut)
}

// Settle waits for every fix under way on a finding, and closes those whose
// process has died. It returns them, finished. It changes nothing but the ledger.
func (g *Gate) Settle(ctx context.Context, finding string) (ledger.Fixes, error) {
	fixes, err := g.config.Ledger.Fixes(ctx, finding)
	if err != nil {
		return nil, err
	}
	fixes = slices.DeleteFunc(fixes, func(fix *ledger.Fix) bool {
		if fix.Finished() {
			return fix.Status.Outbox.Empty()
		}
		return !fix.Status.Claim.Held()
	})
	for i, fix := range fixes {
		if fixes[i], err = g.seeThrough(ctx, fix.Spec, nil, (*job).closeAbandoned); err != nil {
			return nil, err
		}
	}
	return fixes, nil
}

// seeThrough waits until the Fix is finished, doing the work itself if nobody else is.
func (g *Gate) seeThrough(ctx context.Context, spec ledger.FixSpec, alsoEdit func(*ledger.Fix) error, work func(*job, context.Context) error) (fix *ledger.Fix, err error) {
	err = wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
		fix, err = g.config.Ledger.UpsertFix(ctx, spec, func(*ledger.Fix) error { return ledger.ErrUnchanged })
		if err != nil || fix.Finished() || !g.free(fix) {
			return err == nil && fix.Finished(), err
		}
		// Ctrl-C must not leave a write without its outcome.
		fix, err = g.run(context.WithoutCancel(ctx), fix, alsoEdit, work)
		if errors.Is(err, ledger.ErrClaimLost) {
			return false, nil
		}
		return err == nil && fix.Finished(), err
	})
	if err == nil {
		_, err = g.config.Ledger.FlushFix(ctx, fix)
	}
	return fix, err
}
