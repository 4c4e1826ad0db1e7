package notify

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzClick(f *testing.F) {
	const good = `{"type": "block_actions", "user": {"id": "U0ONCALL", "username": "oncall"}, "response_url": "https://hooks.example.com/1",
		"actions": [{"action_id": "approve:unlock", "value": "0123456789/abcdefgh/0123456789abcdef0123/1/abcdefgh/prod"}]}`
	for _, seed := range []string{good, strings.Replace(good, "/abcdefgh/prod", "", 1), "null", "{",
		`{"actions": [null]}`, strings.Repeat("[", 20_000)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parseClick(data)
		if err != nil {
			return
		}
		if !userID.MatchString(c.Actor.ID) || utf8.RuneCountInString(c.Actor.Name) > 80 ||
			utf8.RuneCountInString(c.ActionID) > 80 {
			t.Fatalf("it let through %+v", c)
		}
		value, known := parseButtonValue(c.Value)
		if again, _ := parseButtonValue(value.String()); known && again != value {
			t.Fatalf("%q reads as %+v, and then as %+v", c.Value, value, again)
		}
	})
}
