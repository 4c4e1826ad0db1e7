package state

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

const (
	beatEvery = 3 * time.Second
	// claimLapse is how long a claim must be seen not to beat. Each observer uses
	// its own clock, so clocks need not agree.
	claimLapse = 12 * time.Second
	// longDead is a silence that no difference between clocks explains.
	longDead = 10 * time.Minute
)

// ErrClaimLost says that another process has taken the work over.
var ErrClaimLost = errors.New("another process has taken over")

// KeepAlive calls beat every few seconds until stop is called. The context ends
// once the claim is lost, or has gone unrenewed for so long that it may be.
func KeepAlive(ctx context.Context, beat func(context.Context) error) (alive context.Context, stop func()) {
	alive, cancel := context.WithCancelCause(ctx)
	lapse := time.AfterFunc(claimLapse-time.Second, func() { cancel(ErrClaimLost) })
	var beating sync.WaitGroup
	beating.Go(func() {
		defer lapse.Stop()
		for {
			select {
			case <-alive.Done():
				return
			case <-time.After(beatEvery):
			}
			began := time.Now()
			if err := beat(alive); errors.Is(err, ErrClaimLost) {
				cancel(err)
			} else if err == nil {
				lapse.Reset(claimLapse - time.Second - time.Since(began))
			}
		}
	})
	return alive, func() {
		cancel(nil)
		beating.Wait()
	}
}

// Watchdog tells a dead process's claims from a living one's, by looking again.
// The zero value is ready, and safe for concurrent use.
type Watchdog struct {
	mu   sync.Mutex
	seen map[string]sighting
}

type sighting struct{ beat, since time.Time }

// Free reports whether the claim can be taken: nobody has it, or it has stopped beating.
func (w *Watchdog) Free(claim v1.Claim) bool {
	if !claim.Held() || time.Since(claim.Beat.Time) > longDead {
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if last, seen := w.seen[claim.Token]; seen && last.beat.Equal(claim.Beat.Time) {
		return time.Since(last.since) > claimLapse
	}
	if w.seen == nil {
		w.seen = map[string]sighting{}
	}
	maps.DeleteFunc(w.seen, func(_ string, s sighting) bool { return time.Since(s.since) > longDead })
	w.seen[claim.Token] = sighting{beat: claim.Beat.Time, since: time.Now()}
	return false
}
