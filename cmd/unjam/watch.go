package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/unjam/unjam/internal/terminal"
	"github.com/unjam/unjam/internal/text"
)

func (a *app) watchCommand() *cobra.Command {
	var flags auditFlags
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Audit now, and then on UNJAM_SCHEDULE",
		Long: `Audit now, and then on UNJAM_SCHEDULE, for those without a CronJob.

An audit that fails is logged, and the next still happens. Audits never overlap: a slot
that passes during one is skipped. Settings and rules are read once, at the start.`,
		Example: `  UNJAM_SCHEDULE='*/15 * * * *' unjam watch
  UNJAM_SCHEDULE='@every 5m' unjam watch -n payments -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			run, err := a.prepareAudit(cmd, &flags)
			if err != nil {
				return err
			}
			if a.settings.Schedule.IsZero() {
				return errors.New(`watch needs UNJAM_SCHEDULE, such as "*/15 * * * *" or "@every 15m"`)
			}
			return a.watch(cmd, run)
		},
	}
	flags.bind(cmd)
	return cmd
}

func (a *app) watch(cmd *cobra.Command, run func(context.Context) error) error {
	for ctx := cmd.Context(); ; {
		err := run(ctx)
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil
		}
		if err != nil {
			a.log.Error("the audit failed", "cause", err)
		}
		next := a.settings.Schedule.Next(time.Now())
		if next.IsZero() {
			return errors.New("UNJAM_SCHEDULE has no further slot")
		}
		if terminal.IsTerminal(cmd.ErrOrStderr()) {
			fmt.Fprintf(cmd.ErrOrStderr(), "The next audit is at %s. Ctrl-C stops it.\n\n", text.Time(next))
		}
		a.log.Info("waiting for the next audit", "at", next)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Until(next)):
		}
	}
}
