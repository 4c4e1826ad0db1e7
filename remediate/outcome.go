package remediate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/text"
)

const interrupted = "unjam was interrupted."

// verifyPauses give a controller a moment to react to the write.
var verifyPauses = []time.Duration{0, 200 * time.Millisecond, 800 * time.Millisecond, 2 * time.Second}

func (j *job) closeAbandoned(ctx context.Context) error {
	return j.close(ctx, "The process that was applying it stopped.")
}

// close ends the Fix without a further step. It says why unless every step landed.
func (j *job) close(ctx context.Context, why string) error {
	if err := j.settleSentStep(ctx); err != nil {
		return j.retryLater(ctx, err)
	}
	if j.allDone() {
		why = ""
	}
	if !j.allDone() && !j.inDoubt() {
		return j.finish(ctx, why)
	}
	seen, cleared := j.verify(ctx)
	return j.finish(ctx, why+" "+seen, func(s *v1.FixStatus) { s.Cleared = cleared })
}

// verify re-checks the finding, and says what it saw.
func (j *job) verify(ctx context.Context) (seen string, cleared bool) {
	for _, pause := range verifyPauses {
		time.Sleep(pause)
		live, err := j.Recheck(ctx, j.fix.Spec.Check, j.fix.Spec.Object)
		if errors.Is(err, audit.ErrGone) {
			return "A re-check finds nothing wrong any more.", true
		} else if err != nil {
			seen = fmt.Sprintf("It could not be verified: %v.", err)
			continue
		}
		if live.Reason != j.fix.Spec.Reason {
			return "A re-check finds that gone, and this in its place: " + live.Summary, true
		}
		seen = "A re-check still finds this: " + live.Summary
		if _, stillToDo := live.Action(j.fix.Spec.Action.Name); !stillToDo {
			break
		}
	}
	return seen, false
}

var events = map[v1.Phase]v1.Event{
	v1.Applied: v1.EventApplied, v1.Failed: v1.EventFailed,
	v1.Unknown: v1.EventUnknown, v1.Refused: v1.EventRefused,
}

// finish stores and logs the one outcome, which follows from the steps alone.
func (j *job) finish(ctx context.Context, why string, changes ...func(*v1.FixStatus)) error {
	late := j.lateLandings(ctx)
	trouble := j.handOver(ctx, late)
	err := j.store(ctx, func(s *v1.FixStatus) {
		for _, change := range changes {
			change(s)
		}
		for _, i := range late {
			s.Steps[i].State = v1.Sent
		}
		s.Phase, s.FinishedAt, s.Claim = phaseOf(s.Steps), v1.Now(), v1.Claim{}
		s.Outcome = strings.Join(strings.Fields(why+" "+account(s.Steps)+" "+trouble), " ")
	}, func(fix *v1.Fix) v1.Entry {
		entry := fix.Entry(events[fix.Status.Phase])
		entry.Detail = fix.Status.Outcome
		return entry
	})
	if j.fix.Finished() && j.ownsIntent() {
		j.announce(context.WithoutCancel(ctx))
	}
	return err
}

// handOver completes every write that landed or may have, and words any failure.
func (j *job) handOver(ctx context.Context, late []int) (trouble string) {
	if !j.ownsIntent() {
		return "These steps are as another process recorded them, and no server has vouched for them."
	}
	for i, step := range j.fix.Status.Steps {
		if step.State == v1.Planned && !slices.Contains(late, i) {
			continue
		}
		if err := j.writer.HandOver(ctx, withoutBody(step)); err != nil {
			trouble += fmt.Sprintf(" The fields written could not be handed to %s, whose next apply may conflict: %v.", step.HandOverTo, err)
		}
	}
	return trouble
}

// announce leaves a Kubernetes Event on each object that was written. It is a
// courtesy: the log is the record, and a terminating namespace takes no Events.
func (j *job) announce(ctx context.Context) {
	for _, step := range j.fix.Status.Steps {
		if step.State != v1.Done {
			continue
		}
		note := fmt.Sprintf("%s (action %s on finding %s, approved by %s)",
			text.Clip(step.Description, 150), j.fix.Spec.Action.Name, j.fix.Spec.Finding, text.List(j.fix.Approvers(), 3))
		if err := j.writer.Event(ctx, withoutBody(step), note); err != nil {
			j.config.Log.Info("no Event was left on the fixed object", "object", step.Object.String(), "cause", err)
		}
	}
}

func phaseOf(steps []v1.Step) v1.Phase {
	switch {
	case len(steps) == 0:
		return v1.Refused
	case slices.ContainsFunc(steps, isSent):
		return v1.Unknown
	case slices.ContainsFunc(steps, func(s v1.Step) bool { return s.State != v1.Done }):
		return v1.Failed
	}
	return v1.Applied
}

// account says which steps took effect, unless all did.
func account(steps []v1.Step) string {
	byState := map[v1.StepState][]audit.Ref{}
	for _, step := range steps {
		byState[step.State] = append(byState[step.State], step.Object)
	}
	if len(byState[v1.Planned]) == len(steps) {
		return "Nothing was changed."
	}
	if len(byState[v1.Done]) == len(steps) {
		return ""
	}
	var sentences []string
	for _, part := range []struct {
		state v1.StepState
		lead  string
	}{{v1.Done, "Took effect on"}, {v1.Sent, "May or may not have taken effect on"}, {v1.Planned, "Did not touch"}} {
		if objects := byState[part.state]; len(objects) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s %s.", part.lead, text.List(objects, 10)))
		}
	}
	return strings.Join(sentences, " ")
}
