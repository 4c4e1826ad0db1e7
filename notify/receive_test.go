package notify

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/unjam/unjam/internal/config"
	slackapi "github.com/unjam/unjam/internal/slack"
	"github.com/unjam/unjam/internal/testenv/fakeslack"
)

func TestAClickThatIsNotStoredIsAcknowledgedOnlyOnceThePersonIsTold(t *testing.T) {
	for _, test := range []struct {
		name    string
		failing []string
		told    bool
	}{
		{"Slack takes the reply", nil, true},
		{"Slack takes the reply the second way", []string{fakeslack.ResponseURL}, true},
		{"Slack takes no reply", []string{fakeslack.ResponseURL, "chat.postEphemeral"}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			slack, err := fakeslack.Start()
			if err != nil {
				t.Fatal(err)
			}
			defer slack.Close()
			for _, method := range test.failing {
				slack.Fail(method, -1, fakeslack.HTTPStatus(http.StatusServiceUnavailable))
			}
			settings := config.Config{Slack: config.Slack{
				APIURL: slack.APIURL(), BotToken: fakeslack.BotToken, SigningSecret: fakeslack.SigningSecret, Channel: fakeslack.Channel,
			}}
			quiet := slog.New(slog.DiscardHandler)
			// An unknown button is refused before the store or the gate is asked.
			server := httptest.NewServer(NewReceiver(New(settings, nil, slackapi.New(settings.Slack, quiet), quiet), nil, nil))
			defer server.Close()
			slack.SetCallback(server.URL)

			err = slack.Click(t.Context(), "U0ONCALL", fakeslack.Button{ActionID: "approve:unlock", Value: "unknown"})
			if replies := slack.Whispers("U0ONCALL"); (err == nil) != test.told || (len(replies) == 1) != test.told {
				t.Errorf("the click ended with %v, and the replies by then were %q", err, replies)
			}
		})
	}
}
