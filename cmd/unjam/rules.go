package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/unjam/unjam/internal/rules/ruletest"
	"github.com/unjam/unjam/internal/text"
)

func (a *app) rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "Work with rule files",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.rulesTestCommand())
	return cmd
}

func (a *app) rulesTestCommand() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "test FILE...",
		Short: "Check rules against saved objects and the findings that you expect",
		Long: `Check rules against saved objects and the findings that you expect.

It needs no cluster and reads no settings. The rules are the built-in ones, those that
the file names, and those given with --rules. A file of tests looks like this:

  rules: [backups.yaml]
  now: 2026-01-05T10:00:00Z
  tests:
  - name: a failed backup
    from: [backup.yaml]
    findings:
    - {object: Backup shop/nightly, reason: BackupFailed, actions: {retry: medium}}

Exit status: 0 every test passed, 3 a test failed, 1 a file or a rule is broken.`,
		Example: "  unjam rules test backups-test.yaml\n  unjam rules test -v tests/*.yaml",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("rules test takes one or more files of tests; see its --help")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			run := &ruleTests{out: cmd.OutOrStdout(), rules: a.rules, verbose: verbose}
			var broken error
			for _, path := range paths {
				broken = errors.Join(broken, run.file(cmd.Context(), path))
			}
			if run.passed+run.failed > 0 {
				fmt.Fprintf(run.out, "\n%d passed, %d failed.\n", run.passed, run.failed)
			}
			if broken == nil && run.failed > 0 {
				return errNo
			}
			return broken
		},
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "print each finding's text for tests that pass, too")
	return cmd
}

// ruleTests is one run of `rules test`.
type ruleTests struct {
	out            io.Writer
	rules          []string
	verbose        bool
	passed, failed int
}

func (r *ruleTests) file(ctx context.Context, path string) error {
	file, err := ruletest.Read(path)
	if err != nil {
		return err
	}
	check, err := file.Check(r.rules)
	if err != nil {
		return err
	}
	fmt.Fprintln(r.out, text.Line(path))
	var broken error
	for _, test := range file.Tests {
		if result, err := test.Run(ctx, check); err != nil {
			broken = errors.Join(broken, fmt.Errorf("%s: test %q: %w", path, test.Name, err))
		} else {
			r.print(test.Name, result)
		}
	}
	return broken
}

func (r *ruleTests) print(name string, result ruletest.Result) {
	failed := len(result.Differences) > 0
	if failed {
		r.failed++
		fmt.Fprintln(r.out, "  FAIL", text.Line(name))
	} else {
		r.passed++
		fmt.Fprintln(r.out, "  ok  ", text.Line(name))
	}
	for _, difference := range result.Differences {
		fmt.Fprintln(r.out, "      ", text.Line(difference))
	}
	if !failed && !r.verbose {
		return
	}
	for _, finding := range result.Findings {
		fmt.Fprintf(r.out, "       Found %s on %s:\n", finding.Reason, text.Line(finding.Object.String()))
		for _, sentence := range ruletest.Sentences(finding) {
			fmt.Fprintln(r.out, "        ", text.Line(sentence))
		}
	}
}
