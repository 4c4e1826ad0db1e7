package fakeslack

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"time"
)

// ResponseURL names the requests to every click's response_url in Fail, Calls and Refusals.
const ResponseURL = "response_url"

const (
	responseUses     = 5
	responseLifetime = 30 * time.Minute
)

type responseURL struct {
	user, messageTS string
	issued          time.Time
	uses            int
}

// newResponseURL is called with s.mu held.
func (s *Slack) newResponseURL(user, messageTS string) string {
	id := rand.Text()
	s.responses[id] = &responseURL{user: user, messageTS: messageTS, issued: time.Now()}
	return s.PageURL() + "actions/" + id
}

func (s *Slack) serveResponseURL(w http.ResponseWriter, r *http.Request) {
	s.serveCall(w, r, ResponseURL, func(body []byte) answer {
		target := s.responses[r.PathValue("id")]
		status, refused := http.StatusNotFound, target.use()
		if refused == nil {
			status, refused = http.StatusBadRequest, s.respond(target, body)
		}
		if refused != nil {
			s.blame(ResponseURL, refused)
			return answer{status: status, body: refused.reply()}
		}
		return answer{body: reply{"ok": true}}
	})
}

func (u *responseURL) use() *refusal {
	switch {
	case u == nil:
		return refuse("invalid_token")
	case time.Since(u.issued) > responseLifetime:
		return refuse("expired_url")
	case u.uses == responseUses:
		return refuse("used_url")
	}
	u.uses++
	return nil
}

// respond needs no token and no membership. Unless replace_original is false, it overwrites the clicked message.
func (s *Slack) respond(u *responseURL, body []byte) *refusal {
	args, refused := jsonArguments(body)
	if refused != nil {
		return refused
	}
	original := s.find(u.messageTS)
	replaces, deletes := args.Get("replace_original") != "false", isSet(args, "delete_original")
	if (replaces || deletes) && (original == nil || original.deleted) {
		return &refusal{code: "message_not_found", blameless: true}
	}
	if deletes {
		original.deleted = true
		return nil
	}
	c, refused := readContent(args)
	switch {
	case refused != nil:
		return refused
	case replaces:
		s.edit(original, c)
		return nil
	}
	return s.addResponse(c, args, u.user)
}

func (s *Slack) addResponse(c content, args url.Values, user string) *refusal {
	switch args.Get("response_type") {
	case "", "ephemeral":
		s.add(c, args.Get("thread_ts"), user)
	case "in_channel":
		s.add(c, args.Get("thread_ts"), "")
	default:
		return refuse("invalid_arguments", "response_type must be ephemeral or in_channel")
	}
	return nil
}
