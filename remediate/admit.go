package remediate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/write"
)

const (
	// raceTries is how often an object may change between its re-check and its dry run.
	raceTries = 3
	// retryLimit is how many rounds may fail to ask the cluster before a Fix
	// ends. Rounds in which the ledger is down too do not count.
	retryLimit = 5
)

// changed is the live finding, when it no longer offers what was approved.
type changed audit.Finding

func (c changed) Error() string {
	return "It has changed since it was shown, so the approval no longer fits. Now: " + c.Summary
}

// carryOut takes an approved Fix to its outcome, from wherever it stands.
func (j *job) carryOut(ctx context.Context) error {
	if err := j.flush(ctx); err != nil {
		return err
	}
	if err := j.settleSentStep(ctx); err != nil {
		return j.retryLater(ctx, err)
	}
	if j.inDoubt() || j.allDone() || !j.ownsIntent() {
		return j.close(ctx, interrupted)
	}
	action, err := j.admit(ctx)
	if refusal, refused := errors.AsType[policy.Refusal](err); refused {
		return j.finish(ctx, string(refusal))
	}
	if _, outdated := errors.AsType[changed](err); outdated {
		return j.finish(ctx, err.Error(), func(s *v1.FixStatus) { s.Outdated = true })
	}
	switch {
	case errors.Is(err, audit.ErrGone):
		return j.finish(ctx, "Nothing is wrong with it any more.", func(s *v1.FixStatus) { s.Cleared = true })
	case err != nil:
		return j.retryLater(ctx, err)
	}
	return j.apply(ctx, action)
}

// admit returns the approved action, derived afresh and dry-run.
func (j *job) admit(ctx context.Context) (action audit.Action, err error) {
	if j.fix.Status.Phase != v1.Applying {
		if err := j.underCap(ctx, j.name); err != nil {
			return action, err
		}
	}
	for range raceTries {
		if action, err = j.derive(ctx); err != nil {
			return action, err
		}
		if err = j.DryRun(ctx, action); !write.Outdated(err) {
			break
		}
	}
	if write.Refused(err) {
		return action, policy.Refusal(fmt.Sprintf("The cluster refused a dry run: %v.", err))
	}
	return action, err
}

// derive trusts nothing in the Fix but that it says what people saw. The
// auditor wrote that, so it must equal what the live cluster gives.
func (j *job) derive(ctx context.Context) (audit.Action, error) {
	spec := j.fix.Spec
	live, err := j.Recheck(ctx, spec.Check, spec.Object)
	if err != nil {
		return audit.Action{}, err
	}
	action, offered := live.Action(spec.Action.Name)
	if !offered || live.ID != spec.Finding || action.Digest != spec.Action.Digest || action.Risk != spec.Action.Risk ||
		action.ExternalID != spec.Action.ExternalID || !slices.Equal(action.Consequences, spec.Action.Consequences) {
		return action, changed(live)
	}
	if !j.fix.Status.Terminal && !j.config.Policy.Allows(action.Name, policy.Targets(action)) {
		return action, policy.Refusal("This installation does not allow that action there.")
	}
	return action, nil
}

// underCap also counts fixes that are being admitted elsewhere right now. Each
// has claimed before it counts, so two cannot both take the last place.
func (g *Gate) underCap(ctx context.Context, name string) error {
	limit := g.config.Policy.FixesPerHour
	if limit == 0 {
		return nil
	}
	fixes, err := g.config.Store.Fixes(ctx, "")
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(fixes, func(fix *v1.Fix) bool {
		return fix.Name == name || !fix.Status.Claim.Held() && time.Since(fix.Status.StartedAt.Time) > time.Hour
	})
	if len(others) >= limit {
		return policy.Refusal(fmt.Sprintf("The cap on fixes per hour, %d, is reached. Approve it again later.", limit))
	}
	return nil
}

// retryLater gives the Fix up for another round, so that an API server's restart
// costs no approval. A person at a terminal is told at once.
func (j *job) retryLater(ctx context.Context, cause error) error {
	if !j.isServer() || j.fix.Status.Retries >= retryLimit {
		return j.finish(ctx, fmt.Sprintf("The cluster could not be asked: %v.", cause))
	}
	return errors.Join(cause, j.store(ctx, func(s *v1.FixStatus) {
		s.Retries++
		s.Claim = v1.Claim{}
	}))
}
