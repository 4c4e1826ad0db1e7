package remediate

import (
	"context"
	"fmt"
	"slices"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/write"
)

// apply logs the intent, unless that was done before a crash, and makes the
// writes that are still to be made.
func (j *job) apply(ctx context.Context, action audit.Action) error {
	if j.fix.Status.Phase != v1.Applying {
		if err := j.store(ctx, func(s *v1.FixStatus) {
			s.Phase, s.StartedAt, s.Steps = v1.Applying, v1.Now(), plan(action)
			s.IntentSeal = j.intentSeal(j.fix.Spec, s.Steps)
		}, func(fix *v1.Fix) v1.Entry { return fix.Entry(v1.EventIntent) }); err != nil {
			return err
		}
	}
	if len(j.fix.Status.Steps) != len(action.Steps) {
		return j.finish(ctx, "Its stored intent does not match the action.")
	}
	for i, step := range action.Steps {
		planned := j.fix.Status.Steps[i]
		if planned.State == v1.Done {
			continue
		}
		// Under the intent's guards a step can land once, however often it is sent.
		step.UID, step.ResourceVersion = planned.UID, planned.ResourceVersion
		if err := j.mark(ctx, i, v1.Sent); err != nil {
			return err
		}
		err := j.writer.Apply(ctx, step)
		if err != nil && !write.Refused(err) {
			return j.retryLater(ctx, err)
		}
		if err != nil {
			return j.finish(ctx, fmt.Sprintf("The cluster refused to %v.", err), func(s *v1.FixStatus) { s.Steps[i].State = v1.Planned })
		}
		if err := j.mark(ctx, i, v1.Done); err != nil {
			return err
		}
	}
	return j.close(ctx, "")
}

func plan(action audit.Action) []v1.Step {
	var steps []v1.Step
	for _, step := range action.Steps {
		steps = append(steps, v1.Step{
			State: v1.Planned, Description: step.Description, Verb: step.Verb, Object: step.Object, Resource: step.Resource,
			UID: step.UID, ResourceVersion: step.ResourceVersion, HandOverTo: step.HandOverTo, Earlier: step.Earlier,
		})
	}
	return steps
}

// withoutBody is enough of a step to read its object or hand its fields over.
func withoutBody(step v1.Step) audit.Step {
	return audit.Step{
		Verb: step.Verb, Object: step.Object, Resource: step.Resource, UID: step.UID, HandOverTo: step.HandOverTo, Confidential: true,
	}
}

func (j *job) mark(ctx context.Context, step int, state v1.StepState) error {
	return j.store(ctx, func(s *v1.FixStatus) { s.Steps[step].State = state })
}

// settleSentStep looks at the write that was in flight when a worker stopped.
// If its guard still holds, it did not land. Otherwise it stays in doubt: the
// object changed, and nothing says who changed it.
func (j *job) settleSentStep(ctx context.Context) error {
	at := slices.IndexFunc(j.fix.Status.Steps, isSent)
	if at < 0 {
		return nil
	}
	if untouched, err := j.untouched(ctx, j.fix.Status.Steps[at]); !untouched {
		return err
	}
	return j.store(ctx, func(s *v1.FixStatus) { s.Steps[at].State, s.Steps[at].Resent = v1.Planned, true })
}

// untouched reports whether the step's guard is known to hold still.
func (j *job) untouched(ctx context.Context, step v1.Step) (bool, error) {
	current, err := j.writer.Current(ctx, withoutBody(step))
	if err != nil || current == nil {
		return err == nil && step.Verb == audit.Create, err
	}
	return current.UID == step.UID && current.ResourceVersion == step.ResourceVersion, nil
}

// lateLandings returns the steps that a worker gave up on, and whose objects
// have changed since: such a write may have been slow, not lost.
func (j *job) lateLandings(ctx context.Context) (steps []int) {
	for i, step := range j.fix.Status.Steps {
		if !step.Resent || step.State == v1.Done {
			continue
		}
		if untouched, _ := j.untouched(ctx, step); !untouched { // Unreadable is in doubt too.
			steps = append(steps, i)
		}
	}
	return steps
}

func isSent(step v1.Step) bool { return step.State == v1.Sent }

func (j *job) inDoubt() bool { return slices.ContainsFunc(j.fix.Status.Steps, isSent) }

func (j *job) allDone() bool { return phaseOf(j.fix.Status.Steps) == v1.Applied }
