package v1

import "time"

// Request is a person's wish to apply an action as it was shown to them.
type Request struct {
	Finding, Occurrence, Action, Digest string
	Attempt                             int
	Actor                               Actor
	// Undo says that Digest is that of a Fix's undo, and not of an action of the finding.
	Undo bool
	// Time is when they clicked, if that was not just now. An approval dates from then.
	Time time.Time
}

// Request returns what was asked for, without who asked.
func (s FixSpec) Request() Request {
	return Request{
		Finding: s.Finding, Occurrence: s.Occurrence, Action: s.Action.Name, Digest: s.Action.Digest,
		Attempt: s.Attempt, Undo: s.Undoes != "",
	}
}

// At returns when they clicked, which is never after now.
func (r Request) At(now time.Time) Time {
	if r.Time.IsZero() || r.Time.After(now) {
		return At(now)
	}
	return At(r.Time)
}

// Before reports whether the click is known to be no newer than that.
func (r Request) Before(t Time) bool { return !r.Time.IsZero() && !r.Time.After(t.Time) }
