// Package notify keeps a Slack channel in step with the ledger, and turns
// clicks by approvers into approvals.
package notify

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/state"
)

const (
	callTimeout = 15 * time.Second
	// Slack allows a channel about one post a second, and tolerates a short burst.
	postsPerSecond, postBurst = 1, 15
)

// Notifier speaks in one channel. It is safe for concurrent use.
type Notifier struct {
	settings config.Config
	store    *state.Store
	log      *slog.Logger

	http     *http.Client
	api      *slack.Client
	pace     *rate.Limiter
	watchdog state.Watchdog

	// toldMissedAt stands in for the ledger when that cannot be written.
	toldMissedAt time.Time
}

// New returns a Notifier. It makes no request yet.
func New(settings config.Config, store *state.Store, log *slog.Logger) *Notifier {
	client := &http.Client{Timeout: callTimeout}
	return &Notifier{
		settings: settings, store: store, log: log, http: client, pace: rate.NewLimiter(postsPerSecond, postBurst),
		api: slack.New(settings.Slack.BotToken, slack.OptionHTTPClient(client),
			slack.OptionAPIURL(settings.Slack.APIURL), slack.OptionAppLevelToken(settings.Slack.AppToken)),
	}
}
