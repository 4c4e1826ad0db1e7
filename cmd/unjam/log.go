package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unjam/unjam/internal/auditlog"
	"github.com/unjam/unjam/internal/text"
)

func (a *app) logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "log", Short: "Export or verify the audit log", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.exportCommand(), a.verifyCommand())
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	var format, since, until string
	var filter auditlog.Filter
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the audit log to standard output",
		Example: `  unjam log export > log.jsonl
  unjam log export --format csv --since 2026-01-01 --until 2026-04-01 > q1.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var sinceErr, untilErr, orderErr error
			filter.Since, sinceErr = timeFlag("since", since)
			filter.Until, untilErr = timeFlag("until", until)
			if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
				orderErr = errors.New("--since must be before --until, which is itself left out")
			}
			exporter, formatErr := auditlog.NewExporter(cmd.OutOrStdout(), auditlog.Format(strings.ToLower(format)), filter)
			if err := errors.Join(sinceErr, untilErr, orderErr, formatErr); err != nil {
				return err
			}
			return a.export(cmd.Context(), exporter)
		},
	}
	cmd.Flags().StringVar(&format, "format", string(auditlog.JSONL), "jsonl or csv")
	cmd.Flags().StringVar(&since, "since", "", "only records from this time on: a time, a date in UTC, or an age such as 7d")
	cmd.Flags().StringVar(&until, "until", "", "only records before this time")
	cmd.Flags().StringVar(&filter.Actor, "actor", "", "only what this person did or approved, by ID or name")
	cmd.Flags().StringVarP(&filter.Namespace, "namespace", "n", "", "only records about this namespace")
	completeWith(cmd, "format", string(auditlog.JSONL), string(auditlog.CSV))
	return cmd
}

func (a *app) export(ctx context.Context, exporter *auditlog.Exporter) error {
	store, err := a.loadStore()
	if err != nil {
		return err
	}
	if err := store.Records(ctx, exporter.Write); err != nil {
		return err
	}
	if err := exporter.Close(); err != nil || len(exporter.Unreadable) == 0 {
		return err
	}
	return fmt.Errorf("left out Record %s: unjam did not write what is in it", text.List(exporter.Unreadable, 5))
}

func (a *app) verifyCommand() *cobra.Command {
	var file string
	var verifier auditlog.Verifier
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the hash chain of the cluster's log, or of an export",
		Long: `Check the hash chain of the cluster's log, or of an export, and name the first bad record.
Also name each fix that has an intent and no outcome, which does not change the exit status.

A chain cannot show that its newest records were removed, or that all of it was
rewritten. Note the head that this prints somewhere else, and give it to --head later.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			verifier.Pinned = strings.ToLower(strings.TrimSpace(verifier.Pinned))
			if err := a.verify(cmd, file, &verifier); err != nil {
				return err
			}
			if err := verifier.End(); err != nil {
				return err
			}
			for _, line := range append(verifier.Unfinished(), verifier.Summary()) {
				fmt.Fprintln(cmd.OutOrStdout(), line)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&file, "file", "", "an export in either format, or - for standard input; no cluster is needed")
	cmd.Flags().BoolVar(&verifier.Partial, "partial", false, "allow records to be missing, as in a filtered export")
	cmd.Flags().StringVar(&verifier.Pinned, "head", "", "a hash noted earlier, which the log must still contain")
	return cmd
}

func (a *app) verify(cmd *cobra.Command, path string, verifier *auditlog.Verifier) error {
	switch path {
	case "-":
		return verifier.File(cmd.InOrStdin())
	case "":
		store, err := a.loadStore()
		if err != nil {
			return err
		}
		return store.Records(cmd.Context(), verifier.Stored)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	if err := errors.Join(verifier.File(file), file.Close()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
