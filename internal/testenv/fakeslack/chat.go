package fakeslack

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxTextLength   = 4000
	truncatedLength = 40000
)

var userID = regexp.MustCompile(`^[UW][A-Z0-9]+$`)

// content is what a post says. It is replaced whole, never changed.
type content struct {
	text       string
	blocks     []node
	blocksJSON json.RawMessage
	paragraphs []paragraph
	pings      []string
	// channel and broadcast are set by a post, and an edit keeps them.
	channel   string
	broadcast bool
}

func readContent(args url.Values) (content, *refusal) {
	c := content{text: args.Get("text")}
	if sent := args.Get("blocks"); sent != "" {
		var refused *refusal
		if c.blocks, c.blocksJSON, refused = readBlocks(sent); refused != nil {
			return c, refused
		}
	}
	if c.text == "" && len(c.blocks) == 0 {
		return c, refuse("no_text")
	}
	linksNames := isSet(args, "link_names") || args.Get("parse") == "full"
	c.pings = append(textPings(c.text, linksNames), blockPings(c.blocks)...)
	c.paragraphs = layOut(c.blocks)
	if len(c.blocks) == 0 {
		c.paragraphs = []paragraph{{Kind: "section", Spans: mrkdwn(c.text, style{}, args.Get("mrkdwn") != "false")}}
	}
	return c, nil
}

// enter checks the channel argument. Only the posting methods take a name, or do without membership.
func (s *Slack) enter(channel string, posting bool) *refusal {
	named := posting && strings.TrimPrefix(channel, "#") == channelName
	if channel != Channel && !named && !slices.Contains(s.moreChannels, channel) {
		return refuse("channel_not_found")
	}
	if public := posting && slices.Contains(s.scopes, "chat:write.public"); !s.inChannel && !public {
		return &refusal{code: "not_in_channel", blameless: true}
	}
	return nil
}

// add posts a message. A thread that does not exist, or was deleted with no replies, is silently ignored.
func (s *Slack) add(c content, threadTS, recipient string) *post {
	p := &post{content: c, ts: s.nextTS(), recipient: recipient}
	if parent := s.find(threadTS); parent != nil && parent.recipient == "" && (!parent.deleted || parent.replies > 0) {
		p.threadTS = cmp.Or(parent.threadTS, parent.ts)
		if recipient == "" {
			s.find(p.threadTS).replies++
		}
	}
	s.posts = append(s.posts, p)
	if recipient == "" { // Nobody else sees an ephemeral message.
		s.pings = append(s.pings, c.pings...)
	}
	return p
}

func (s *Slack) edit(p *post, c content) {
	c.channel, c.broadcast = p.channel, p.broadcast
	p.content = c
	p.edits++
	s.pings = append(s.pings, c.pings...)
}

func (s *Slack) postMessage(args url.Values) (reply, *refusal) {
	if refused := s.enter(args.Get("channel"), true); refused != nil {
		return nil, refused
	}
	c, refused := readContent(args)
	if refused != nil {
		return nil, refused
	}
	channel := Channel
	if slices.Contains(s.moreChannels, args.Get("channel")) {
		channel = args.Get("channel")
	}
	out := reply{"channel": channel}
	for _, part := range split(c, args, out) {
		part.channel, part.broadcast = channel, args.Get("reply_broadcast") == "true"
		p := s.add(part, args.Get("thread_ts"), "")
		out["ts"], out["message"] = p.ts, p.wire()
	}
	return out, nil
}

// split makes several messages of a long text without blocks.
func split(c content, args url.Values, out reply) []content {
	text := []rune(c.text)
	if len(c.blocks) > 0 || len(text) <= maxTextLength {
		return []content{c}
	}
	if len(text) > truncatedLength {
		text = text[:truncatedLength]
		warn(out, "message_truncated")
	}
	var parts []content
	for chunk := range slices.Chunk(text, maxTextLength) {
		args.Set("text", string(chunk))
		part, _ := readContent(args) // the whole has passed
		parts = append(parts, part)
	}
	return parts
}

func (s *Slack) update(args url.Values) (reply, *refusal) {
	if refused := s.enter(args.Get("channel"), false); refused != nil {
		return nil, refused
	}
	p := s.find(args.Get("ts"))
	if p == nil || p.recipient != "" || p.deleted || cmp.Or(p.channel, Channel) != args.Get("channel") {
		return nil, &refusal{code: "message_not_found", blameless: p != nil && p.deleted}
	}
	c, refused := readContent(args)
	switch {
	case refused != nil:
		return nil, refused
	case storedSize(c.text) > maxTextLength:
		return nil, refuse("msg_too_long")
	case len(p.blocks) > 0 && countRichText(p.blocks) == len(p.blocks) && len(c.blocks) > 0 && countRichText(c.blocks) == 0:
		return nil, refuse("block_mismatch")
	}
	s.edit(p, c)
	return reply{"channel": args.Get("channel"), "ts": p.ts, "text": c.text, "message": p.wire()}, nil
}

func countRichText(blocks []node) (n int) {
	for _, b := range blocks {
		if b.Type == "rich_text" {
			n++
		}
	}
	return n
}

func (s *Slack) postEphemeral(args url.Values) (reply, *refusal) {
	if refused := s.enter(args.Get("channel"), true); refused != nil {
		return nil, refused
	}
	c, refused := readContent(args)
	switch {
	case refused != nil:
		return nil, refused
	case !userID.MatchString(args.Get("user")):
		return nil, refuse("user_not_in_channel")
	case utf8.RuneCountInString(c.text) > truncatedLength:
		return nil, refuse("msg_too_long")
	}
	return reply{"message_ts": s.add(c, args.Get("thread_ts"), args.Get("user")).ts}, nil
}

func warn(out reply, code string) {
	out["warning"], out["response_metadata"] = code, reply{"warnings": []string{code}}
}
