package terminal

import (
	"strings"
	"testing"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

func TestAListedFindingCountsWhatWasNotStored(t *testing.T) {
	var list FindingList
	list.Add([]*v1.Finding{{Spec: v1.Occurrence{State: v1.Open, MoreBlocks: 7, MoreChanges: 3}}}, false)
	var out strings.Builder
	if err := JSON(&out, list); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"moreBlocks": 7`, `"moreChanges": 3`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s is not in %s", want, &out)
		}
	}
}
