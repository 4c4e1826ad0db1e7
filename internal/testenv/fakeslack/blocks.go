package fakeslack

import (
	"crypto/rand"
	"encoding/json"
	"math"
	"unicode/utf8"
)

// maxBlocksLength stands for Slack's undocumented cap on all blocks together, in characters of JSON as sent.
const maxBlocksLength = 12000

const unlimited = math.MaxInt

var (
	boolean     = is[bool]("boolean")
	number      = is[float64]("number")
	identifier  = upTo(255)
	buttonStyle = enum("primary", "danger")
	blockID     = keys{"block_id": identifier}

	buttonRule = byType(keys{"button": object(keys{"text": plainText(75)}, keys{
		"action_id": identifier, "value": upTo(2000), "url": upTo(3000), "accessibility_label": upTo(75), "style": buttonStyle,
		"confirm": object(
			keys{"title": plainText(100), "text": plainText(300), "confirm": plainText(30), "deny": plainText(30)},
			keys{"style": buttonStyle}),
	})})

	styled  = keys{"style": object(nil, keys{"bold": boolean, "italic": boolean, "strike": boolean, "code": boolean})}
	inlines = keys{"elements": list(unlimited, byType(keys{
		"text":      object(keys{"text": upTo(unlimited)}, styled),
		"link":      object(keys{"url": upTo(3000)}, keys{"text": upTo(unlimited), "style": styled["style"]}),
		"user":      object(keys{"user_id": identifier}, styled),
		"usergroup": object(keys{"usergroup_id": identifier}, styled),
		"channel":   object(keys{"channel_id": identifier}, styled),
		"date":      object(keys{"timestamp": number, "format": identifier}, keys{"fallback": upTo(unlimited), "style": styled["style"]}),
		"broadcast": object(keys{"range": enum("here", "channel", "everyone")}, styled),
	}))}
	richTextRule = byType(keys{
		"rich_text_section":      object(inlines, nil),
		"rich_text_preformatted": object(inlines, keys{"border": number}),
		"rich_text_quote":        object(inlines, keys{"border": number}),
		"rich_text_list": object(
			keys{"style": enum("bullet", "ordered"), "elements": list(unlimited, byType(keys{"rich_text_section": object(inlines, nil)}))},
			keys{"indent": number, "offset": number, "border": number}),
	})

	sectionKeys = object(nil, keys{
		"block_id": identifier, "text": anyText(3000), "fields": list(10, anyText(2000)), "accessory": buttonRule, "expand": boolean,
	})

	blocksRule = unique("block_id", list(50, byType(keys{
		"header":    object(keys{"text": plainText(150)}, blockID),
		"section":   sectionRule,
		"context":   object(keys{"elements": list(10, anyText(3000))}, blockID),
		"divider":   object(nil, blockID),
		"actions":   object(keys{"elements": unique("action_id", list(25, buttonRule))}, blockID),
		"rich_text": object(keys{"elements": list(unlimited, richTextRule)}, blockID),
	})))
)

func textKeys(limit int, flag string) rule {
	return object(keys{"text": upTo(limit)}, keys{flag: boolean})
}

func plainText(limit int) rule { return byType(keys{"plain_text": textKeys(limit, "emoji")}) }

func anyText(limit int) rule {
	return byType(keys{"plain_text": textKeys(limit, "emoji"), "mrkdwn": textKeys(limit, "verbatim")})
}

func sectionRule(value any, at string) []string {
	if fields, _ := value.(map[string]any); fields["text"] == nil && fields["fields"] == nil {
		return violation(at, "missing required field: text")
	}
	return sectionKeys(value, at)
}

// readBlocks validates blocks as sent, and returns them decoded and as stored.
func readBlocks(sent string) ([]node, json.RawMessage, *refusal) {
	var tree []any
	if json.Unmarshal([]byte(sent), &tree) != nil || tree == nil {
		return nil, nil, refuse("invalid_blocks_format")
	}
	if len(tree) == 0 {
		return nil, nil, nil
	}
	if found := blocksRule(tree, "/blocks"); len(found) > 0 {
		return nil, nil, refuse("invalid_blocks", found...)
	}
	if utf8.RuneCountInString(sent) > maxBlocksLength {
		return nil, nil, refuse("msg_blocks_too_long")
	}
	for _, block := range tree {
		generateIDs(block.(map[string]any))
	}
	stored := encode(tree)
	var blocks []node
	if err := json.Unmarshal(stored, &blocks); err != nil {
		return nil, nil, refuse("invalid_blocks", err.Error())
	}
	return blocks, stored, nil
}

// generateIDs gives a valid block and its buttons the IDs that they lack.
func generateIDs(block map[string]any) {
	fill := func(fields map[string]any, key string) {
		if fields[key] == nil {
			fields[key] = rand.Text()[:8]
		}
	}
	fill(block, "block_id")
	elements, _ := block["elements"].([]any)
	for _, element := range append([]any{block["accessory"]}, elements...) {
		if fields, _ := element.(map[string]any); fields["type"] == "button" {
			fill(fields, "action_id")
		}
	}
}

// encode marshals a value that is known to be fit for JSON.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// A node is a valid block, element or text object.
type node struct {
	Type        string      `json:"type"`
	BlockID     string      `json:"block_id"`
	ActionID    string      `json:"action_id"`
	Value       string      `json:"value"`
	Text        nodeText    `json:"text"`
	Verbatim    bool        `json:"verbatim"`
	Style       nodeStyle   `json:"style"`
	URL         string      `json:"url"`
	UserID      string      `json:"user_id"`
	UsergroupID string      `json:"usergroup_id"`
	ChannelID   string      `json:"channel_id"`
	Fallback    string      `json:"fallback"`
	Range       string      `json:"range"`
	Offset      int         `json:"offset"`
	Fields      []node      `json:"fields"`
	Elements    []node      `json:"elements"`
	Accessory   *node       `json:"accessory"`
	Confirm     *dialogNode `json:"confirm"`
}

type dialogNode struct {
	Title, Text, Confirm, Deny struct{ Text string }
	Style                      string
}

// nodeText is a string in text objects and rich text, and a text object elsewhere.
type nodeText struct {
	literal string
	object  *node
}

func (t *nodeText) UnmarshalJSON(data []byte) error { return stringOr(data, &t.literal, &t.object) }

// nodeStyle is a name on buttons and lists, and a set of flags in rich text.
type nodeStyle struct {
	name  string
	flags style
}

func (s *nodeStyle) UnmarshalJSON(data []byte) error { return stringOr(data, &s.name, &s.flags) }

func stringOr(data []byte, s *string, other any) error {
	if data[0] == '"' {
		return json.Unmarshal(data, s)
	}
	return json.Unmarshal(data, other)
}
