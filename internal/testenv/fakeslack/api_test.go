package fakeslack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/slack-go/slack"
)

func start(t *testing.T) (*Slack, *slack.Client) {
	t.Helper()
	t.Parallel()
	s, err := Start()
	must(t, err)
	t.Cleanup(s.Close)
	return s, slack.New(BotToken, slack.OptionAPIURL(s.APIURL()), slack.OptionAppLevelToken(AppToken))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is missing from: %s", want, got)
	}
}

func say(text string) slack.MsgOption { return slack.MsgOptionText(text, false) }

func send(t *testing.T, api *slack.Client, options ...slack.MsgOption) string {
	t.Helper()
	_, ts, err := api.PostMessageContext(t.Context(), Channel, options...)
	must(t, err)
	return ts
}

func bodies(s *Slack) (out []string) {
	for _, m := range s.Messages() {
		out = append(out, m.Body())
	}
	return out
}

// request makes the calls that slack-go cannot be made to send.
func request(t *testing.T, method, target, contentType, token, body string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(body))
	must(t, err)
	req.Header.Set("Content-Type", contentType)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.StatusCode, string(data)
}

func errorCode(t *testing.T, s *Slack, method, token, body string) string {
	t.Helper()
	contentType := formType
	if strings.HasPrefix(body, "{") {
		contentType = jsonType
	}
	status, text := request(t, http.MethodPost, s.APIURL()+method, contentType, token, body)
	equal(t, "status", status, http.StatusOK)
	var out slack.SlackResponse
	must(t, json.Unmarshal([]byte(text), &out))
	equal(t, "ok", out.Ok, out.Error == "")
	return out.Error
}

func TestCallersMistakesAreRefusedAndRecorded(t *testing.T) {
	const edit = "channel=C0OPS&ts=$TS&"
	for name, c := range map[string]struct{ method, token, body, want string }{
		"unknown method":        {"chat.shout", BotToken, "", "unknown_method"},
		"no token":              {"auth.test", "", "", "not_authed"},
		"wrong token":           {"auth.test", "xoxb-other", "", "invalid_auth"},
		"app token posts":       {"chat.postMessage", AppToken, "", "not_allowed_token_type"},
		"bot token connects":    {"apps.connections.open", BotToken, "", "not_allowed_token_type"},
		"app token in the body": {"apps.connections.open", "", "token=" + AppToken, "not_authed"},
		"no channel":            {"chat.postMessage", BotToken, "text=a", "invalid_arguments"},
		"unknown channel":       {"chat.postMessage", BotToken, "channel=C0OTHER&text=a", "channel_not_found"},
		"post by name":          {"chat.postMessage", BotToken, "channel=%23ops&text=a", ""},
		"post as JSON":          {"chat.postMessage", BotToken, `{"channel":"C0OPS","blocks":[{"type":"divider"}]}`, ""},
		"nothing to say":        {"chat.postMessage", BotToken, "channel=C0OPS&blocks=[]", "no_text"},
		"update by name":        {"chat.update", BotToken, "channel=ops&ts=$TS&text=a", "channel_not_found"},
		"update unknown ts":     {"chat.update", BotToken, "channel=C0OPS&ts=1.2&text=a", "message_not_found"},
		"update of 4000 bytes":  {"chat.update", BotToken, edit + "text=" + strings.Repeat("é", 2000), ""},
		"update of 4001 bytes":  {"chat.update", BotToken, edit + "text=a" + strings.Repeat("é", 2000), "msg_too_long"},
		"update as stored":      {"chat.update", BotToken, edit + "text=" + strings.Repeat("%26", 801), "msg_too_long"},
		"update drops richness": {"chat.update", BotToken, edit + `blocks=[{"type":"divider"}]`, "block_mismatch"},
		"whisper to a name":     {"chat.postEphemeral", BotToken, "channel=C0OPS&user=oncall&text=a", "user_not_in_channel"},
		"group as JSON":         {"usergroups.users.list", BotToken, `{"usergroup":"S0SRE"}`, "invalid_post_type"},
	} {
		t.Run(name, func(t *testing.T) {
			s, api := start(t)
			ts := send(t, api, slack.MsgOptionBlocks(richText(slack.NewRichTextSectionTextElement("a", nil))))
			equal(t, "error", errorCode(t, s, c.method, c.token, strings.ReplaceAll(c.body, "$TS", ts)), c.want)
			equal(t, "recorded", len(s.Refusals()) == 1, c.want != "")
		})
	}
}

func TestWorkspaceStateIsNotTheCallersMistake(t *testing.T) {
	s, api := start(t)
	post := url.Values{"channel": {Channel}, "text": {"a"}, "ts": {send(t, api, say("a"))}}
	s.DeleteMessage(post.Get("ts"))
	equal(t, "deleted", errorCode(t, s, "chat.update", BotToken, post.Encode()), "message_not_found")
	equal(t, "no group", errorCode(t, s, "usergroups.users.list", BotToken, "usergroup=S0SRE"), "no_such_subteam")
	s.SetGroup("S0SRE", "U0ONCALL", "U0SECOND")
	members, err := api.GetUserGroupMembersContext(t.Context(), "S0SRE")
	must(t, err)
	equal(t, "members", members, []string{"U0ONCALL", "U0SECOND"})

	s.SetInChannel(false)
	equal(t, "outside", errorCode(t, s, "chat.postMessage", BotToken, post.Encode()), "not_in_channel")
	s.SetScopes("chat:write", "chat:write.public")
	equal(t, "public", errorCode(t, s, "chat.postMessage", BotToken, post.Encode()), "")
	equal(t, "no scope", errorCode(t, s, "usergroups.users.list", BotToken, "usergroup=S0SRE"), "missing_scope")
	auth, err := api.AuthTestContext(t.Context())
	must(t, err)
	equal(t, "scopes", auth.Header.Get("X-OAuth-Scopes"), "chat:write,chat:write.public")
	equal(t, "refusals", s.Refusals(), nil)
}

func TestThreadsEditsAndWhispers(t *testing.T) {
	s, api := start(t)
	parent := send(t, api, slack.MsgOptionBlocks(slack.NewDividerBlock()))
	send(t, api, say("reply"), slack.MsgOptionTS(parent))
	send(t, api, say("stray"), slack.MsgOptionTS("1700000000.000100"))
	_, _, _, err := api.UpdateMessageContext(t.Context(), Channel, parent, say("edited"))
	must(t, err)
	_, err = api.PostEphemeralContext(t.Context(), Channel, "U0GUEST", say("a &amp; b"))
	must(t, err)

	m := s.Messages()
	equal(t, "bodies", bodies(s), []string{"edited", "reply", "stray"})
	equal(t, "threads", []string{m[0].ThreadTS, m[1].ThreadTS, m[2].ThreadTS}, []string{"", parent, ""})
	equal(t, "edits", m[0].Edits, 1)
	equal(t, "guest's whispers", s.Whispers("U0GUEST"), []string{"a & b"})
	equal(t, "others' whispers", s.Whispers("U0ONCALL"), nil)
}

func TestLongTextIsSplit(t *testing.T) {
	s, api := start(t)
	ts := send(t, api, say(strings.Repeat("a", 50000)))
	equal(t, "messages", len(s.Messages()), 10)
	equal(t, "returned ts", ts, s.Messages()[9].TS)
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault  Fault
		want   string
		posted int
	}{
		"429":         {RateLimited(30 * time.Second), "retry after 30s", 0},
		"503":         {HTTPStatus(http.StatusServiceUnavailable), "503", 0},
		"error code":  {APIError("is_archived"), "is_archived", 0},
		"drop before": {DropBefore, "EOF", 0},
		"drop after":  {DropAfter, "EOF", 2},
	} {
		t.Run(name, func(t *testing.T) {
			s, api := start(t)
			s.Fail("chat.postMessage", 2, c.fault)
			for range 2 {
				_, _, err := api.PostMessageContext(t.Context(), Channel, say("a"))
				contains(t, cmp.Or(err, errors.New("success")).Error(), c.want)
			}
			equal(t, "posted", len(s.Messages()), c.posted)
			send(t, api, say("a"))
			equal(t, "calls", s.Calls("chat.postMessage"), 3)
			equal(t, "refusals", s.Refusals(), nil)
		})
	}
}

func TestHangLastsUntilHeal(t *testing.T) {
	s, api := start(t)
	s.Fail("auth.test", -1, Hang)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := api.AuthTestContext(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want a timeout", err)
	}

	s.Fail("chat.postMessage", -1, Hang)
	done := make(chan error)
	go func() {
		_, _, err := api.PostMessageContext(t.Context(), Channel, say("lost"))
		done <- err
	}()
	for s.Calls("chat.postMessage") == 0 {
		<-time.After(time.Millisecond)
	}
	s.Heal()
	equal(t, "the hung call failed", <-done != nil, true)
	send(t, api, say("healed"))
	equal(t, "bodies", bodies(s), []string{"healed"})
}
