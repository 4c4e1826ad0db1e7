// Package incident stages stuck state on a test cluster, with the real tools where they exist.
package incident

import (
	"context"

	"github.com/unjam/unjam/audit"
)

// Incident is something that is stuck on a test cluster now.
type Incident struct {
	// Story says what was done to the cluster, in a sentence.
	Story string
	// Object is what the finding is about, and Action is the fix for it.
	Object audit.Ref
	Action string
	// Prove checks that the fix worked, as the incident's victim would, and says
	// what it saw in a sentence. It fails while the incident is unfixed.
	Prove func(ctx context.Context) (string, error)
}
