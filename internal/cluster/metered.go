package cluster

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/unjam/unjam/internal/text"
)

// Metered is a Reader that can say how far it has come.
type Metered struct {
	Reader
	objects atomic.Int64

	mu sync.Mutex
	// open holds the lists under way, the oldest first.
	open []*request
}

func (m *Metered) list(ctx context.Context, req request, each func(item)) error {
	m.mu.Lock()
	m.open = append(m.open, &req)
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.open = slices.DeleteFunc(m.open, func(open *request) bool { return open == &req })
	}()
	return m.Reader.list(ctx, req, func(object item) {
		m.objects.Add(1)
		each(object)
	})
}

// Status names the list that has been under way longest, which is the one that hangs if any does.
func (m *Metered) Status() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := text.Count(int(m.objects.Load()), "object") + " read"
	if len(m.open) > 0 {
		status += ", listing " + m.open[0].Plural
	}
	return status
}
