package fakeslack

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/sync/errgroup"
)

func TestSocketModeClientSurvivesReconnects(t *testing.T) {
	s, api := start(t)
	b := postFinding(t, s, api)
	equal(t, "a click with no socket fails", s.Click(t.Context(), "U0ONCALL", b) != nil, true)

	client := socketmode.New(api)
	go func() { _ = client.RunContext(t.Context()) }()
	await := func(kind socketmode.EventType) socketmode.Event {
		for {
			if event := <-client.Events; event.Type == kind {
				return event
			}
		}
	}
	for _, interrupt := range []func(){s.DropSockets, func() { s.Disconnect("refresh_requested") }, s.Close} {
		await(socketmode.EventTypeHello)
		equal(t, "connections", s.Connections(), 1)
		done := make(chan error, 1)
		go func() { done <- s.Click(t.Context(), "U0ONCALL", b) }()
		event := await(socketmode.EventTypeInteractive)
		must(t, client.Ack(*event.Request))
		must(t, <-done)
		checkClick(t, event.Data.(slack.InteractionCallback), "U0ONCALL", b)
		interrupt()
	}
	equal(t, "connections after Close", s.Connections(), 0)
}

// connect opens a bare socket, and returns it with its URL and first frame.
func connect(t *testing.T, api *slack.Client) (*websocket.Conn, string, socketmode.Request) {
	t.Helper()
	_, target, err := api.StartSocketModeContext(t.Context())
	must(t, err)
	conn, resp, err := websocket.DefaultDialer.DialContext(t.Context(), target, nil)
	must(t, err)
	defer resp.Body.Close()
	t.Cleanup(func() { _ = conn.Close() })
	var first socketmode.Request
	must(t, conn.ReadJSON(&first))
	return conn, target, first
}

func TestSocketLimits(t *testing.T) {
	s, api := start(t)
	for i := range maxSockets {
		_, _, first := connect(t, api)
		equal(t, "hello's count", first.NumConnections, i+1)
	}
	_, used, first := connect(t, api)
	equal(t, "the eleventh", first.Reason, "too_many_websockets")

	_, resp, err := websocket.DefaultDialer.DialContext(t.Context(), used, nil)
	if !errors.Is(err, websocket.ErrBadHandshake) {
		t.Fatalf("a used ticket gave %v", err)
	}
	defer resp.Body.Close()

	s.DropSockets()
	s.SetTooManySockets(true)
	_, _, first = connect(t, api)
	equal(t, "when told to be full", first.Reason, "too_many_websockets")
	equal(t, "connections", s.Connections(), 0)
}

func TestSocketIsPingedAndMustAcknowledge(t *testing.T) {
	s, api := start(t)
	conn, _, _ := connect(t, api)
	if err := s.Click(t.Context(), "U0ONCALL", Button{}); !errors.Is(err, errNoAck) {
		t.Errorf("got %v, want %v", err, errNoAck)
	}
	pinged := errors.New("pinged")
	conn.SetPingHandler(func(string) error { return pinged })
	var err error
	for err == nil {
		_, _, err = conn.ReadMessage()
	}
	if !errors.Is(err, pinged) {
		t.Errorf("got %v, want a ping", err)
	}
}

func TestConcurrentClicksEachReachOneSocket(t *testing.T) {
	s, api := start(t)
	b := postFinding(t, s, api)
	var received [2]atomic.Int32
	for i := range received {
		conn, _, _ := connect(t, api)
		go func() {
			var click socketmode.Request
			for conn.ReadJSON(&click) == nil {
				received[i].Add(1)
				_ = conn.WriteJSON(socketmode.Response{EnvelopeID: click.EnvelopeID})
			}
		}()
	}
	var clicks errgroup.Group
	for range 100 {
		clicks.Go(func() error { return s.Click(t.Context(), "U0ONCALL", b) })
	}
	must(t, clicks.Wait())
	equal(t, "deliveries", received[0].Load()+received[1].Load(), 100)
	equal(t, "both sockets were used", min(received[0].Load(), received[1].Load()) > 0, true)
}
