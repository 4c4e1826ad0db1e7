//go:build race

package e2e

import (
	"context"
	"sync"

	"github.com/unjam/unjam/internal/testenv/install"
)

// Only servers get the race detector, because the concurrency is there. It starts too slowly for every command.
func init() {
	serverBinary = sync.OnceValues(func() (string, error) { return install.Build(context.Background(), "unjam-race", "-race") })
}
