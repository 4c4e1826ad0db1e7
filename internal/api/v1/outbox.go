package v1

// Outbox holds entries that are not yet known to be in the log. They are stored
// in the same write as the change that they tell of, so a crash loses neither.
type Outbox struct {
	// After is a seq that the log had reached before they were queued. Whoever flushes
	// looks for them from there, and so none is logged twice.
	After   int64   `json:"after"`
	Entries []Entry `json:"entries"`
}

// Empty reports whether everything is logged.
func (o Outbox) Empty() bool { return len(o.Entries) == 0 }
