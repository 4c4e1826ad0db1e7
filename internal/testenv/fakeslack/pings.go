package fakeslack

import (
	"regexp"
	"slices"
)

var (
	bracketedPing = regexp.MustCompile(`<[!@][^<>]*>`)
	anyPing       = regexp.MustCompile(bracketedPing.String() + `|\B@(?:here|channel|everyone)\b`)
)

// Pings lists whatever could have notified someone, in every post and edit so far: any <!…> or <@…>
// in mrkdwn or top-level text, a bare @here, @channel or @everyone where Slack would link it, and the mention elements
// of rich text, which are written as their <…> form.
func (s *Slack) Pings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pings)
}

func textPings(text string, linksNames bool) []string {
	if linksNames {
		return anyPing.FindAllString(text, -1)
	}
	return bracketedPing.FindAllString(text, -1)
}

func blockPings(nodes []node) []string {
	var pings []string
	for _, n := range nodes {
		if n.Type == "mrkdwn" {
			pings = append(pings, textPings(n.Text.literal, !n.Verbatim)...)
		}
		if form := mentionForm(n); form != "" {
			pings = append(pings, form)
		}
		if n.Text.object != nil {
			pings = append(pings, blockPings([]node{*n.Text.object})...)
		}
		pings = append(pings, blockPings(slices.Concat(n.Fields, n.Elements))...)
	}
	return pings
}

// mentionForm writes a mention element of rich text as mrkdwn. It is empty for any other node.
func mentionForm(n node) string {
	switch n.Type {
	case "user":
		return "<@" + n.UserID + ">"
	case "usergroup":
		return "<!subteam^" + n.UsergroupID + ">"
	case "broadcast":
		return "<!" + n.Range + ">"
	}
	return ""
}
