package doctor

import (
	"strings"
	"testing"
)

func TestOnlyALargeLogIsMentioned(t *testing.T) {
	small, large := checkLogSize(largeLog-1), checkLogSize(15_000)
	if len(small) > 0 || len(large) != 1 || large[0].Status != Warning || !strings.Contains(large[0].Detail, "30 MB") {
		t.Errorf("got %v and %v", small, large)
	}
}
