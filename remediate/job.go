package remediate

import (
	"context"
	"errors"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/state"
)

// job is one process's work on one Fix, from claiming it to giving it up.
type job struct {
	*Gate
	// fix is the newest version that this job has stored.
	fix   *v1.Fix
	name  string
	token string
}

// work is what is to be done with a Fix once it is claimed.
type work func(*job, context.Context) error

// run claims the Fix, provided that it is still as it was seen, and works on it.
// The claiming write also stores alsoEdit. It returns the Fix as it left it.
func (g *Gate) run(ctx context.Context, seen *v1.Fix, alsoEdit func(*v1.Fix) error, work work) (*v1.Fix, error) {
	claim := v1.NewClaim(g.config.Worker)
	fix, err := g.config.Store.UpsertFix(ctx, seen.Spec, func(fix *v1.Fix) error {
		if fix.ResourceVersion != seen.ResourceVersion {
			return state.ErrClaimLost
		}
		fix.Status.Claim = claim
		if alsoEdit == nil {
			return nil
		}
		return alsoEdit(fix)
	})
	if err != nil {
		return nil, err
	}
	j := &job{Gate: g, fix: fix, name: fix.Name, token: claim.Token}
	alive, stop := state.KeepAlive(ctx, func(ctx context.Context) error {
		_, err := j.edit(ctx, func(*v1.FixStatus) {})
		return err
	})
	defer stop()
	err = work(j, alive)
	return j.fix, err
}

// edit stores a change to the status, if the Fix is still this job's.
func (j *job) edit(ctx context.Context, change func(*v1.FixStatus), entries ...func(*v1.Fix) v1.Entry) (*v1.Fix, error) {
	fix, err := j.config.Store.UpdateFix(ctx, j.name, func(fix *v1.Fix) error {
		if fix.Status.Claim.Token != j.token {
			return state.ErrClaimLost
		}
		fix.Status.Claim.Beat = v1.Now()
		change(&fix.Status)
		for _, entry := range entries {
			if err := j.config.Store.Queue(ctx, &fix.Status.Outbox, entry(fix)); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, state.ErrNotFound) {
		return nil, state.ErrClaimLost
	}
	return fix, err
}

// store is edit, and returns only once the entries are in the log.
func (j *job) store(ctx context.Context, change func(*v1.FixStatus), entries ...func(*v1.Fix) v1.Entry) error {
	fix, err := j.edit(ctx, change, entries...)
	if err != nil {
		return err
	}
	j.fix = fix
	// An edit that gives the claim up also ends ctx, at the next beat.
	return j.flush(context.WithoutCancel(ctx))
}

func (j *job) flush(ctx context.Context) error {
	fix, err := j.config.Store.FlushFix(ctx, j.fix)
	if err == nil {
		j.fix = fix
	}
	return err
}
