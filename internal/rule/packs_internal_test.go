package rule

import "testing"

// Built-in rules are not checked at start, so they are checked here.
func TestPacksPassTheChecksOfAUsersRule(t *testing.T) {
	rules, err := loadPacks()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rules {
		if err := r.check(); err != nil {
			t.Error(err)
		}
	}
}
