package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/install"
	"github.com/unjam/unjam/internal/testenv/largecluster"
)

// clicked is how many faults are fixed: one of each sort that the fleet plants.
const clicked = 4

// clicks times approvals through `unjam serve`, each up to the message that says applied.
func (b *bench) clicks(ctx context.Context) error {
	r, err := install.New(ctx, b.lab, b.binary, fmt.Sprint("unjam-", time.Now().Unix()))
	if err != nil {
		return err
	}
	defer r.Slack.Close()
	faults := b.fleet.Faults()
	faults = faults[:min(clicked, len(faults))]
	args := []string{"audit", "--min-age", "0s"}
	for _, fault := range faults {
		args = append(args, "-n", fault.Object.Namespace)
	}
	if err := r.Run(ctx, r.Auditor, args...).Err(); err != nil {
		return err
	}
	server, err := r.Serve(ctx, r.Fixer)
	if err != nil {
		return err
	}
	defer server.Kill()
	for _, fault := range faults {
		if err := errors.Join(click(ctx, r, fault), fault.Plant(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func click(ctx context.Context, r *install.Installation, fault largecluster.Fault) error {
	button, err := r.Button(fault.Object, fault.Action)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := r.Slack.Click(ctx, install.OnCall, button); err != nil {
		return err
	}
	// Await's pauses are too long for timing.
	var shown string
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, testenv.Patience, true, func(context.Context) (bool, error) {
		message, err := r.Message(fault.Object)
		shown = message.Body()
		return strings.Contains(shown, "Applied "+fault.Action), err
	}); err != nil {
		return fmt.Errorf("%w, while the message says:\n%s", err, shown)
	}
	row(fmt.Sprintf("click to verified fix: %s %s", fault.Action, fault.Object.Name), cost{Wall: time.Since(began)}, 0, 0)
	return nil
}
