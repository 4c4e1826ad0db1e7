package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
)

// installCharts has Helm install each chart of the list in a namespace of its own.
func (b *bench) installCharts(ctx context.Context) error {
	list, err := os.ReadFile(b.charts)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(list)) {
		args := strings.Fields(line)
		if len(args) == 0 {
			continue
		}
		name := filepath.Base(args[0])
		fmt.Println("Installing", name)
		// No pod runs here, so a hook would never finish.
		args = append([]string{"install", name, "-n", name, "--create-namespace", "--no-hooks", "--disable-openapi-validation"}, args...)
		if _, err := b.lab.Run(ctx, testenv.Helm3, args...); err != nil {
			return err
		}
	}
	return nil
}

// verifyCharts allows for the webhooks and APIServices, which have no pods here.
func verifyCharts(report audit.Report) error {
	for _, finding := range report.Findings {
		if finding.Check == "helm" {
			return fmt.Errorf("an untouched release is reported: %s", finding.Summary)
		}
	}
	return nil
}
