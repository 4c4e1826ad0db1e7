package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Create or upgrade the ledger: three CRDs and the state namespace",
		Long:  "Create or upgrade the ledger: three CRDs and the state namespace. It is safe to repeat.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			book, err := a.loadStore()
			if err != nil {
				return err
			}
			if err := book.Install(cmd.Context()); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The ledger is ready: Findings and Fixes in namespace %s, Records cluster-wide.\n", book.Namespace())
			return nil
		},
	}
}
