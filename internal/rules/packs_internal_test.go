package rules

import "testing"

// Built-in rules are not checked at start, so they are checked here.
func TestPacksPassTheChecksOfAUsersRule(t *testing.T) {
	rules, err := loadPacks(finalizers{})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rules {
		if err := r.check(); err != nil {
			t.Error(err)
		}
	}
}

// finalizers may all be removed. The conditions check tests the packs with the real table.
type finalizers struct{ Finalizers }

func (finalizers) Never(string) string { return "" }
