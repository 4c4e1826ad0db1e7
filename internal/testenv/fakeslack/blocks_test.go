package fakeslack

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/slack-go/slack"
)

func label(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

func section(text string, verbatim bool) slack.Block {
	return slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, text, false, verbatim), nil, nil)
}

func richText(elements ...slack.RichTextSectionElement) slack.Block {
	return slack.NewRichTextBlock("", slack.NewRichTextSection(elements...))
}

func TestBlockKitViolations(t *testing.T) {
	long := func(n int) string { return strings.Repeat("é", n) }
	repeat := func(item string, n int) string { return strings.Repeat(item+",", n-1) + item }
	text := func(s string) string { return fmt.Sprintf(`{"type":"plain_text","text":%q}`, s) }
	block := func(kind, s string) string { return fmt.Sprintf(`{"type":%q,"text":%s}`, kind, text(s)) }
	holder := func(kind, items string) string { return fmt.Sprintf(`{"type":%q,"elements":[%s]}`, kind, items) }
	button := func(extra string) string { return `{"type":"button","text":` + text("Go") + extra + `}` }
	confirm := func(s string) string {
		return holder("actions", button(fmt.Sprintf(`,"confirm":{"title":%[1]s,"confirm":%[1]s,"deny":%[1]s,"text":%s}`, text("a"), text(s))))
	}
	for name, c := range map[string]struct{ blocks, want string }{
		"50 blocks":         {repeat(`{"type":"divider"}`, 50), ""},
		"51 blocks":         {repeat(`{"type":"divider"}`, 51), "no more than 50 items allowed [json-pointer:/blocks]"},
		"section of 3000":   {block("section", long(3000)), ""},
		"section of 3001":   {block("section", long(3001)), "less than 3001 characters [json-pointer:/blocks/0/text/text]"},
		"over the cap":      {repeat(block("section", long(3000)), 4), "msg_blocks_too_long"},
		"empty text":        {block("section", ""), "more than 0 characters"},
		"bare section":      {`{"type":"section"}`, "missing required field: text"},
		"11 fields":         {`{"type":"section","fields":[` + repeat(text("a"), 11) + `]}`, "no more than 10 items"},
		"header of 151":     {block("header", long(151)), "less than 151"},
		"mrkdwn header":     {`{"type":"header","text":{"type":"mrkdwn","text":"a"}}`, "unsupported type: mrkdwn"},
		"emoji on mrkdwn":   {holder("context", `{"type":"mrkdwn","text":"a","emoji":false}`), "additional property: emoji"},
		"verbatim on plain": {holder("context", `{"type":"plain_text","text":"a","verbatim":true}`), "additional property: verbatim"},
		"unknown block":     {`{"type":"banner"}`, "unsupported type: banner"},
		"null block":        {`null`, "must provide an object"},
		"not JSON":          {`{`, "invalid_blocks_format"},
		"same block_id":     {repeat(`{"type":"divider","block_id":"a"}`, 2), "`block_id` \"a\" already exists"},
		"same action_id":    {holder("actions", repeat(button(`,"action_id":"a"`), 2)), "`action_id` \"a\" already exists"},
		"action_id reused":  {repeat(holder("actions", button(`,"action_id":"a"`)), 2), ""},
		"26 buttons":        {holder("actions", repeat(button(""), 26)), "no more than 25 items"},
		"default style":     {holder("actions", button(`,"style":"default"`)), "valid enum value"},
		"value of 2001":     {holder("actions", button(`,"value":"`+long(2001)+`"`)), "less than 2001"},
		"dialog of 300":     {confirm(long(300)), ""},
		"dialog of 301":     {confirm(long(301)), "less than 301"},
		"partial dialog":    {holder("actions", button(`,"confirm":{}`)), "missing required field: deny"},
		"empty rich text":   {holder("rich_text", holder("rich_text_quote", "")), "at least 1 items"},
		"empty rich span":   {holder("rich_text", holder("rich_text_section", `{"type":"text","text":""}`)), "more than 0"},
		"unknown style":     {holder("rich_text", holder("rich_text_section", `{"type":"text","text":"a","style":{"red":true}}`)), "property: red"},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := start(t)
			code := errorCode(t, s, "chat.postMessage", BotToken, url.Values{"channel": {Channel}, "blocks": {"[" + c.blocks + "]"}}.Encode())
			equal(t, "accepted", code == "", c.want == "")
			equal(t, "posted", len(s.Messages()) == 1, c.want == "")
			contains(t, strings.Join(s.Refusals(), "\n"), c.want)
		})
	}
}

func TestViolationReachesTheClient(t *testing.T) {
	_, api := start(t)
	_, _, err := api.PostMessageContext(t.Context(), Channel, slack.MsgOptionBlocks(slack.NewActionBlock("a")))
	refused, _ := errors.AsType[slack.SlackErrorResponse](err)
	equal(t, "code", refused.Err, "invalid_blocks")
	equal(t, "details", refused.ResponseMetadata.Messages, []string{"[ERROR] must provide an array [json-pointer:/blocks/0/elements]"})
}

// postFinding posts every kind of block, and returns the button.
func postFinding(t *testing.T, s *Slack, api *slack.Client) Button {
	t.Helper()
	words := func(text string) []slack.RichTextSectionElement {
		return []slack.RichTextSectionElement{slack.NewRichTextSectionTextElement(text, nil)}
	}
	dialog := slack.NewConfirmationBlockObject(label("Unlock?"), label(`The "lock" goes.`), label("Unlock"), label("Cancel"))
	ts := send(t, api, say("fallback"), slack.MsgOptionBlocks(
		slack.NewHeaderBlock(label("Stale lock")),
		slack.NewSectionBlock(nil, []*slack.TextBlockObject{label("Kind: Lease"), label("Namespace: infra")}, nil),
		section("*Held* by `ci_job_1` &amp; <@U0SECOND>", true),
		slack.NewDividerBlock(),
		slack.NewRichTextBlock("",
			slack.NewRichTextSection(
				slack.NewRichTextSectionTextElement("Ask ", &slack.RichTextSectionTextStyle{Bold: true}),
				slack.NewRichTextSectionUserElement("U0ONCALL", nil)),
			&slack.RichTextQuote{Type: slack.RTEQuote, Elements: words("<script>*a*</script> &amp;")},
			slack.NewRichTextList(slack.RTEListBullet, 0, slack.NewRichTextSection(words("one")...), slack.NewRichTextSection(words("two")...)),
			&slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: words("unjam fix 1")}),
		slack.NewActionBlock("f1", slack.NewButtonBlockElement("approve", "v1", label("Approve")).WithStyle(slack.StyleDanger).WithConfirm(dialog)),
		slack.NewContextBlock("", label("lab"), label("leases")),
	))
	messages := s.Messages()
	b, _ := messages[len(messages)-1].Button("approve")
	equal(t, "button", b, Button{"approve", "f1", "v1", "Approve", "danger", `The "lock" goes.`, ts})
	return b
}

func TestBodyIsWhatAReaderSees(t *testing.T) {
	s, api := start(t)
	postFinding(t, s, api)
	equal(t, "body", strings.Split(s.Messages()[0].Body(), "\n"), []string{
		"Stale lock", "Kind: Lease", "Namespace: infra", "Held by ci_job_1 & @second", "Ask @oncall",
		"<script>*a*</script> &amp;", "one", "two", "unjam fix 1", "lab leases",
	})
}

func TestPings(t *testing.T) {
	const loud = "<!channel> <@U0GUEST> @here ops@here.example &lt;!everyone&gt;"
	blocks := slack.MsgOptionBlocks
	for name, c := range map[string]struct {
		message slack.MsgOption
		want    []string
	}{
		"text":            {say(loud), []string{"<!channel>", "<@U0GUEST>"}},
		"link_names":      {slack.MsgOptionCompose(say("@here"), slack.MsgOptionLinkNames(true)), []string{"@here"}},
		"mrkdwn":          {blocks(section(loud, false)), []string{"<!channel>", "<@U0GUEST>", "@here"}},
		"verbatim mrkdwn": {blocks(section(loud, true)), []string{"<!channel>", "<@U0GUEST>"}},
		"plain text":      {blocks(slack.NewHeaderBlock(label(loud))), nil},
		"rich text":       {blocks(richText(slack.NewRichTextSectionTextElement(loud, nil))), nil},
		"rich mentions": {
			blocks(richText(slack.NewRichTextSectionUserElement("U0GUEST", nil), slack.NewRichTextSectionBroadcastElement("here"),
				slack.NewRichTextSectionUserGroupElement("S0SRE"))),
			[]string{"<@U0GUEST>", "<!here>", "<!subteam^S0SRE>"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, api := start(t)
			send(t, api, c.message)
			equal(t, "pings", s.Pings(), c.want)
		})
	}
}
