package auditlog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/text"
)

// Broken says where and how a log fails verification.
type Broken string

func (b Broken) Error() string { return string(b) }

func broken(format string, args ...any) error { return Broken(fmt.Sprintf(format, args...)) }

// Verifier checks records, given in order. The zero value expects a whole log.
type Verifier struct {
	// Partial allows records to be left out, as a filtered export does.
	Partial bool
	// Pinned is a hash, noted down earlier, that one of the records must have.
	Pinned string

	// Count, Seq and Hash describe the records that have passed, and the last of them.
	Count int
	Seq   int64
	Hash  string

	sawPinned bool
	// unfinished holds the intents that no outcome has followed so far.
	unfinished []intent
}

type intent struct {
	seq       int64
	fix, what string
}

// Stored checks the next record of the cluster's log.
func (v *Verifier) Stored(record *v1.Record) error {
	entry, err := v.next(record.Spec)
	if named, _ := strconv.ParseInt(record.Name, 10, 64); err == nil && named != entry.Seq {
		return broken("record %d is stored under the name %s", entry.Seq, record.Name)
	}
	return err
}

func (v *Verifier) next(stored v1.RecordSpec) (entry v1.Chained, err error) {
	expected := v.Seq + 1
	if json.Unmarshal([]byte(stored.Entry), &entry) != nil {
		return entry, broken("record %d is not a log entry", expected)
	}
	switch {
	case v1.HashEntry(stored.Entry) != stored.Hash:
		if v.Partial {
			expected = entry.Seq
		}
		return entry, broken("record %d was edited: it does not match its hash", expected)
	case entry.Seq < expected:
		return entry, broken("record %d is out of order or repeated: it follows record %d", entry.Seq, v.Seq)
	case entry.Seq > expected && !v.Partial:
		return entry, broken("record %d is missing or out of order: record %d is in its place (a filtered export needs --partial)", expected, entry.Seq)
	case entry.Seq == expected && entry.Previous != v.Hash:
		return entry, broken("record %d does not follow from record %d: one of them was replaced", entry.Seq, v.Seq)
	}
	v.Count, v.Seq, v.Hash = v.Count+1, entry.Seq, stored.Hash
	v.sawPinned = v.sawPinned || stored.Hash == v.Pinned
	v.follow(entry)
	return entry, nil
}

// follow pairs an outcome with the latest intent of its Fix. An earlier one was of
// another Fix with the same name.
func (v *Verifier) follow(entry v1.Chained) {
	switch entry.Event {
	case v1.EventIntent:
		what := fmt.Sprintf("%s on %s at %s", entry.Action, entry.Object, text.Time(entry.Time.Time))
		v.unfinished = append(v.unfinished, intent{entry.Seq, entry.Fix, text.Line(text.Clip(what, 400))})
	case v1.EventApplied, v1.EventFailed, v1.EventUnknown:
		for i, open := range slices.Backward(v.unfinished) {
			if open.fix == entry.Fix {
				v.unfinished = slices.Delete(v.unfinished, i, i+1)
				break
			}
		}
	}
}

// Unfinished has a sentence for each intent without an outcome. That does not break the chain.
func (v *Verifier) Unfinished() []string {
	why := "The fix is still running, or was cut off. Check the object to see whether it changed."
	if v.Partial {
		why = "The outcome may have been left out of this export."
	}
	var sentences []string
	for _, open := range v.unfinished {
		sentences = append(sentences,
			fmt.Sprintf("Record %d is an intent with no outcome: %s. %s", open.seq, open.what, why))
	}
	return sentences
}

// End checks what can only be told once every record has been seen.
func (v *Verifier) End() error {
	if v.Pinned != "" && !v.sawPinned {
		return broken("no record up to %d has the pinned hash: the log was cut short or rewritten", v.Seq)
	}
	return nil
}

// Summary says what was verified, and gives the head to pin.
func (v *Verifier) Summary() string {
	switch {
	case v.Count == 0:
		return "There are no records."
	case int64(v.Count) < v.Seq:
		return fmt.Sprintf("%s checked, with %d left out. No hash vouches for a record across a hole; only a whole log can be intact.",
			text.Count(v.Count, "record"), v.Seq-int64(v.Count))
	}
	return fmt.Sprintf("%s intact. The head is record %d, with hash %s", text.Count(v.Count, "record"), v.Seq, v.Hash)
}
