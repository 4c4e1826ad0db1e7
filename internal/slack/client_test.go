package slack

import "testing"

func TestRepliesGoOnlyToSlack(t *testing.T) {
	c := Client{apiURL: "https://slack.com/api/"}
	for address, want := range map[string]bool{
		"https://hooks.slack.com/actions/1": true, "http://hooks.slack.com/actions/1": false,
		"https://hooks.slack.com.example.com/": false, "https://hooks.slack.com@example.com/": false, "": false,
	} {
		if got := c.isSlack(address); got != want {
			t.Errorf("%q: got %v", address, got)
		}
	}
}
