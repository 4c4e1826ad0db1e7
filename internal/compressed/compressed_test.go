package compressed

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAListGivesBackItemsOfAnySize(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var list List
	var items [][]byte
	var positions []Position
	for _, size := range []int{0, 1, 200, blockBytes - 210, 0, 1, blockBytes, 5 * blockBytes, 3, 0} {
		item := make([]byte, size)
		_, _ = random.Read(item)
		items, positions = append(items, item), append(positions, list.Add(item))
	}
	list.Flush()

	if !slices.EqualFunc(slices.Collect(list.All()), items, bytes.Equal) {
		t.Error("All does not yield what was added")
	}
	for i, at := range positions {
		if !bytes.Equal(list.Get(at), items[i]) || i > 0 && at <= positions[i-1] {
			t.Errorf("item %d is not at %d, after the one before it", i, at)
		}
	}
}

func TestNothingIsEmpty(t *testing.T) {
	if data := append(Bytes{}.Bytes(), Of(nil).Bytes()...); len(data) > 0 {
		t.Errorf("got %q", data)
	}
}
