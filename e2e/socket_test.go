package e2e

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/unjam/unjam/internal/lab/labtest"
	"github.com/unjam/unjam/internal/lab/rig"
	"github.com/unjam/unjam/internal/lab/standin"
)

var socketMode = []string{"UNJAM_SLACK_SIGNING_SECRET=", "UNJAM_SLACK_APP_TOKEN=" + standin.AppToken}

func (s site) connections(want int) {
	s.t.Helper()
	labtest.Eventually(s.t, func(context.Context) error {
		if got := s.Slack.Connections(); got != want {
			return fmt.Errorf("%d connections, want %d", got, want)
		}
		return nil
	})
}

func TestSocketModeOutlastsDroppedConnections(t *testing.T) {
	t.Parallel()
	s := newSite(t, socketMode...)
	first, second := s.lock("first"), s.lock("second")
	s.audit()
	server := s.serve()
	contains(t, labtest.Must(rig.Get(t.Context(), server.URL("/metrics")))(t),
		"unjam_slack_connected 1", `unjam_findings_open{reason="TerraformLockHeld",severity="critical"} 2`)

	s.Slack.Fail("chat.update", 1, standin.RateLimited(time.Second))
	s.Slack.Fail("chat.update", 5, standin.HTTPStatus(503))
	s.Slack.Fail("apps.connections.open", 1, standin.HTTPStatus(503))
	s.click(rig.OnCall, s.button(first, "unlock"))
	s.Slack.DropSockets()
	s.await(first, "Applied unlock")

	s.connections(1)
	s.Slack.Disconnect("warning")
	s.connections(2)
	s.click(rig.Guest, s.button(second, "unlock"))
	s.told(rig.Guest, "not one of unjam's approvers")
	s.click(rig.OnCall, s.button(second, "unlock"))
	s.await(second, "Applied unlock")
	if body := s.Slack.Payload(rig.OnCall, standin.Button{}); post(t, server, body, signed(body, "", 0)) != http.StatusNotFound {
		t.Error("the HTTP route is open without a signing secret")
	}
}

func TestSocketModePacesItsReconnections(t *testing.T) {
	t.Parallel()
	s := newSite(t, socketMode...)
	server := s.serve()
	s.Slack.SetTooManySockets(true)
	began := time.Now()
	s.Slack.DropSockets()

	labtest.Eventually(t, func(context.Context) error {
		if calls := s.Slack.Calls("apps.connections.open"); calls < 3 {
			return fmt.Errorf("%d attempts so far", calls)
		}
		return nil
	})

	if waited := time.Since(began); waited < 500*time.Millisecond {
		t.Errorf("two more attempts came within %s", waited)
	}
	if _, err := rig.Get(t.Context(), server.URL("/readyz")); err == nil {
		t.Error("a server that Slack has not greeted is ready")
	}
}

func TestServeStopsOnAnAppTokenThatCannotWork(t *testing.T) {
	t.Parallel()
	s := newSite(t, socketMode...).with("UNJAM_LISTEN_ADDR=127.0.0.1:0")
	s.Slack.Fail("apps.connections.open", -1, standin.APIError("missing_scope"))
	contains(t, s.run(1, s.Fixer, "serve").Stderr, "UNJAM_SLACK_APP_TOKEN must be", "connections:write")
}
