package fakeslack

import (
	"bytes"
	_ "embed" // for page.html
	"html/template"
	"net/http"
	"strconv"
	"time"
)

//go:embed page.html
var pageSource string

var (
	page      = template.Must(template.New("page").Funcs(template.FuncMap{"handle": handle}).Parse(pageSource))
	pageUsers = []string{"U0ONCALL", "U0SECOND", "U0GUEST"}
)

type pageView struct {
	Channel, User string
	Users         []string
	Entries       []*pageEntry
}

type pageEntry struct {
	TS, Time                   string
	Edited, Ephemeral, Deleted bool
	Paragraphs                 []paragraph
	Replies                    []*pageEntry
}

// viewer is the user that a request from the page speaks for.
func viewer(r *http.Request) string {
	if user := r.FormValue("user"); userID.MatchString(user) {
		return user
	}
	return pageUsers[0]
}

func (s *Slack) servePage(templateName string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user := viewer(r)
		view := pageView{Channel: channelName, User: user, Users: pageUsers, Entries: s.entriesFor(user)}
		var html bytes.Buffer
		if err := page.ExecuteTemplate(&html, templateName, view); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = html.WriteTo(w)
	}
}

func (s *Slack) entriesFor(user string) []*pageEntry {
	s.mu.Lock()
	defer s.mu.Unlock()
	var top []*pageEntry
	byTS := map[string]*pageEntry{}
	for _, p := range s.posts {
		if (p.recipient != "" && p.recipient != user) || (p.deleted && p.replies == 0) {
			continue
		}
		seconds, _ := strconv.ParseInt(p.ts[:len(p.ts)-len(".000000")], 10, 64)
		e := &pageEntry{
			TS: p.ts, Time: time.Unix(seconds, 0).Format("15:04"), Paragraphs: p.paragraphs,
			Edited: p.edits > 0, Ephemeral: p.recipient != "", Deleted: p.deleted,
		}
		byTS[p.ts] = e
		if parent := byTS[p.threadTS]; parent != nil {
			parent.Replies = append(parent.Replies, e)
		} else {
			top = append(top, e)
		}
	}
	return top
}

// servePageClick takes the button as the page showed it, which may be older than the message.
func (s *Slack) servePageClick(w http.ResponseWriter, r *http.Request) {
	b := Button{
		ActionID: r.FormValue("id"), BlockID: r.FormValue("block"), Value: r.FormValue("value"),
		Label: r.FormValue("label"), Style: r.FormValue("look"), MessageTS: r.FormValue("ts"),
	}
	if err := s.Click(r.Context(), viewer(r), b); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}
