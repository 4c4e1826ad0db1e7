package state

import (
	"context"
	"sync"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// WatchDelivery calls changed once it is watching and then at each change, until it returns an error.
// Meanwhile Delivery asks the cluster only after a change.
func (s *Store) WatchDelivery(ctx context.Context, changed func()) error {
	defer s.cached.setWatched(false)
	return s.api.Deliveries.Follow(ctx, func() {
		s.cached.setWatched(true)
		changed()
	}, func(*v1.Delivery, bool) {
		s.cached.drop()
		changed()
	})
}

// DeliveryWatched reports whether WatchDelivery will tell of a change to what Delivery last returned.
// That is never so while the delivery state is kept in a Finding.
func (s *Store) DeliveryWatched() bool {
	status, _ := s.cached.get()
	return status != nil
}

// deliveryCache holds the Delivery as it was last read, until it changes or is no longer watched.
type deliveryCache struct {
	mu      sync.Mutex
	watched bool
	status  *v1.DeliveryStatus
	// drops lets put refuse a read that a change has overtaken.
	drops int
}

func (c *deliveryCache) get() (status *v1.DeliveryStatus, drops int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status, c.drops
}

// put takes what get returned as drops before the read began.
func (c *deliveryCache) put(status *v1.DeliveryStatus, drops int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watched && c.drops == drops {
		c.status = status
	}
}

func (c *deliveryCache) drop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status, c.drops = nil, c.drops+1
}

func (c *deliveryCache) setWatched(watched bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watched, c.status, c.drops = watched, nil, c.drops+1
}
