package state

import (
	"bytes"
	"encoding/json"
	"fmt"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/text"
)

// link is what the next record needs of the one before. The zero link precedes the first.
type link struct {
	seq  int64
	hash string
}

func recordName(seq int64) string { return fmt.Sprintf("%012d", seq) }

func newRecord(after link, entry v1.Entry) (*v1.Record, error) {
	var stored bytes.Buffer
	encoder := json.NewEncoder(&stored)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v1.Chained{Seq: after.seq + 1, Entry: entry, Previous: after.hash}); err != nil {
		return nil, err
	}
	record := &v1.Record{Spec: v1.RecordSpec{Entry: text.JSON(bytes.TrimSpace(stored.Bytes()))}}
	record.Name, record.Spec.Hash = recordName(after.seq+1), v1.HashEntry(record.Spec.Entry)
	record.Labels = map[string]string{"unjam.io/event": string(entry.Event), v1.FindingLabel: entry.Finding}
	return record, nil
}
