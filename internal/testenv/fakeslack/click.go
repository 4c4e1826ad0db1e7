package fakeslack

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const ackTimeout = 3 * time.Second

var errNoAck = errors.New("not acknowledged within 3 seconds")

// callbacks uses no proxy, follows no redirect and keeps no connection, so a restarted receiver is reached at once.
var callbacks = &http.Transport{DisableKeepAlives: true}

// SetCallback sends clicks to this URL as signed requests. An empty URL, as at the start, means Socket Mode.
func (s *Slack) SetCallback(url string) { s.locked(func() { s.callback = url }) }

// Click delivers a user's click, once. It fails unless the app acknowledges it with success within 3 seconds.
func (s *Slack) Click(ctx context.Context, user string, b Button) error {
	ctx, cancel := context.WithTimeoutCause(ctx, ackTimeout, errNoAck)
	defer cancel()
	var callback string
	s.locked(func() { callback = s.callback })
	var err error
	if callback == "" {
		err = s.deliverBySocket(ctx, s.interaction(user, b))
	} else {
		err = deliverByHTTP(ctx, callback, s.Payload(user, b))
	}
	if err != nil {
		return fmt.Errorf("click %q as %s: %w", b.Label, user, err)
	}
	return nil
}

func deliverByHTTP(ctx context.Context, callback string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, callback, bytes.NewReader(body))
	if err != nil {
		return err
	}
	Sign(req, body, SigningSecret, time.Now())
	resp, err := callbacks.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the app answered %s", resp.Status)
	}
	return nil
}

// Payload returns the form body of a click, with a response_url of its own, and delivers nothing.
func (s *Slack) Payload(user string, b Button) []byte {
	return []byte(url.Values{"payload": {string(s.interaction(user, b))}}.Encode())
}

// Sign sets the headers that Slack sends with a form body: its content type, the timestamp and the signature.
func Sign(req *http.Request, body []byte, secret string, at time.Time) {
	seconds := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%s:%s", seconds, body)
	req.Header.Set("Content-Type", formType)
	req.Header.Set("X-Slack-Request-Timestamp", seconds)
	req.Header.Set("X-Slack-Signature", "v0="+hex.EncodeToString(mac.Sum(nil)))
}

// interaction returns the JSON of a block_actions payload.
func (s *Slack) interaction(user string, b Button) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	action := reply{
		"type": "button", "block_id": b.BlockID, "action_id": b.ActionID, "action_ts": s.nextTS(),
		"text": reply{"type": "plain_text", "text": b.Label},
	}
	container := reply{"type": "message", "message_ts": b.MessageTS, "channel_id": Channel, "is_ephemeral": false}
	payload := reply{
		"type": "block_actions", "api_app_id": appID, "token": "legacy", "trigger_id": rand.Text(),
		"team": reply{"id": teamID, "domain": teamName}, "enterprise": nil, "is_enterprise_install": false,
		"user":    reply{"id": user, "username": handle(user), "name": handle(user), "team_id": teamID},
		"channel": reply{"id": Channel, "name": channelName}, "container": container, "state": reply{"values": reply{}},
		"response_url": s.newResponseURL(user, b.MessageTS), "actions": []reply{action},
	}
	action.setUnlessEmpty("value", b.Value)
	action.setUnlessEmpty("style", b.Style)
	if p := s.find(b.MessageTS); p != nil {
		if p.channel != "" {
			container["channel_id"], payload["channel"] = p.channel, reply{"id": p.channel}
		}
		container.setUnlessEmpty("thread_ts", p.threadTS)
		container["is_ephemeral"] = p.recipient != ""
		if p.recipient == "" {
			payload["message"] = p.wire()
		}
	}
	return encode(payload)
}

func (r reply) setUnlessEmpty(key, value string) {
	if value != "" {
		r[key] = value
	}
}
