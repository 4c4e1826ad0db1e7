// Package remediate is the one gate that every fix passes, from Slack or from a
// terminal. It applies what was approved, once, with a record before and after.
package remediate

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/write"
)

// Config is what a Gate works with.
type Config struct {
	// Cluster gives the rights that re-checks and writes are made with.
	Cluster *rest.Config
	Store   *state.Store
	Checks  []audit.Check
	Policy  policy.Policy
	// Worker names this process. Two living processes must never share a name;
	// one that is restarted under its old name takes its work up at once.
	Worker string
	// SealKey is a secret that all servers share. It marks the approvals that
	// came from Slack, so that the right to write a Fix is not the right to
	// have a server carry it out. A terminal has none.
	SealKey string
	Log     *slog.Logger
}

// Gate approves and applies fixes. It is safe for concurrent use.
type Gate struct {
	config   Config
	reader   audit.Reader
	writer   *write.Writer
	watchdog state.Watchdog
	// keptAt holds when each old Fix was last found to be still needed.
	keptAt map[string]time.Time
}

// New returns a Gate. It makes no request yet.
func New(config Config) (*Gate, error) {
	reader, err := audit.Connect(config.Cluster)
	if err != nil {
		return nil, err
	}
	writer, err := write.New(config.Cluster)
	if err != nil {
		return nil, err
	}
	return &Gate{config: config, reader: reader, writer: writer, keptAt: map[string]time.Time{}}, nil
}

// Recheck derives the finding on an object from the live cluster, as audit.Recheck does.
func (g *Gate) Recheck(ctx context.Context, check string, object audit.Ref) (audit.Finding, error) {
	at := slices.IndexFunc(g.config.Checks, func(c audit.Check) bool { return c.Name() == check })
	if at < 0 {
		return audit.Finding{}, policy.Refusal(fmt.Sprintf("This version of unjam has no check named %q.", check))
	}
	return audit.Recheck(ctx, g.reader, g.config.Checks[at], object)
}

// DryRun has the server validate and admit every step without storing any.
func (g *Gate) DryRun(ctx context.Context, action audit.Action) error {
	for _, step := range action.Steps {
		if err := g.writer.DryRun(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// ByHand returns the commands that do what the request asks, for when the ledger
// cannot be written. It returns none if the action has changed.
func (g *Gate) ByHand(ctx context.Context, request v1.Request) ([]string, error) {
	_, spec, _, err := g.lookUp(ctx, request)
	if err != nil {
		return nil, err
	}
	live, err := g.Recheck(ctx, spec.Check, spec.Object)
	if action, _ := live.Action(request.Action); action.Digest == request.Digest {
		return write.ByHand(action), nil
	}
	return nil, err
}
