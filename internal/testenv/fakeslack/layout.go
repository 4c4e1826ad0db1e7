package fakeslack

import (
	"cmp"
	"strconv"
	"strings"
)

// A paragraph is one piece of a message as a reader sees it. Its Kind is a CSS class of the page.
type paragraph struct {
	Kind     string
	Marker   string // a list item's bullet or number
	Spans    []span
	Controls []control
}

type span struct {
	Text  string
	Style style
}

type style struct{ Bold, Italic, Strike, Code, Mention, Link bool }

type control struct {
	Button
	Dialog *dialogNode
}

func plain(spans []span) string {
	var b strings.Builder
	for _, s := range spans {
		b.WriteString(s.Text)
	}
	return b.String()
}

func layOut(blocks []node) []paragraph {
	var out []paragraph
	for _, b := range blocks {
		switch b.Type {
		case "header", "section":
			out = append(out, layOutSection(b)...)
		case "context":
			var spans []span
			for _, e := range b.Elements {
				spans = append(append(spans, span{Text: " "}), textSpans(e)...)
			}
			out = append(out, paragraph{Kind: b.Type, Spans: spans[1:]})
		case "actions":
			out = append(out, layOutButtons(b.BlockID, b.Elements...))
		case "rich_text":
			for _, e := range b.Elements {
				out = append(out, layOutRichText(e)...)
			}
		default:
			out = append(out, paragraph{Kind: b.Type})
		}
	}
	return out
}

func layOutSection(b node) []paragraph {
	var out []paragraph
	if b.Text.object != nil {
		out = append(out, paragraph{Kind: b.Type, Spans: textSpans(*b.Text.object)})
	}
	for _, f := range b.Fields {
		out = append(out, paragraph{Kind: "field", Spans: textSpans(f)})
	}
	if b.Accessory != nil {
		out = append(out, layOutButtons(b.BlockID, *b.Accessory))
	}
	return out
}

func layOutButtons(blockID string, buttons ...node) paragraph {
	p := paragraph{Kind: "actions"}
	for _, n := range buttons {
		b := Button{ActionID: n.ActionID, BlockID: blockID, Value: n.Value, Label: n.Text.object.Text.literal, Style: n.Style.name}
		if n.Confirm != nil {
			b.Confirm = n.Confirm.Text.Text
		}
		p.Controls = append(p.Controls, control{b, n.Confirm})
	}
	return p
}

func layOutRichText(n node) []paragraph {
	if n.Type != "rich_text_list" {
		return []paragraph{{Kind: strings.TrimPrefix(n.Type, "rich_text_"), Spans: inlineSpans(n.Elements)}}
	}
	var out []paragraph
	for i, item := range n.Elements {
		marker := "•"
		if n.Style.name == "ordered" {
			marker = strconv.Itoa(n.Offset+i+1) + "."
		}
		out = append(out, paragraph{Kind: "item", Marker: marker, Spans: inlineSpans(item.Elements)})
	}
	return out
}

func inlineSpans(elements []node) []span {
	var spans []span
	for _, e := range elements {
		s := span{Text: cmp.Or(e.Text.literal, e.URL, e.Fallback), Style: e.Style.flags}
		s.Style.Link = e.Type == "link"
		if form := mentionForm(e); form != "" {
			s = activeForm(form, s.Style)
		}
		if e.Type == "channel" {
			s.Text, s.Style.Mention = "#"+e.ChannelID, true
		}
		spans = append(spans, s)
	}
	return spans
}

func textSpans(n node) []span {
	if n.Type == "mrkdwn" {
		return mrkdwn(n.Text.literal, style{}, true)
	}
	return []span{{Text: n.Text.literal}}
}
