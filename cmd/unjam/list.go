package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/terminal"
)

type listFlags struct {
	namespaces []string
	format     string
	all        bool
}

func (a *app) listCommand() *cobra.Command {
	flags := listFlags{namespaces: []string{}}
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show the stored findings that are open, snoozed, dismissed or silenced",
		Long: `Show the stored findings that are open, snoozed, dismissed or silenced.

It reads what recorded audits have stored, and does not look at the cluster again.`,
		Example: `  unjam list
  unjam list -n payments -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.list(cmd, flags) },
	}
	cmd.Flags().StringSliceVarP(&flags.namespaces, "namespace", "n", flags.namespaces,
		"only what is in this namespace or holds up something there; may be repeated (default all)")
	cmd.Flags().BoolP("all-namespaces", "A", false, "all namespaces, as is the default")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	cmd.Flags().StringVarP(&flags.format, "output", "o", "text", "text or json")
	cmd.Flags().BoolVar(&flags.all, "all", false, "also those that are resolved, ignored or listed under another finding")
	completeWith(cmd, "output", "text", "json")
	return cmd
}

func (a *app) list(cmd *cobra.Command, flags listFlags) (err error) {
	for i, name := range flags.namespaces {
		if flags.namespaces[i], err = config.ParseNamespace(strings.TrimSpace(name)); err != nil {
			return fmt.Errorf("--namespace: %w", err)
		}
	}
	if err := errors.Join(oneOf("output", flags.format, "text", "json"), a.load()); err != nil {
		return err
	}
	store, err := a.store()
	if err != nil {
		return err
	}
	findings, err := store.Findings(cmd.Context())
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("you may not list findings.unjam.io in namespace %s. Ask for the ClusterRole unjam-fix-user, "+
			"or look with your own rights: unjam audit -n NAMESPACE", store.Namespace())
	} else if err != nil {
		return err
	}
	a.adoptClusterName(cmd.Context(), store)
	list := terminal.FindingList{
		Version: 1, Cluster: a.settings.ClusterName, Time: time.Now().UTC().Truncate(time.Second),
		Scope: audit.Scope{Namespaces: flags.namespaces, Checks: checkNames},
	}
	list.Add(findings, flags.all)
	delivery, err := store.Delivery(cmd.Context())
	list.SetLastAudit(delivery, store.Namespace(), err)
	if flags.format == "json" {
		return terminal.JSON(cmd.OutOrStdout(), list)
	}
	terminal.NewTerminal(cmd.OutOrStdout()).FindingList(list)
	return nil
}
