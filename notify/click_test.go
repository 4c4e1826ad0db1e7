package notify

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzClick(f *testing.F) {
	const good = `{"type": "block_actions", "user": {"id": "U0ONCALL", "username": "oncall"}, "response_url": "https://hooks.example.com/1",
		"actions": [{"action_id": "approve:unlock", "value": "0123456789/abcdefgh/0123456789abcdef0123/1"}]}`
	for _, seed := range []string{good, strings.Replace(good, "/1\"}]", "/0/x\"}]", 1), "null", "{", `{"actions": [null]}`, strings.Repeat("[", 20_000)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parseClick(data)
		if err != nil {
			return
		}
		if !userID.MatchString(c.actor.ID) || utf8.RuneCountInString(c.actor.Name) > 80 || utf8.RuneCountInString(c.actionID) > 80 {
			t.Fatalf("it let through %+v", c)
		}
		value, known := parseButtonValue(c.value)
		if again, _ := parseButtonValue(value.String()); known && again != value {
			t.Fatalf("%q reads as %+v, and then as %+v", c.value, value, again)
		}
	})
}
