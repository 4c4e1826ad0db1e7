package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/kube"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/text"
	"github.com/unjam/unjam/internal/write"
	"github.com/unjam/unjam/remediate"
)

// Wish is what the person asked for.
type Wish struct {
	ID string
	// Action and Digest may be empty.
	Action, Digest string
	DryRun, Yes    bool
}

// Console is one person's sitting.
type Console struct {
	Gate    *remediate.Gate
	Store   *state.Store
	Cluster *rest.Config
	// Audit is called if the ledger does not have the finding.
	Audit func() (audit.Report, error)

	In           io.Reader
	Out, Prompts io.Writer
}

// Fix shows the action, asks, and applies it. It returns the Fix, if there came
// to be one. A no, from the person or from the gate, is a policy.Refusal.
func (c Console) Fix(ctx context.Context, wish Wish) (*v1.Fix, error) {
	c.In = bufio.NewReader(c.In)
	screen := NewTerminal(c.Out)
	err := c.Store.Ready(ctx)
	// Without the ledger, or the right to read it, the fix can still be shown.
	hasState := err == nil
	if !hasState && !errors.Is(err, state.ErrNotInstalled) && !kube.Refused(err) {
		return nil, err
	}
	if hasState && !wish.DryRun {
		if earlier, err := c.settle(ctx, screen, wish.ID); earlier != nil || err != nil {
			return earlier, err
		}
	}
	began := time.Now()
	finding, err := c.find(ctx, wish, hasState)
	if err != nil {
		return nil, err
	}
	screen.Finding(finding, began)
	action, err := choose(finding, wish)
	if err != nil {
		for _, offered := range finding.Actions {
			screen.Action(offered)
		}
		return nil, err
	}
	screen.Action(action)
	screen.Writes(action)
	fmt.Fprintln(c.Out)
	if wish.DryRun {
		return nil, c.dryRun(ctx, screen, action)
	}
	if !wish.Yes && !c.ask(ctx, fmt.Sprintf("Apply %s?", action.Name)) {
		return nil, refuse("Nothing was changed. Answer y, or pass --yes, to apply it.")
	}
	fix, err := c.apply(ctx, finding, action, began)
	if errors.Is(err, state.ErrNotInstalled) {
		if err = c.offerInit(ctx, wish); err == nil {
			fix, err = c.apply(ctx, finding, action, began)
		}
	}
	switch {
	case err == nil:
		return fix, verdict(screen, fix)
	case fix != nil && (fix.Wrote() || !fix.Status.Terminal && fix.Status.Phase != v1.Pending):
		return fix, fmt.Errorf("%w\nthe fix may have been applied; run this again to find out and to record its outcome", err)
	}
	return nil, unrecorded(err, action)
}

// settle first sees any terminal fix that is under way to its end. If that leaves nothing to do, it returns it.
func (c Console) settle(ctx context.Context, screen *Terminal, id string) (*v1.Fix, error) {
	settled, err := c.Gate.Settle(ctx, id, c.waiting)
	for _, fix := range settled {
		fmt.Fprintf(c.Out, "An earlier fix was approved by %s.\n", text.Line(text.List(fix.Approvers(), 5)))
		err := verdict(screen, fix)
		if fix.Status.Cleared {
			return fix, err
		} else if err != nil {
			fmt.Fprintln(c.Out, text.Line(err.Error()))
		}
	}
	return nil, err
}

func (c Console) offerInit(ctx context.Context, wish Wish) error {
	offer := fmt.Sprintf("A fix is recorded in unjam's store: three CRDs and namespace %s, which this cluster lacks.", c.Store.Namespace())
	if wish.Yes {
		fmt.Fprintln(c.Prompts, offer, "Running unjam init.")
	} else if !c.ask(ctx, offer+" Run unjam init?") {
		return refuse("Nothing was changed, since there would be no record of it.")
	}
	return c.Store.InstallMissing(ctx)
}

func (c Console) ask(ctx context.Context, question string) bool {
	fmt.Fprintf(c.Prompts, "%s [y/N] ", question)
	answered := make(chan string, 1)
	go func() {
		var answer string
		_, _ = fmt.Fscanln(c.In, &answer) // No answer is a no.
		answered <- answer
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(c.Prompts)
		return false
	case answer := <-answered:
		if answer == "" || !IsTerminal(c.Prompts) {
			fmt.Fprintln(c.Prompts)
		}
		return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
	}
}

// apply enters the finding in the ledger as the person saw it, then passes the gate.
func (c Console) apply(ctx context.Context, finding audit.Finding, action audit.Action, seen time.Time) (*v1.Fix, error) {
	user, err := kube.WhoAmI(ctx, c.Cluster)
	if err != nil {
		return nil, err
	}
	stored, err := c.Store.Enter(ctx, finding, seen)
	if err != nil {
		return nil, err
	}
	return c.Gate.Apply(ctx, stored.Spec, action, v1.Actor{ID: user, Name: user}, c.waiting)
}

func (c Console) waiting() {
	fmt.Fprintln(c.Prompts, "Another process is at this fix, or died at it. Waiting to see which.")
}

func (c Console) dryRun(ctx context.Context, screen *Terminal, action audit.Action) error {
	if err := c.Gate.DryRun(ctx, action); write.Refused(err) {
		return refuse("The cluster would refuse to %v.", err)
	} else if err != nil {
		return err
	}
	screen.Verdict(true, "Dry run passed.", "Nothing was changed. By hand, and without a record, it is:")
	for _, command := range write.ByHand(action) {
		fmt.Fprintln(c.Out, " ", text.Line(command))
	}
	return nil
}

// unrecorded gives the manual way when only the ledger stands between the person and the fix.
func unrecorded(err error, action audit.Action) error {
	if _, refused := errors.AsType[policy.Refusal](err); refused {
		return err
	}
	return write.WithCommands(fmt.Errorf("nothing was changed, because it could not be recorded: %w", err), write.ByHand(action))
}

func verdict(screen *Terminal, fix *v1.Fix) error {
	name, status := fix.Spec.Action.Name, fix.Status
	switch status.Phase {
	case v1.Applied:
		screen.Verdict(true, fmt.Sprintf("Applied %s.", name), status.Outcome)
		return nil
	case v1.Refused:
		return refuse("Did not apply %s. %s", name, status.Outcome)
	case v1.Unknown:
		return fmt.Errorf("the outcome of %s is unknown. %s", name, status.Outcome)
	}
	return fmt.Errorf("%s failed. %s", name, status.Outcome)
}
