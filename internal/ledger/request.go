package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/text"
)

// Request is a person's wish to apply an action as it was shown to them.
type Request struct {
	Finding, Occurrence, Action, Digest string
	Attempt                             int
	Actor                               Actor
}

// Request returns what was asked for, without who asked.
func (s FixSpec) Request() Request {
	return Request{Finding: s.Finding, Occurrence: s.Occurrence, Action: s.Action.Name, Digest: s.Action.Digest, Attempt: s.Attempt}
}

// Repeat answers a request that was made before. Unlike a refusal, it is not logged.
type Repeat string

func (r Repeat) Error() string { return string(r) }

const errUnknownFinding = policy.Refusal("unjam does not know that finding. It was cleared away, or belongs to another installation.")

// OpenOccurrence returns the occurrence that a button belongs to, or a
// policy.Refusal that says why the button is void.
func (l *Ledger) OpenOccurrence(ctx context.Context, finding, occurrence string) (Occurrence, error) {
	stored, err := l.Finding(ctx, finding)
	if errors.Is(err, ErrNotFound) {
		return Occurrence{}, errUnknownFinding
	} else if err != nil {
		return Occurrence{}, err
	}
	return stored.Spec, stored.Spec.stillOpen(occurrence)
}

// stillOpen returns a policy.Refusal unless this is the open occurrence with that ID.
func (o Occurrence) stillOpen(id string) error {
	switch {
	case o.ID != id:
		return policy.Refusal("That button is for an earlier occurrence, and the problem has since happened anew. Use the newer message.")
	case o.State == Absorbed:
		return policy.Refusal("That finding has turned out to be held up by another, " + o.AbsorbedBy + ". Fix that one.")
	case o.State != Open:
		return policy.Refusal("That finding is resolved.")
	}
	return nil
}

// refusalsLogged is how many people's refused clicks one occurrence can add to the log.
const refusalsLogged = 10

// LogRefusal logs a refused click, once per person and occurrence, so that
// clicking cannot flood the log. A click on no known finding is not logged.
func (l *Ledger) LogRefusal(ctx context.Context, request Request, why policy.Refusal) error {
	err := l.note(ctx, request.Finding, func(o *Occurrence) (Entry, error) {
		if len(o.Refused) >= refusalsLogged || slices.Contains(o.Refused, request.Actor.ID) {
			return Entry{}, ErrUnchanged
		}
		o.Refused = append(o.Refused, request.Actor.ID)
		entry := o.Entry(EventRefused, request.Actor)
		entry.Occurrence, entry.Action, entry.Digest, entry.Detail = request.Occurrence, request.Action, request.Digest, string(why)
		return entry, nil
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return l.FlushFinding(ctx, request.Finding)
}

// Snooze pauses a finding's reminders. A snooze cannot be renewed before it ends.
func (l *Ledger) Snooze(ctx context.Context, request Request, length time.Duration) error {
	return l.silence(ctx, request, func(o *Occurrence) (Entry, error) {
		if o.Snoozed(time.Now()) {
			return Entry{}, Repeat("That finding is snoozed already.")
		}
		o.Silence = Silence{By: request.Actor, Until: At(time.Now().Add(length))}
		entry := o.Entry(EventSnoozed, request.Actor)
		entry.Detail = "Until " + text.Time(o.Silence.Until.Time) + "."
		return entry, nil
	})
}

// Dismiss silences a finding until it changes. The request's digest is the
// Substance that the person saw.
func (l *Ledger) Dismiss(ctx context.Context, request Request) error {
	return l.silence(ctx, request, func(o *Occurrence) (Entry, error) {
		if request.Digest != o.Substance() {
			return Entry{}, policy.Refusal("The finding has changed since that was shown. Read it again before you dismiss it.")
		}
		o.Silence = Silence{By: request.Actor, While: request.Digest}
		entry := o.Entry(EventDismissed, request.Actor)
		entry.Detail = "Until it changes."
		return entry, nil
	})
}

func (l *Ledger) silence(ctx context.Context, request Request, edit func(*Occurrence) (Entry, error)) error {
	err := l.note(ctx, request.Finding, func(o *Occurrence) (Entry, error) {
		if err := o.stillOpen(request.Occurrence); err != nil {
			return Entry{}, err
		}
		if o.Dismissed() {
			return Entry{}, Repeat("That finding is dismissed already.")
		}
		return edit(o)
	})
	if errors.Is(err, ErrNotFound) {
		return errUnknownFinding
	}
	return err
}
