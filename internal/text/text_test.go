package text

import (
	"os/exec"
	"testing"
)

func TestWords(t *testing.T) {
	for got, want := range map[string]string{
		Line("a\r\nb\tc \x1b[31m\u202e\u009b é 世"):    `a  b c \x1b[31m\u202e\u009b é 世`,
		JSON([]byte("\"é\u202e\u009b\U000e0041\"\n")): `"é\u202e\u009b\udb40\udc41"` + "\n",
		Clip("héllo", 5):                      "héllo",
		Clip("héllo!", 5):                     "héll…",
		List([]string{"a"}, 2):                "a",
		List([]string{"a", "b", "c"}, 3):      "a, b and c",
		List([]string{"a", "b", "c", "d"}, 2): "a, b and 2 more",
		Count(1, "gap") + Count(0, "gap"):     "1 gap0 gaps",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCommandSurvivesAShell(t *testing.T) {
	const hostile = `it's $(id) "and" ` + "`id`; * \\ #"
	out, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", Command("printf", "%s", hostile)).Output()
	if err != nil || string(out) != hostile {
		t.Errorf("the shell saw %q, %v", out, err)
	}
}
