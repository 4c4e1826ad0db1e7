package auditlog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/text"
)

// prune is a Record that tells of a prune.
type prune struct {
	v1.Pruned
	entry  v1.Chained
	record *v1.Record
}

func (p prune) String() string {
	return text.Line(fmt.Sprintf("%s pruned to the archive %s by %s at %s (record %d)", were(p.First, p.Last),
		text.Clip(p.Archive, 300), text.Clip(p.entry.Actor.String(), 200), text.Time(p.entry.Time.Time), p.entry.Seq))
}

func span(first, last int64) string {
	if first == last {
		return fmt.Sprintf("record %d", first)
	}
	return fmt.Sprintf("records %d to %d", first, last)
}

func were(first, last int64) string {
	if first == last {
		return span(first, last) + " was"
	}
	return span(first, last) + " were"
}

func asPrune(entry v1.Chained) (prune, bool) {
	if entry.Event != v1.EventPruned || entry.Pruned == nil || entry.Pruned.Last >= entry.Seq {
		return prune{}, false
	}
	return prune{Pruned: *entry.Pruned, entry: entry}, true
}

// Start says where the cluster's log begins, and why.
type Start struct {
	// latest is the confirmed prune that reaches furthest. The log begins after it.
	latest prune
	// Only a confirmed prune counts, because whoever may create Records can append the others.
	confirmed, unconfirmed []prune
	// unfinished says that the latest prune has yet to delete some of its Records.
	unfinished bool
	// below names the Records that exist although the log begins after them.
	below []string
}

// Notes has a sentence for each thing that a reader of the log should know about its start.
func (s Start) Notes() (notes []string) {
	if s.latest.Last > 0 {
		notes = append(notes, fmt.Sprintf("The log starts at record %d: %s.", s.latest.Last+1, s.latest))
	}
	if s.unfinished {
		notes = append(notes, "That prune has not finished deleting. Run it again with the same archive.")
	} else if len(s.below) > 0 {
		notes = append(notes, fmt.Sprintf("Record %s lies in the pruned range, and is no part of the log.",
			text.List(s.below, 5)))
	}
	for _, claimed := range s.unconfirmed {
		notes = append(notes, fmt.Sprintf(
			"A record says that %s. The pruning role has not confirmed it, so it does not count.", claimed))
	}
	return notes
}

func (l *Log) start(ctx context.Context) (start Start, err error) {
	err = l.eachOf(ctx, v1.EventPruned, func(entry v1.Chained, record *v1.Record) {
		found, ok := asPrune(entry)
		switch found.record = record; {
		case !ok:
		case !record.Status.Confirmed:
			start.unconfirmed = append(start.unconfirmed, found)
		default:
			start.confirmed = append(start.confirmed, found)
			if found.Last > start.latest.Last {
				start.latest = found
			}
		}
	})
	return start, err
}

// eachOf visits the entries of one event in order.
func (l *Log) eachOf(ctx context.Context, event v1.Event, visit func(v1.Chained, *v1.Record)) error {
	return l.records.Each(ctx, eventLabel+"="+string(event), func(record *v1.Record) error {
		if entry, readable := read(record.Spec.Entry); readable && entry.Event == event {
			visit(entry, record)
		}
		return nil
	})
}

// Read visits the Records after the pruned range, in order. It fills in start before the first visit.
func (l *Log) Read(ctx context.Context, start *Start, visit func(*v1.Record) error) error {
	begun := false
	return l.Each(ctx, func(record *v1.Record) (err error) {
		// The prunes are read after the first page, so that one which runs meanwhile leaves no hole.
		if !begun {
			if *start, err = l.start(ctx); err != nil {
				return err
			}
			begun = true
		}
		if seq := seqOf(record); start.latest.Last > 0 && seq <= start.latest.Last {
			start.below = append(start.below, record.Name)
			start.unfinished = seq == start.latest.Last && record.Spec.Hash == start.latest.Hash
			return nil
		}
		return visit(record)
	})
}

// Verify gives the cluster's log to the verifier, and then to also unless that is nil.
func (l *Log) Verify(ctx context.Context, v *Verifier, also func(*v1.Record)) error {
	v.live = true
	err := l.Read(ctx, &v.start, func(record *v1.Record) error {
		if latest := v.start.latest; v.Count == 0 {
			v.Seq, v.Hash = latest.Last, latest.Hash
		}
		err := v.Stored(record)
		if err == nil && also != nil {
			also(record)
		}
		return err
	})
	if _, isBroken := errors.AsType[Broken](err); isBroken {
		for _, note := range v.start.Notes() {
			err = fmt.Errorf("%w\n%s", err, note)
		}
	}
	return err
}

// archives says where the pruned records are, as far as the log still tells.
func (s Start) archives() string {
	prunes := slices.Clone(s.confirmed)
	slices.Reverse(prunes)
	where := text.List(prunes, 10)
	if s.confirmed[0].First > 1 {
		where += "; those archives name the earlier ones"
	}
	return where
}

// Size returns how many Records the cluster holds, in one request.
func (l *Log) Size(ctx context.Context) (int64, error) {
	page, err := l.records.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	if page.RemainingItemCount == nil {
		return int64(len(page.Items)), nil
	}
	return int64(len(page.Items)) + *page.RemainingItemCount, nil
}
