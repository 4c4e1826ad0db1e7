package helm

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/unjam/unjam/internal/helm/release"
)

// An audit holds every release's manifest and differences at once, and anyone who can
// create a Secret chooses their size. These limits are estimates of memory, in bytes.
const (
	// reservedBytes is what each namespace gets, whatever the others take.
	reservedBytes = 8 << 20
	// namespaceBytes is the most for one namespace.
	namespaceBytes = 64 << 20
	// sharedBytes is what all namespaces may take together beyond their reserves.
	sharedBytes = 128 << 20

	// entryBytes is what the verdict on one object or one difference takes.
	entryBytes = 2 << 10
	// valueBytes is what decoding adds to one value.
	valueBytes = 32
)

var (
	errNamespaceBudget = fmt.Errorf("the releases of this namespace need more than %d MiB of memory", namespaceBytes>>20)
	errSharedBudget    = fmt.Errorf("the namespaces with large releases need more than %d MiB of memory together; "+
		"audit this one alone, with -n", sharedBytes>>20)
)

// budget counts the memory that one audit keeps. It is safe for concurrent use.
type budget struct {
	mu     sync.Mutex
	used   map[string]int
	shared int
}

// take counts nothing if it returns an error, so a smaller release may still fit.
func (b *budget) take(namespace string, size int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.used[namespace]
	beyond := max(before+size, reservedBytes) - max(before, reservedBytes)
	switch {
	case before+size > namespaceBytes:
		return errNamespaceBudget
	case b.shared+beyond > sharedBytes:
		return errSharedBudget
	case b.used == nil:
		b.used = map[string]int{}
	}
	b.used[namespace], b.shared = before+size, b.shared+beyond
	return nil
}

// sizeOf estimates what an audit keeps of a record.
func sizeOf(record *release.Record, documents []release.Document) int {
	size := len(record.Config) + len(record.Chart.Values)
	for _, document := range documents {
		size += entryBytes + len(document.JSON) + valueBytes*bytes.Count(document.JSON, []byte(","))
	}
	return size
}
