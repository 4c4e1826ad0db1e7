package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unjam/unjam/internal/config"
	helmrelease "github.com/unjam/unjam/internal/helm/release"
	"github.com/unjam/unjam/internal/helm/trace"
	"github.com/unjam/unjam/internal/terminal"
)

func (a *app) traceCommand() *cobra.Command {
	var namespace, chart, format string
	cmd := &cobra.Command{
		Use:   "trace RELEASE",
		Short: "Say why a Helm value is not in the cluster",
		Long: `Follow each value that was set on a Helm release to the manifest, and on to the cluster.

A value changes nothing (a typo, or wrong nesting), was rendered but is not live, or is
live. A trace only lists, and prints paths, never values.`,
		Example: `  unjam trace proxy -n edge
  unjam trace shop -n shop --chart ./shop-1.4.0.tgz`,
		Args: oneArg("the name of one Helm release"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(oneOf("output", format, "text", "json"), a.load()); err != nil {
				return err
			}
			namespace, err := a.oneNamespace(namespace)
			if err != nil {
				return err
			}
			// Helm's SDK quotes values in its warnings.
			log.SetOutput(io.Discard)
			report, err := trace.Run(cmd.Context(), a.cluster, helmrelease.ID{Namespace: namespace, Name: strings.TrimSpace(args[0])}, chart)
			if err != nil {
				return err
			}
			if format == "json" {
				return terminal.JSON(cmd.OutOrStdout(), report)
			}
			return report.Print(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "the release's namespace (default the context's)")
	cmd.Flags().StringVar(&chart, "chart", "", "the chart's folder or archive; needed if it has subcharts, which Helm does not store")
	cmd.Flags().StringVarP(&format, "output", "o", "text", "text or json")
	completeWith(cmd, "output", "text", "json")
	return cmd
}

// oneNamespace falls back on the kubeconfig's context, as Helm does.
func (a *app) oneNamespace(flag string) (string, error) {
	if flag == "" {
		namespace, _, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(a.kubeconfig, &a.overrides).Namespace()
		return namespace, err
	}
	namespace, err := config.ParseNamespace(strings.TrimSpace(flag))
	if err != nil {
		return "", fmt.Errorf("--namespace: %w", err)
	}
	return namespace, nil
}
