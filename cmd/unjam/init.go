package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Create or upgrade unjam's CRDs and its state namespace",
		Long:  "Create or upgrade unjam's CRDs and its state namespace. It is safe to repeat.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			store, err := a.loadStore()
			if err != nil {
				return err
			}
			if err := store.Install(cmd.Context()); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The CRDs are ready: Findings and Fixes in namespace %s, Records cluster-wide.\n", store.Namespace())
			return nil
		},
	}
}
