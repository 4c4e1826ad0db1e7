package standin

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultPageSize = 100
	maxPageSize     = 999
	cursorPrefix    = "next_ts:"
)

var timestamp = regexp.MustCompile(`^(\d{1,10})(?:\.(\d{1,6}))?$`)

// history pages through the top-level messages, newest first.
func (s *Slack) history(args url.Values) (reply, *refusal) {
	if refused := s.enter(args.Get("channel"), false); refused != nil {
		return nil, refused
	}
	w, refused := readWindow(args)
	if refused != nil {
		return nil, refused
	}
	messages, cursor := []wireMessage{}, ""
	for _, p := range slices.Backward(s.posts) {
		if p.deleted || p.recipient != "" || p.threadTS != "" || !w.holds(p.ts) {
			continue
		}
		if len(messages) == w.limit {
			cursor = base64.StdEncoding.EncodeToString([]byte(cursorPrefix + p.ts))
			break
		}
		m := p.wire()
		if m.Metadata != nil && !isSet(args, "include_all_metadata") {
			m.Metadata = &metadata{EventType: m.Metadata.EventType}
		}
		messages = append(messages, m)
	}
	return reply{"messages": messages, "has_more": cursor != "", "response_metadata": reply{"next_cursor": cursor}}, nil
}

// A window's bounds are padded to the width of a ts, so that they compare as strings.
type window struct {
	oldest, latest, resume string
	inclusive              bool
	limit                  int
}

func (w window) holds(ts string) bool {
	onBound := ts == w.oldest || ts == w.latest
	return w.oldest <= ts && ts <= w.latest && ts <= w.resume && (w.inclusive || !onBound)
}

func readWindow(args url.Values) (window, *refusal) {
	const endOfTime = "9999999999"
	w := window{inclusive: isSet(args, "inclusive"), resume: endOfTime}
	var ok bool
	if w.oldest, ok = padTS(cmp.Or(args.Get("oldest"), "0")); !ok {
		return w, refuse("invalid_ts_oldest")
	}
	if w.latest, ok = padTS(cmp.Or(args.Get("latest"), endOfTime)); !ok {
		return w, refuse("invalid_ts_latest")
	}
	if cursor := args.Get("cursor"); cursor != "" {
		decoded, err := base64.StdEncoding.DecodeString(cursor)
		if w.resume, ok = strings.CutPrefix(string(decoded), cursorPrefix); err != nil || !ok {
			return w, refuse("invalid_cursor")
		}
	}
	limit, err := strconv.Atoi(cmp.Or(args.Get("limit"), "0"))
	if err != nil || limit < 0 {
		return w, refuse("invalid_arguments", "limit must be a whole number")
	}
	w.limit = min(cmp.Or(limit, defaultPageSize), maxPageSize)
	return w, nil
}

func padTS(ts string) (string, bool) {
	parts := timestamp.FindStringSubmatch(ts)
	if parts == nil {
		return "", false
	}
	return fmt.Sprintf("%010s.%s", parts[1], (parts[2] + "000000")[:6]), true
}
