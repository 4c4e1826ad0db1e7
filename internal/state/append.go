package state

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/text"
)

const detailLimit = 4000

// Queue adds an entry to an outbox that the caller is about to store.
func (s *Store) Queue(ctx context.Context, outbox *v1.Outbox, entry v1.Entry) error {
	if outbox.Empty() {
		head, err := s.head(ctx)
		if err != nil {
			return err
		}
		outbox.After = head.seq
	}
	entry.Time, entry.Cluster, entry.Detail = v1.Now(), s.cluster, text.Clip(entry.Detail, detailLimit)
	outbox.Entries = append(outbox.Entries, entry)
	return nil
}

// flush logs an object's outbox and then empties it.
func flush[T any, P object[T]](ctx context.Context, s client[T, P], item *T, outbox func(*T) *v1.Outbox) (*T, error) {
	waiting := *outbox(item)
	if waiting.Empty() {
		return item, nil
	}
	at, err := s.store.linkAt(ctx, waiting.After)
	if err != nil {
		return nil, err
	}
	var logged []string
	for _, entry := range waiting.Entries {
		if at, err = s.store.appendOnce(ctx, at, entry); err != nil {
			return nil, err
		}
		logged = append(logged, v1.Hash(entry))
	}
	return s.update(ctx, P(item).GetName(), item, func(item *T) error {
		box := outbox(item)
		if box.Empty() {
			return ErrUnchanged
		}
		box.Entries = slices.DeleteFunc(box.Entries, func(e v1.Entry) bool { return slices.Contains(logged, v1.Hash(e)) })
		if box.Empty() {
			*box = v1.Outbox{}
		}
		return nil
	})
}

// appendOnce walks forward from a link until it has put the entry in a free
// place or met it. Creating a Record is the lock on its seq.
func (s *Store) appendOnce(ctx context.Context, at link, entry v1.Entry) (link, error) {
	for {
		record, err := newRecord(at, entry)
		if err != nil {
			return link{}, err
		}
		stored, err := s.records.save(ctx, record)
		if err == nil {
			s.log.Info("record", "record", json.RawMessage(record.Spec.Line()))
		} else if errors.Is(err, ErrExists) {
			stored, err = s.records.get(ctx, record.Name)
		}
		if err != nil {
			return link{}, err
		}
		if at = s.saw(stored); stored.Spec == record.Spec {
			return at, nil
		}
	}
}

func (s *Store) saw(record *v1.Record) link {
	seq, _ := strconv.ParseInt(record.Name, 10, 64) // The CRD admits no other name.
	at := link{seq: seq, hash: record.Spec.Hash}
	s.newest.Store(&at)
	return at
}

func (s *Store) linkAt(ctx context.Context, seq int64) (link, error) {
	if known := s.newest.Load(); known != nil && known.seq == seq {
		return *known, nil
	}
	record, err := s.records.get(ctx, recordName(seq))
	switch {
	case err == nil:
		return s.saw(record), nil
	case !errors.Is(err, ErrNotFound):
		return link{}, err
	case seq == 0:
		return link{}, nil
	}
	return s.findHead(ctx)
}

// head returns the last link, in a number of requests that does not depend on the log's length.
func (s *Store) head(ctx context.Context) (link, error) {
	if known := s.newest.Load(); known != nil {
		if last, err := s.isLast(ctx, *known); last || err != nil {
			return *known, err
		}
	}
	return s.findHead(ctx)
}

func (s *Store) isLast(ctx context.Context, at link) (bool, error) {
	_, err := s.records.get(ctx, recordName(at.seq+1))
	if errors.Is(err, ErrNotFound) {
		return true, nil
	}
	return false, err
}

// findHead works the last seq out from the first and the server's count.
func (s *Store) findHead(ctx context.Context) (link, error) {
	first, err := s.records.page(ctx, url.Values{"limit": {"1"}})
	if err != nil || len(first.Items) == 0 {
		return link{}, err
	}
	at := s.saw(first.Items[0])
	if first.Metadata.Continue == "" {
		return at, nil
	}
	if rest := first.Metadata.RemainingItemCount; rest != nil {
		last, err := s.records.get(ctx, recordName(at.seq+*rest))
		if err == nil {
			return s.saw(last), nil
		} else if !errors.Is(err, ErrNotFound) {
			return link{}, err
		}
	}
	// Somebody has removed records, so the count misleads.
	err = s.records.each(ctx, "", func(record *v1.Record) error {
		at = s.saw(record)
		return nil
	})
	return at, err
}

// Records visits the whole log in order, holding one page of it at a time.
func (s *Store) Records(ctx context.Context, visit func(*v1.Record) error) error {
	return s.records.each(ctx, "", visit)
}
