package v1

import "time"

// Request is a person's wish to apply an action as it was shown to them.
type Request struct {
	Finding, Occurrence, Action, Digest string
	Attempt                             int
	Actor                               Actor
	// Time is when they clicked, if that was not just now. An approval dates from then.
	Time time.Time
}

// Request returns what was asked for, without who asked.
func (s FixSpec) Request() Request {
	return Request{Finding: s.Finding, Occurrence: s.Occurrence, Action: s.Action.Name, Digest: s.Action.Digest, Attempt: s.Attempt}
}
