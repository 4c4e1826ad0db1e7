package auditlog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unjam/unjam/internal/api/crdclient"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/text"
)

const eventLabel = "unjam.io/event"

// headStaysSafe is how long a prune leaves a new Record alone. A process that saw the head
// less than this ago cannot find the next seq free because its Record was pruned.
const headStaysSafe = 3 * time.Second

// justNow is how long a process goes by the head that it saw, where it has reason to think that nothing has followed.
const justNow = time.Second

// The API server counts a long log slowly, so Head counts one at most this often.
const (
	longLog    = 5000
	countEvery = 2 * time.Second
)

// Log is the cluster's chain of Records. It is safe for concurrent use.
type Log struct {
	records crdclient.Records
	logger  *slog.Logger
	// last is the head as this process last saw it.
	last atomic.Pointer[sighting]
	// counted is when the API server last counted the Records.
	counted atomic.Pointer[time.Time]
	// holes counts the Records that are missing between the first and the last.
	holes atomic.Int64
}

type sighting struct {
	Link
	// at is a time at which no Record followed.
	at time.Time
	// own says that this process wrote the Record.
	own bool
}

// isFresh asks the wall clock too, because the monotonic one stands still while a laptop sleeps.
func (s *sighting) isFresh() bool {
	return s != nil && time.Since(s.at) < justNow && time.Since(s.at.Round(0)) < justNow
}

// Link is what the next Record needs of the one before. The zero Link precedes the first.
type Link struct {
	Seq  int64
	Hash string
}

// New returns a Log that also writes each Record that it appends to the logger.
func New(records crdclient.Records, logger *slog.Logger) *Log {
	return &Log{records: records, logger: logger}
}

// Each visits every stored Record in order, holding one page of it at a time.
func (l *Log) Each(ctx context.Context, visit func(*v1.Record) error) error {
	return l.records.Each(ctx, "", visit)
}

// Append logs those of the outbox's entries that are not in the log yet.
func (l *Log) Append(ctx context.Context, outbox v1.Outbox) error {
	// An outbox is nearly always flushed by the process that has just filled it.
	var head Link
	var err error
	asked := time.Now()
	if last := l.last.Load(); l.mayReuse(last) ||
		last.isFresh() && last.Seq == outbox.After {
		head, asked = last.Link, last.at
	} else if head, err = l.findHead(ctx); err != nil {
		return err
	}
	waiting := slices.Clone(outbox.Entries)
	// inChain is a link of the log. A Record that won a seq may instead be a stray in a pruned range.
	inChain := head
	// Creating a Record is the lock on its seq. Whoever loses reads the winner's, and goes on.
	for seq := min(outbox.After, head.Seq) + 1; len(waiting) > 0; seq++ {
		var record *v1.Record
		current, own := asked, false
		if seq > head.Seq {
			sent := time.Now()
			record, err = l.create(ctx, head, waiting[0])
			if err == nil && time.Since(asked) >= headStaysSafe {
				err = l.checkNotPruned(ctx, record, inChain)
			}
			if err == nil {
				current, own, inChain = sent, true, Link{seq, record.Spec.Hash}
			}
		}
		if seq <= head.Seq || errors.Is(err, crdclient.ErrExists) {
			record, err = l.records.Get(ctx, recordName(seq))
		}
		switch {
		case errors.Is(err, crdclient.ErrNotFound) && seq <= head.Seq:
			continue
		case errors.Is(err, crdclient.ErrNotFound):
			// A prune has overtaken this process.
			l.last.Store(nil)
			return l.Append(ctx, v1.Outbox{After: seq, Entries: waiting})
		case err != nil:
			return err
		}
		if seq > head.Seq {
			head, asked = l.saw(record, current, own), current
		}
		logged, _ := read(record.Spec.Entry)
		waiting = slices.DeleteFunc(waiting, logged.Same)
	}
	return nil
}

// checkNotPruned returns ErrNotFound if the Record was created in a range that had been pruned.
func (l *Log) checkNotPruned(ctx context.Context, record *v1.Record, inChain Link) error {
	// A prune deletes in order, so it has not got past a link that is still there.
	switch earlier, err := l.records.Get(ctx, recordName(inChain.Seq)); {
	case err == nil && earlier.Spec.Hash == inChain.Hash:
		return nil
	case err != nil && !errors.Is(err, crdclient.ErrNotFound):
		return err
	}
	start, err := l.start(ctx)
	if pruned := start.latest; err == nil && pruned.Last >= seqOf(record) && pruned.Hash != record.Spec.Hash &&
		!record.CreationTimestamp.Before(&pruned.record.CreationTimestamp) {
		return crdclient.ErrNotFound
	}
	return err
}

func (l *Log) create(ctx context.Context, after Link, entry v1.Entry) (*v1.Record, error) {
	record, err := NewRecord(after, entry)
	if err == nil {
		record, err = l.records.Save(ctx, record)
	}
	if err == nil {
		l.logger.Info("record", "record", json.RawMessage(record.Spec.Line()))
	}
	return record, err
}

// NewRecord returns the Record that holds the entry and follows a link.
func NewRecord(after Link, entry v1.Entry) (*v1.Record, error) {
	var stored bytes.Buffer
	encoder := json.NewEncoder(&stored)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v1.Chained{Seq: after.Seq + 1, Entry: entry, Previous: after.Hash}); err != nil {
		return nil, err
	}
	record := &v1.Record{Spec: v1.RecordSpec{Entry: text.JSON(bytes.TrimSpace(stored.Bytes()))}}
	record.Name, record.Spec.Hash = recordName(after.Seq+1), v1.HashEntry(record.Spec.Entry)
	record.Labels = map[string]string{eventLabel: string(entry.Event), v1.FindingLabel: entry.Finding}
	return record, nil
}

func recordName(seq int64) string { return fmt.Sprintf("%012d", seq) }

func seqOf(record *v1.Record) int64 {
	seq, _ := strconv.ParseInt(record.Name, 10, 64) // The CRD admits no other name.
	return seq
}

func (l *Log) saw(record *v1.Record, asked time.Time, own bool) Link {
	link := Link{Seq: seqOf(record), Hash: record.Spec.Hash}
	l.last.Store(&sighting{link, asked, own})
	return link
}

// Head returns the last link. In a long log it may be a moment behind, which Append makes up for.
func (l *Log) Head(ctx context.Context) (Link, error) {
	if last := l.last.Load(); l.mayReuse(last) {
		return last.Link, nil
	}
	return l.findHead(ctx)
}

// After returns the After of a new outbox. That is the head, or else the Record that this process has just written:
// a run of appends would otherwise count the log for each, and a current API server does that only ten times a second.
// If a Record is written and deleted by hand within justNow, the next one can take its seq. Verifying reports that break too.
func (l *Log) After(ctx context.Context) (int64, error) {
	if last := l.last.Load(); last.isFresh() && last.own {
		return last.Seq, nil
	}
	head, err := l.Head(ctx)
	return head.Seq, err
}

func (l *Log) mayReuse(last *sighting) bool {
	counted := l.counted.Load()
	return last != nil && last.Seq > longLog && counted != nil && time.Since(*counted) < countEvery
}

// findHead works the last link out from the first Record and the
// server's count, in a number of requests that does not depend on the log's length.
// If Records were deleted from the middle, it reads the whole log once.
func (l *Log) findHead(ctx context.Context) (link Link, err error) {
	began := time.Now()
	defer func() {
		if err == nil {
			l.counted.Store(&began)
		}
	}()
	for counted := int64(-1); ; {
		asked := time.Now()
		page, err := l.records.List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil || len(page.Items) == 0 {
			return Link{}, err
		}
		if page.Continue == "" {
			return l.saw(&page.Items[0], asked, false), nil
		}
		if page.RemainingItemCount == nil {
			return l.scan(ctx)
		}
		seq := seqOf(&page.Items[0]) + *page.RemainingItemCount + l.holes.Load()
		if last := l.last.Load(); last != nil && last.Seq == seq {
			l.last.Store(&sighting{Link: last.Link, at: asked})
			return last.Link, nil
		}
		// A Record beyond the count is new if the count then grows. Otherwise there is a hole.
		if seq == counted {
			return l.scan(ctx)
		}
		counted = seq
		record, err := l.records.Get(ctx, recordName(seq))
		if errors.Is(err, crdclient.ErrNotFound) {
			return l.scan(ctx)
		} else if err != nil {
			return Link{}, err
		}
		if _, err := l.records.Get(ctx, recordName(seq+1)); errors.Is(err, crdclient.ErrNotFound) {
			return l.saw(record, asked, false), nil
		} else if err != nil {
			return Link{}, err
		}
	}
}

func (l *Log) scan(ctx context.Context) (Link, error) {
	var last *v1.Record
	var holes int64
	asked := time.Now()
	if err := l.Each(ctx, func(record *v1.Record) error {
		if last != nil {
			holes += seqOf(record) - seqOf(last) - 1
		}
		last = record
		return nil
	}); err != nil || last == nil {
		return Link{}, err
	}
	l.holes.Store(holes)
	return l.saw(last, asked, false), nil
}
