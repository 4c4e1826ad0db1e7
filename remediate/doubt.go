package remediate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/write"
)

const (
	// sendWithin is how soon after it is noted as sent a write must leave.
	sendWithin = 10 * time.Second
	// landsWithin is how long after that note the write can still land, with some to spare.
	landsWithin = sendWithin + write.Timeout + 5*time.Second
)

func isSent(step v1.Step) bool { return step.State == v1.Sent }

func (j *job) inDoubt() bool { return slices.ContainsFunc(j.fix.Status.Steps, isSent) }

// settleSentStep looks at the write whose answer was never seen. If its guard still
// holds, it has not landed yet, and may be sent again. Otherwise it stays in doubt:
// the object changed, and nothing says who changed it.
func (j *job) settleSentStep(ctx context.Context) error {
	at := slices.IndexFunc(j.fix.Status.Steps, isSent)
	if at < 0 {
		return nil
	}
	if untouched, err := j.untouched(ctx, j.fix.Status.Steps[at]); !untouched {
		return err
	}
	return j.save(ctx, func(s *v1.FixStatus) { s.Steps[at].State, s.Steps[at].Resent = v1.Planned, true })
}

// untouched reports whether the step's guard is known to hold still.
func (j *job) untouched(ctx context.Context, step v1.Step) (bool, error) {
	current, err := j.writer.Current(ctx, withoutBody(step))
	if err != nil || current == nil {
		return err == nil && step.Verb == audit.Create, err
	}
	return current.UID == step.UID && current.ResourceVersion == step.ResourceVersion, nil
}

// awaitLateWrite comes before any outcome. A write whose answer was never seen may be
// slow, not lost, so it counts as not made only once it can no longer land.
func (j *job) awaitLateWrite(ctx context.Context) error {
	at := slices.IndexFunc(j.fix.Status.Steps, func(s v1.Step) bool { return s.Resent && s.State == v1.Planned })
	for at >= 0 {
		over := j.sentAgo(at) > landsWithin
		if untouched, _ := j.untouched(ctx, j.fix.Status.Steps[at]); !untouched { // Unreadable is in doubt too.
			return j.save(ctx, func(s *v1.FixStatus) { s.Steps[at].State = v1.Sent })
		}
		if over {
			break
		}
		if err := j.pause(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

// sentAgo returns the least time since the step was sent. Its first call starts the count.
func (j *job) sentAgo(step int) time.Duration {
	return j.watchdog.Age(fmt.Sprint(j.fix.UID, "/", step), j.fix.Status.Steps[step].SentAt.Time, j.clock.Now())
}
