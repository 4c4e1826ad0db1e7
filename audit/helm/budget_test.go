package helm

import (
	"errors"
	"fmt"
	"testing"
)

func TestLargeNamespacesLeaveEveryOtherItsReserve(t *testing.T) {
	var b budget
	var taken int
	for i := range 10 {
		var err error
		for ; err == nil; taken++ {
			err = b.take(fmt.Sprint("large-", i), 1<<20)
		}
		taken--
		if want := map[bool]error{true: errNamespaceBudget, false: errSharedBudget}[i < 2]; !errors.Is(err, want) {
			t.Errorf("namespace %d ends with %v", i, err)
		}
	}
	if want := 128 + 10*8; taken != want {
		t.Errorf("they took %d MiB, not %d", taken, want)
	}
	if err := b.take("small", reservedBytes); err != nil {
		t.Error(err)
	}
}
