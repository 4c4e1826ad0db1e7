package fakeslack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	mathrand "math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxSockets   = 10
	pingInterval = time.Second
)

// The ticket is the credential, so any Origin passes. slack-go sends https://api.slack.com.
var upgrader = websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}

type socket struct {
	conn    *websocket.Conn
	writing sync.Mutex
}

func (c *socket) send(frame reply) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.conn.SetWriteDeadline(time.Now().Add(ackTimeout))
	return c.conn.WriteJSON(frame)
}

func (c *socket) disconnect(reason string) { _ = c.send(reply{"type": "disconnect", "reason": reason}) }

// Connections counts the open Socket Mode connections.
func (s *Slack) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets)
}

// ClosedProperly counts the connections that the app ended with a close frame.
func (s *Slack) ClosedProperly() (count int) {
	s.locked(func() { count = s.closedProperly })
	return count
}

// DropSockets cuts every Socket Mode connection without a word.
func (s *Slack) DropSockets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropSockets()
}

func (s *Slack) dropSockets() {
	for _, c := range s.sockets {
		_ = c.conn.Close()
	}
	s.sockets = nil
}

// Disconnect sends every connection a disconnect frame, such as "refresh_requested" or "link_disabled", and closes it.
// After "warning" a connection stays open, and may be given clicks, until the app closes it.
func (s *Slack) Disconnect(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.sockets {
		c.disconnect(reason)
	}
	if reason != "warning" {
		s.dropSockets()
	}
}

// SetTooManySockets answers every new connection with too_many_websockets, as if others held all ten.
func (s *Slack) SetTooManySockets(full bool) { s.locked(func() { s.tooMany = full }) }

func (s *Slack) openConnection(url.Values) (reply, *refusal) {
	ticket := rand.Text()
	s.tickets[ticket] = true
	return reply{"url": "ws://" + s.address + "/link?ticket=" + ticket}, nil
}

func (s *Slack) serveSocket(w http.ResponseWriter, r *http.Request) {
	if !s.redeem(r.URL.Query().Get("ticket")) {
		http.Error(w, "invalid ticket", http.StatusUnauthorized)
		return
	}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	defer func() { _ = conn.Close() }()
	c := &socket{conn: conn}
	if !s.admit(c) {
		return
	}
	go c.ping(r.Context())
	s.readAcks(c)
	s.locked(func() { s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == c }) })
}

func (s *Slack) redeem(ticket string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	valid := s.tickets[ticket]
	delete(s.tickets, ticket)
	if !valid {
		s.blame("socket", refuse("invalid_ticket"))
	}
	return valid
}

// admit says hello with s.mu held, so that no click comes first and whoever has seen it finds the connection counted.
func (s *Slack) admit(c *socket) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	if s.tooMany || len(s.sockets) == maxSockets {
		c.disconnect("too_many_websockets")
		return false
	}
	s.sockets = append(s.sockets, c)
	_ = c.send(reply{
		"type": "hello", "num_connections": len(s.sockets),
		"connection_info": reply{"app_id": appID}, "debug_info": reply{"approximate_connection_time": 18060},
	})
	return true
}

func (c *socket) ping(ctx context.Context) {
	for tick := time.Tick(pingInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			_ = c.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(ackTimeout))
		}
	}
}

func (s *Slack) readAcks(c *socket) {
	c.conn.SetReadLimit(maxRequestBytes)
	for {
		var ack struct {
			EnvelopeID string `json:"envelope_id"`
		}
		if err := c.conn.ReadJSON(&ack); err != nil {
			if websocket.IsCloseError(err, websocket.CloseNormalClosure) {
				s.locked(func() { s.closedProperly++ })
			}
			return
		}
		s.locked(func() {
			if acked, awaited := s.acks[ack.EnvelopeID]; awaited {
				close(acked)
				delete(s.acks, ack.EnvelopeID)
			}
		})
	}
}

func (s *Slack) deliverBySocket(ctx context.Context, payload json.RawMessage) error {
	id, acked := rand.Text(), make(chan struct{})
	var c *socket
	s.locked(func() {
		if len(s.sockets) > 0 {
			c, s.acks[id] = s.sockets[mathrand.IntN(len(s.sockets))], acked
		}
	})
	if c == nil {
		return errors.New("the app has no callback URL and no open socket")
	}
	defer s.locked(func() { delete(s.acks, id) })
	if err := c.send(reply{"type": "interactive", "envelope_id": id, "accepts_response_payload": false, "payload": payload}); err != nil {
		return err
	}
	select {
	case <-acked:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
