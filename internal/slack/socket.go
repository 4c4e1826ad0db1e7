package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// slack-go's own Socket Mode client is not used: it closes a connection before
// opening the next, losing clicks, reconnects without a pause, and retries a
// wrong token for ever.

// LargestPayload is far above a real click, which echoes one message.
const LargestPayload = 512 << 10

const (
	firstPause, longestPause = 500 * time.Millisecond, 30 * time.Second
	// silenceLimit is how long a connection may go without a ping from Slack.
	silenceLimit = 45 * time.Second
	// steady is how long a connection must last to count as a success.
	steady = 10 * time.Second
)

var hopeless = []string{"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type", "missing_scope"}

// Connected reports whether Slack has greeted a Socket Mode connection that is still open.
func (c *Client) Connected() bool { return c.sockets.Load() > 0 }

// AppConnections returns how many connections the whole app had when Slack last greeted one of this
// client's. Slack hands each click to any one of them.
func (c *Client) AppConnections() int { return int(c.appSockets.Load()) }

// Listen takes clicks over Socket Mode until ctx ends, reconnecting as needed.
// Each is acknowledged once receive returns true.
// It fails only when Slack refuses the app-level token itself.
func (c *Client) Listen(ctx context.Context, receive func(ctx context.Context, payload []byte) bool) error {
	var open sync.WaitGroup
	defer open.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	closeEarlier := func() {}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		conn, err := c.dial(ctx)
		if slices.Contains(hopeless, Code(err)) {
			return fmt.Errorf("UNJAM_SLACK_APP_TOKEN must be an app-level token with the scope connections:write: %w", err)
		}
		if err == nil {
			// After a warning, the old connection is still read until Slack greets the new one.
			replace := make(chan error, 2)
			reading, stop := context.WithCancel(ctx)
			greeted, warned := closeEarlier, sync.OnceFunc(func() { replace <- nil })
			closeEarlier = stop
			open.Go(func() {
				defer stop()
				replace <- c.read(reading, conn, receive, greeted, warned)
			})
			err = <-replace
		}
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			c.log.Warn("the Socket Mode connection ended", "cause", err)
		}
		if time.Since(began) > steady {
			pause = firstPause / 2
			continue
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

func (c *Client) dial(ctx context.Context) (*websocket.Conn, error) {
	var address string
	if err := call(ctx, "apps.connections.open", throttled, func() (err error) {
		_, address, err = c.api.StartSocketModeContext(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	conn, _, err := websocket.DefaultDialer.DialContext(ctx, address, nil) //nolint:bodyclose // The library keeps no body open.
	return conn, Explain("the WebSocket handshake", err)
}

type envelope struct {
	Type        string          `json:"type"`
	ID          string          `json:"envelope_id"`
	Reason      string          `json:"reason"`
	Connections int32           `json:"num_connections"`
	Payload     json.RawMessage `json:"payload"`
}

// read serves one connection to its end. It calls hello when Slack greets it, and warned when Slack announces its end.
func (c *Client) read(
	ctx context.Context, conn *websocket.Conn, receive func(context.Context, []byte) bool, hello, warned func(),
) error {
	var clicks sync.WaitGroup
	var writing sync.Mutex
	defer conn.Close() //nolint:errcheck // Nothing more can be done with it.
	defer func() {
		clicks.Wait()
		// Without a close frame, Slack goes on handing clicks to the connection for a while.
		goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
		_ = conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(time.Second)) // It may be broken already.
	}()
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()

	heard := func() error { return errors.Join(conn.SetReadDeadline(time.Now().Add(silenceLimit)), ctx.Err()) }
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error { return errors.Join(heard(), pong(data)) })
	conn.SetReadLimit(LargestPayload)
	greeted := false
	defer func() {
		if greeted {
			c.sockets.Add(-1)
		}
	}()
	for heard() == nil {
		_, frame, err := conn.ReadMessage()
		if err != nil {
			return err
		}
		var e envelope
		switch malformed := json.Unmarshal(frame, &e) != nil; {
		case malformed:
		case e.Type == "hello" && !greeted:
			greeted = true
			c.sockets.Add(1)
			c.appSockets.Store(e.Connections)
			hello()
		case e.Type == "disconnect" && (e.Reason == "warning" || e.Reason == "refresh_requested"):
			warned()
		case e.Type == "disconnect":
			return fmt.Errorf("it was closed by Slack: %s", e.Reason)
		case e.ID != "":
			clicks.Go(func() {
				if e.Type == "interactive" && !receive(ctx, e.Payload) {
					return
				}
				writing.Lock()
				defer writing.Unlock()
				// If this is lost, Slack shows an error, and a second click changes nothing.
				_ = conn.WriteJSON(struct {
					ID string `json:"envelope_id"`
				}{e.ID})
			})
		}
	}
	return ctx.Err()
}
