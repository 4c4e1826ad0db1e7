package auditlog

import (
	"time"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// clockTolerance is how far an entry's time may lie after the API server stored it.
const clockTolerance = time.Minute

// period selects consecutive records by time, although each process has its own clock and may
// log late. A moment cuts the log just before the first record of that time or later.
type period struct {
	since, until time.Time
	begun, ended bool
}

// holds must be given every record, in order.
func (p *period) holds(entry v1.Chained, record *v1.Record) bool {
	at := entry.Time.Time
	// One record dated years ahead would otherwise draw all that follow into its own period.
	if stored := record.CreationTimestamp.Time; !stored.IsZero() && at.Sub(stored) > clockTolerance {
		at = stored
	}
	p.begun = p.begun || !at.Before(p.since)
	p.ended = p.ended || !p.until.IsZero() && !at.Before(p.until)
	return p.begun && !p.ended
}
