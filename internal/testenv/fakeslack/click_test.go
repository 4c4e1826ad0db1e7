package fakeslack

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
)

func TestSignMatchesSlacksPublishedVector(t *testing.T) {
	const body = "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar" +
		"&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=" +
		"&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN" +
		"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
	req := &http.Request{Header: http.Header{}}
	Sign(req, []byte(body), "8f742231b10e8888abcd99yyyzzz85a5", time.Unix(1531420618, 0))
	equal(t, "signature", req.Header.Get("X-Slack-Signature"), "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503")
}

func setCallback(t *testing.T, s *Slack, handler http.HandlerFunc) {
	t.Helper()
	app := httptest.NewServer(handler)
	t.Cleanup(app.Close)
	s.SetCallback(app.URL)
}

// receiveClicks is an app that verifies and parses clicks with slack-go.
func receiveClicks(t *testing.T, s *Slack) <-chan slack.InteractionCallback {
	t.Helper()
	clicks := make(chan slack.InteractionCallback, 1)
	setCallback(t, s, func(w http.ResponseWriter, r *http.Request) {
		verifier, err := slack.NewSecretsVerifier(r.Header, SigningSecret)
		if err != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		body, _ := io.ReadAll(io.TeeReader(r.Body, &verifier))
		r.Body = io.NopCloser(bytes.NewReader(body))
		click, err := slack.InteractionCallbackParse(r)
		if errors.Join(err, verifier.Ensure()) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		clicks <- click
	})
	return clicks
}

func checkClick(t *testing.T, c slack.InteractionCallback, user string, b Button) {
	t.Helper()
	a := c.ActionCallback.BlockActions[0]
	equal(t, "click",
		[]string{string(c.Type), c.User.ID, c.Channel.ID, c.Container.MessageTs, a.BlockID, a.ActionID, a.Value},
		[]string{"block_actions", user, Channel, b.MessageTS, b.BlockID, b.ActionID, b.Value})
}

func TestClickOverHTTP(t *testing.T) {
	s, api := start(t)
	clicks, b := receiveClicks(t, s), postFinding(t, s, api)
	must(t, s.Click(t.Context(), "U0ONCALL", b))
	click := <-clicks
	checkClick(t, click, "U0ONCALL", b)
	equal(t, "username", click.User.Name, "oncall")

	_, _, _, err := api.UpdateMessageContext(t.Context(), Channel, b.MessageTS, say("done"))
	must(t, err)
	equal(t, "buttons", s.Messages()[0].Buttons, nil)
	must(t, s.Click(t.Context(), "U0SECOND", b))
	checkClick(t, <-clicks, "U0SECOND", b)

	setCallback(t, s, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
	equal(t, "a 202 is a failure", s.Click(t.Context(), "U0ONCALL", b) != nil, true)
}

func TestSilentAppFailsTheClick(t *testing.T) {
	s, _ := start(t)
	setCallback(t, s, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	if err := s.Click(t.Context(), "U0ONCALL", Button{}); !errors.Is(err, errNoAck) {
		t.Errorf("got %v, want %v", err, errNoAck)
	}
}

func TestResponseURL(t *testing.T) {
	s, api := start(t)
	clicks, b := receiveClicks(t, s), postFinding(t, s, api)
	must(t, s.Click(t.Context(), "U0GUEST", b))
	target := (<-clicks).ResponseURL
	respond := func(body string) string {
		_, out := request(t, http.MethodPost, target, jsonType, "", body)
		return out
	}

	s.SetInChannel(false)
	must(t, slack.PostWebhookContext(t.Context(), target, &slack.WebhookMessage{Text: "not you"}))
	equal(t, "whispers", s.Whispers("U0GUEST"), []string{"not you"})
	respond(`{"text":"public","response_type":"in_channel","replace_original":false}`)
	respond(`{"text":"overwritten"}`)
	equal(t, "bodies", bodies(s), []string{"overwritten", "public"})
	contains(t, respond(`{"blocks":[{"type":"banner"}]}`), "invalid_blocks")
	respond(`{"delete_original":true}`)
	equal(t, "bodies", bodies(s), []string{"public"})
	contains(t, respond(`{"text":"sixth"}`), "used_url")

	s.locked(func() {
		for _, u := range s.responses {
			u.issued = u.issued.Add(-31 * time.Minute)
		}
	})
	contains(t, respond(`{"text":"late"}`), "expired_url")
	equal(t, "refusals", len(s.Refusals()), 3)
}

func TestPage(t *testing.T) {
	s, api := start(t)
	clicks, b := receiveClicks(t, s), postFinding(t, s, api)
	send(t, api, say("a reminder"), slack.MsgOptionTS(b.MessageTS))
	_, err := api.PostEphemeralContext(t.Context(), Channel, "U0GUEST", say("for the guest"))
	must(t, err)

	_, html := request(t, http.MethodGet, s.PageURL(), "", "", "")
	for _, want := range []string{"&lt;script&gt;*a*&lt;/script&gt; &amp;amp;", "a reminder", `data-text="The &#34;lock&#34; goes."`} {
		contains(t, html, want)
	}
	equal(t, "another's whisper is shown", strings.Contains(html, "for the guest"), false)
	_, html = request(t, http.MethodGet, s.PageURL()+"feed?user=U0GUEST", "", "", "")
	contains(t, html, "for the guest")

	form := url.Values{"user": {"U0SECOND"}, "ts": {b.MessageTS}, "block": {b.BlockID}, "id": {b.ActionID}, "value": {b.Value}}
	if status, out := request(t, http.MethodPost, s.PageURL()+"click", formType, "", form.Encode()); status != http.StatusOK {
		t.Fatal(out)
	}
	checkClick(t, <-clicks, "U0SECOND", b)
}
