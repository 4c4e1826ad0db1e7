package fakeslack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A Message is a snapshot of one message.
type Message struct {
	Channel  string
	TS       string
	ThreadTS string // the parent's TS, for a reply
	Text     string // the top-level text, as sent
	// Broadcast says that a reply is also shown in the channel.
	Broadcast bool
	Edits     int
	Buttons   []Button

	paragraphs []paragraph
}

// A Button can be clicked even after its message has changed or gone, as in a client that is behind.
type Button struct {
	ActionID  string
	BlockID   string
	Value     string
	Label     string
	Style     string
	Confirm   string // the confirm dialog's text, if it has one
	MessageTS string
}

// Body is what a reader sees, without buttons and dialogs: a line for each paragraph of the blocks, or Text if there
// are no blocks. Markup is applied, so <@U0ONCALL> reads "@oncall" and &amp; reads "&".
func (m Message) Body() string {
	var lines []string
	for _, p := range m.paragraphs {
		if len(p.Spans) > 0 {
			lines = append(lines, plain(p.Spans))
		}
	}
	return strings.Join(lines, "\n")
}

// Button returns the first button with this action ID.
func (m Message) Button(actionID string) (Button, bool) {
	for _, b := range m.Buttons {
		if b.ActionID == actionID {
			return b, true
		}
	}
	return Button{}, false
}

// Messages returns the channel's messages and thread replies, oldest first, without ephemeral and deleted ones.
func (s *Slack) Messages() []Message { return s.messagesFor("") }

// Whispers returns the Body of each ephemeral message for a user, oldest first.
func (s *Slack) Whispers(user string) []string {
	var texts []string
	for _, m := range s.messagesFor(user) {
		texts = append(texts, m.Body())
	}
	return texts
}

// DeleteMessage deletes a message as an administrator would. Its replies stay.
func (s *Slack) DeleteMessage(ts string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.find(ts); p != nil {
		p.deleted = true
	}
}

func (s *Slack) messagesFor(recipient string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	var messages []Message
	for _, p := range s.posts {
		if !p.deleted && p.recipient == recipient {
			messages = append(messages, p.snapshot())
		}
	}
	return messages
}

// A post is a stored message.
type post struct {
	content
	ts, threadTS string
	recipient    string // the only user who sees it, if it is ephemeral
	edits        int
	replies      int
	deleted      bool
}

// find returns the post with this ts, deleted or not, or nil. The caller holds s.mu.
func (s *Slack) find(ts string) *post {
	i, found := slices.BinarySearchFunc(s.posts, ts, func(p *post, ts string) int { return strings.Compare(p.ts, ts) })
	if !found {
		return nil
	}
	return s.posts[i]
}

func (p *post) snapshot() Message {
	m := Message{Channel: cmp.Or(p.channel, Channel), Broadcast: p.broadcast, TS: p.ts, ThreadTS: p.threadTS, Text: p.text, Edits: p.edits, paragraphs: p.paragraphs}
	for _, paragraph := range p.paragraphs {
		for _, c := range paragraph.Controls {
			c.MessageTS = p.ts
			m.Buttons = append(m.Buttons, c.Button)
		}
	}
	return m
}

// A wireMessage is a post as the API and clicks show it.
type wireMessage struct {
	Type       string          `json:"type"`
	User       string          `json:"user"`
	BotID      string          `json:"bot_id"`
	AppID      string          `json:"app_id"`
	TS         string          `json:"ts"`
	ThreadTS   string          `json:"thread_ts,omitempty"`
	ReplyCount int             `json:"reply_count,omitempty"`
	Text       string          `json:"text"`
	Blocks     json.RawMessage `json:"blocks,omitempty"`
}

func (p *post) wire() wireMessage {
	m := wireMessage{
		Type: "message", User: botUser, BotID: botID, AppID: appID, TS: p.ts, ThreadTS: p.threadTS,
		ReplyCount: p.replies, Text: p.text, Blocks: p.blocksJSON,
	}
	if p.replies > 0 {
		m.ThreadTS = p.ts
	}
	return m
}
