package remediate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/kube"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/state"
)

// Work is one round of a server's duty. It carries out what is approved, resumes
// or closes what a dead process left, ends part-approvals that no longer count,
// and clears away what finished longer ago than retention. It calls tell for each
// Fix that it ends, and with the cause for each that the ledger's refusal holds
// up. Only one round may run at a time.
func (g *Gate) Work(ctx context.Context, retention time.Duration, tell func(*v1.Fix, error)) error {
	fixes, err := g.config.Store.Fixes(ctx, "")
	if err != nil {
		return err
	}
	var problems []error
	for _, fix := range fixes {
		if ctx.Err() != nil {
			break
		}
		// Work that has begun is finished, even if the server is told to stop.
		if err := g.reconcileFix(context.WithoutCancel(ctx), fix, retention, tell); err != nil && !errors.Is(err, state.ErrClaimLost) {
			problems = append(problems, fmt.Errorf("fix %s: %w", fix.Name, err))
		}
	}
	return errors.Join(problems...)
}

func (g *Gate) reconcileFix(ctx context.Context, fix *v1.Fix, retention time.Duration, tell func(*v1.Fix, error)) error {
	var work work
	switch {
	case fix.Finished():
		return g.removeIfOld(ctx, fix, retention)
	case !g.free(fix):
		return nil
	case fix.Status.Phase == v1.Pending:
		why, err := g.lapsed(ctx, fix)
		if why == "" {
			_, flushErr := g.config.Store.FlushFix(ctx, fix)
			return errors.Join(err, flushErr)
		}
		work = func(j *job, ctx context.Context) error { return j.close(ctx, why) }
	case fix.Status.Terminal:
		work = (*job).closeAbandoned
	case !g.quorate(fix):
		work = func(j *job, ctx context.Context) error {
			return j.close(ctx, "Its approval expired before it could be carried out, or did not come from Slack.")
		}
	default:
		work = (*job).carryOut
	}
	ended, err := g.run(ctx, fix, nil, work)
	if ended != nil && ended.Finished() {
		tell(ended, nil)
	} else if errors.Is(err, state.ErrUnwritable) && kube.Refused(err) && fix.Status.Phase != v1.Pending {
		tell(cmp.Or(ended, fix), err)
	}
	return err
}

// free reports whether the Fix can be claimed. A claim in this worker's own name
// is a dead predecessor's, or one that an earlier round failed to give up.
func (g *Gate) free(fix *v1.Fix) bool {
	return fix.Status.Claim.Worker == g.config.Worker || g.watchdog.Free(fix.Status.Claim)
}

// lapsed says why a part-approval no longer counts, or nothing if it does.
func (g *Gate) lapsed(ctx context.Context, fix *v1.Fix) (why string, err error) {
	if len(g.standing(fix)) == 0 {
		return "Its approval expired before enough people had approved.", nil
	}
	_, _, _, err = g.lookUp(ctx, fix.Spec.Request())
	if _, void := errors.AsType[policy.Refusal](err); void {
		return "Its approval is void, because the finding changed before enough people had approved.", nil
	}
	return "", err
}

// removeIfOld keeps a Fix while its Finding shows it, and for at least as long as the
// hourly cap counts it.
func (g *Gate) removeIfOld(ctx context.Context, fix *v1.Fix, retention time.Duration) error {
	fix, err := g.config.Store.FlushFix(ctx, fix)
	if err != nil || time.Since(fix.Status.FinishedAt.Time) < max(retention, time.Hour) || time.Since(g.keptAt[fix.Name]) < time.Hour {
		return err
	}
	finding, err := g.config.Store.Finding(ctx, fix.Spec.Finding)
	if err == nil && finding.Spec.ID == fix.Spec.Occurrence {
		g.keptAt[fix.Name] = time.Now()
		return nil
	} else if err != nil && !errors.Is(err, state.ErrNotFound) {
		return err
	}
	delete(g.keptAt, fix.Name)
	return g.config.Store.RemoveFix(ctx, fix)
}
