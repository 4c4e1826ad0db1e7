package fakeslack

import (
	"cmp"
	"regexp"
	"strings"
)

const formPattern = `<[^<>\s][^<>\n]*>`

var (
	forms  = regexp.MustCompile(formPattern)
	markup = regexp.MustCompile(formPattern + "|```(?s:.+?)```|`[^`\n]+`" + `|\B\*[^*\n]+\*\B|\b_[^_\n]+_\b|\B~[^~\n]+~\B`)

	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// mrkdwn applies markup to text. Without formatting, as inside code, only <…> forms and entities count.
func mrkdwn(text string, base style, formatting bool) []span {
	pattern := forms
	if formatting {
		pattern = markup
	}
	var spans []span
	done := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		spans = append(spans, span{unescape.Replace(text[done:at[0]]), base})
		spans = append(spans, marked(text[at[0]:at[1]], base)...)
		done = at[1]
	}
	return append(spans, span{unescape.Replace(text[done:]), base})
}

func marked(token string, s style) []span {
	switch token[0] {
	case '<':
		return []span{activeForm(token, s)}
	case '`':
		s.Code = true
	case '*':
		s.Bold = true
	case '_':
		s.Italic = true
	case '~':
		s.Strike = true
	}
	return mrkdwn(strings.Trim(token, token[:1]), s, !s.Code)
}

// activeForm shows a mention, channel, date or link that is written between angle brackets.
func activeForm(form string, s style) span {
	target, label, _ := strings.Cut(unescape.Replace(form[1:len(form)-1]), "|")
	switch {
	case strings.HasPrefix(target, "!date^"):
		return span{label, s}
	case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "!"):
		s.Mention = true
		return span{"@" + handle(target[1:]), s}
	case strings.HasPrefix(target, "#"):
		s.Mention = true
		return span{"#" + handle(target[1:]), s}
	}
	s.Link = true
	return span{cmp.Or(label, target), s}
}

// storedSize is the length of text in bytes once Slack has escaped all but its <…> forms.
func storedSize(text string) int {
	rest := forms.ReplaceAllString(text, "")
	return len(text) - len(rest) + len(escape.Replace(unescape.Replace(rest)))
}
