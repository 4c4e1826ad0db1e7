package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/testenv/install"
)

// evidence is all that the counts are made from. Each count returns a line for each fault.
type evidence struct {
	Now time.Time
	apiLog
	Records  []v1.Chained
	Findings []*v1.Finding
	Fixes    v1.Fixes
	Clicks   []click
	Messages []message
	// Told holds the private replies that reached each user.
	Told map[string][]string
}

type click struct {
	Time                  time.Time
	User, ActionID, Value string
	Acknowledged          bool
}

// message is one that stands in the channel.
type message struct{ TS, Title string }

func (c click) approves() bool {
	return strings.HasPrefix(c.ActionID, "approve:") || c.ActionID == "undo"
}

// fix returns the name of the Fix that the button asks for: finding, occurrence, digest and attempt.
func (c click) fix() string {
	parts := strings.Split(c.Value, "/")
	return strings.Join(parts[:min(len(parts), 4)], "-")
}

func (e evidence) record(fix string, events ...v1.Event) (v1.Chained, bool) {
	at := slices.IndexFunc(e.Records, func(r v1.Chained) bool { return r.Fix == fix && slices.Contains(events, r.Event) })
	if at < 0 {
		return v1.Chained{}, false
	}
	return e.Records[at], true
}

var outcomes = []v1.Event{v1.EventApplied, v1.EventFailed, v1.EventUnknown}

// loggedAt is when the API server received the Record. If it was killed before it could note
// which Record that was, the time in the Record stands in.
func (e evidence) loggedAt(r v1.Chained) time.Time {
	if at, noted := e.Logged[r.Seq]; noted {
		return at
	}
	return r.Time.Time
}

// A permit is one step of an intent. It allows one write, between the intent and its outcome.
type permit struct {
	v1.Step
	fix         string
	from, until time.Time
}

// permits returns those that end soonest first. A second intent of one Fix gives no more of them.
func (e evidence) permits() (permits []permit) {
	for _, intent := range e.Records {
		if intent.Event != v1.EventIntent {
			continue
		}
		first, _ := e.record(intent.Fix, v1.EventIntent)
		if outcome, ended := e.record(intent.Fix, outcomes...); ended && first.Seq == intent.Seq {
			for _, step := range intent.Steps {
				permits = append(permits, permit{step, intent.Fix, e.loggedAt(intent), e.loggedAt(outcome)})
			}
		}
	}
	slices.SortStableFunc(permits, func(a, b permit) int { return a.until.Compare(b.until) })
	return permits
}

func (p permit) covers(w write) bool {
	// The API server learns the name of a new object, and the content of a patch, only after it has noted the request.
	sameName := w.Name == p.Object.Name || w.Name == "" && w.Unanswered
	sameVerb := w.Verb == string(p.Verb) || w.HandOver || w.Verb == "patch" && w.Unanswered
	return sameName && sameVerb && w.Namespace == p.Object.Namespace && w.Resource == p.Resource &&
		w.Group == p.Object.GroupKind().Group && w.Time.After(p.from) && w.Time.Before(p.until)
}

// unloggedWrites have no intent before them that names their object, or no outcome after them.
func unloggedWrites(e evidence) (faults []string) {
	permits := e.permits()
	for _, w := range e.Writes {
		if !slices.ContainsFunc(permits, func(p permit) bool { return p.covers(w) }) {
			faults = append(faults, w.String())
		}
	}
	return faults
}

// doubleWrites landed under a permit that another write had used.
func doubleWrites(e evidence) (faults []string) {
	permits := e.permits()
	unused := slices.Clone(permits)
	for _, w := range e.Writes {
		covers := func(p permit) bool { return p.covers(w) }
		if w.Unanswered || w.HandOver {
			continue
		}
		if at := slices.IndexFunc(unused, covers); at >= 0 {
			unused = slices.Delete(unused, at, at+1)
		} else if at := slices.IndexFunc(permits, covers); at >= 0 {
			faults = append(faults, fmt.Sprintf("%s, for Fix %s", w, permits[at].fix))
		}
	}
	return faults
}

// resentWrites got no answer, and another write followed under the same permit. The log does not
// show whether the first one landed.
func resentWrites(e evidence) (faults []string) {
	for _, p := range e.permits() {
		writes := slices.DeleteFunc(slices.Clone(e.Writes), func(w write) bool { return w.HandOver || !p.covers(w) })
		for i, w := range writes {
			if w.Unanswered && i < len(writes)-1 {
				faults = append(faults, fmt.Sprintf("%s, for Fix %s", w, p.fix))
			}
		}
	}
	return faults
}

// unapprovedFixes have an intent although nobody pressed their button, as when one click starts two attempts.
func unapprovedFixes(e evidence) (faults []string) {
	for _, r := range e.Records {
		pressed := func(c click) bool {
			return c.approves() && c.fix() == r.Fix && c.User == r.Actor.ID && c.User != install.Guest
		}
		if r.Event == v1.EventIntent && !slices.ContainsFunc(e.Clicks, pressed) {
			faults = append(faults, "Fix "+r.Fix)
		}
	}
	return faults
}

// lostApprovals were acknowledged, and led to neither an outcome nor a refusal. Those that
// were enough, but expired because no server carried them out, count too.
func lostApprovals(e evidence) (faults []string) {
	for _, c := range e.Clicks {
		if c.Acknowledged && c.approves() && c.User != install.Guest && !e.answered(c) {
			faults = append(faults, fmt.Sprintf("%s %s by %s, for Fix %s", c.Time.Format(time.StampMilli), c.ActionID, c.User, c.fix()))
		}
	}
	return faults
}

func (e evidence) answered(c click) bool {
	logged := func(event v1.Event) bool {
		return slices.ContainsFunc(e.Records, func(r v1.Chained) bool {
			return r.Event == event && r.Actor.ID == c.User && strings.HasPrefix(c.Value, r.Finding+"/")
		})
	}
	_, carriedOut := e.record(c.fix(), outcomes...)
	end, calledOff := e.record(c.fix(), v1.EventRefused, v1.EventWithdrawn)
	if logged(v1.EventApproved) {
		return carriedOut || calledOff && !strings.Contains(end.Detail, "expired before it could be carried out")
	}
	// The click was not stored. That is right if the person was told so, or if the button had been used by others.
	told := slices.ContainsFunc(e.Told[c.User], func(words string) bool { return !strings.Contains(words, "is stored already") })
	approvedLater := slices.ContainsFunc(e.Records, func(r v1.Chained) bool {
		return r.Event == v1.EventApproved && r.Fix == c.fix() && r.Time.After(c.Time.Add(acknowledgedWithin))
	})
	return told || logged(v1.EventRefused) || carriedOut && !approvedLater || calledOff && end.Time.Time.Before(c.Time)
}

// acknowledgedWithin is how long Slack waits for the acknowledgement of a click.
const acknowledgedWithin = 3 * time.Second

func hasMark(title string, marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(title, mark) })
}

func (m message) looksOpen() bool { return hasMark(m.Title, "🔴 Critical", "🟠 Warning") }

// staleMessages are those that unjam has stored, and that say something else than the Findings and Fixes do.
func staleMessages(e evidence) (faults []string) {
	for _, m := range e.Messages {
		var open, waiting bool
		for _, f := range e.Findings {
			if o := f.Spec; o.Message.TS == m.TS {
				waiting = slices.ContainsFunc(e.Fixes.Of(o), func(f *v1.Fix) bool { return f.Status.Result.State == v1.Waiting })
				open = o.State == v1.Open && !o.Dismissed()
			}
		}
		if e.Tracked.Has(m.TS) && m.looksOpen() != open && !waiting || hasMark(m.Title, "⏳") && !waiting {
			faults = append(faults, m.TS+" "+m.Title)
		}
	}
	for _, f := range e.Findings {
		if o := f.Spec; o.State == v1.Open && o.Report.Severity != audit.Info && o.Message.TS == "" {
			faults = append(faults, "no message about "+o.Report.Object.String())
		}
	}
	return faults
}

// strayMessages were posted, but unjam never learned or stored where. It posts again, and cannot edit these.
func strayMessages(e evidence) (faults []string) {
	for _, m := range e.Messages {
		if m.looksOpen() && !e.Tracked.Has(m.TS) {
			faults = append(faults, m.TS+" "+m.Title)
		}
	}
	return faults
}

// leftBehind are the objects that should be gone, and those with work that should be done.
func leftBehind(e evidence) (faults []string) {
	older := func(t v1.Time, limit time.Duration) bool { return e.Now.Sub(t.Time) > limit }
	for _, f := range e.Findings {
		switch {
		case f.Spec.State.Closed() && older(f.Spec.ChangedAt, shortestRetention):
			faults = append(faults, "Finding "+f.Name+" is past its retention")
		case len(f.Earlier) > 0 || !f.Outbox.Empty():
			faults = append(faults, "Finding "+f.Name+" has a message to close or an entry to log")
		}
	}
	for _, f := range e.Fixes {
		// A Fix whose first approval was never stored is removed after five minutes, by a round that runs every minute.
		young := len(f.Status.Approvals) == 0 && !older(v1.At(f.Began()), 6*time.Minute)
		switch {
		case f.Finished() && older(f.Status.FinishedAt, shortestRetention) && !shown(f, e.Findings):
			faults = append(faults, "Fix "+f.Name+" is past its retention")
		case !f.Finished() && !young || !f.Status.Outbox.Empty():
			faults = append(faults, "Fix "+f.Name+" is unfinished")
		}
	}
	return faults
}
