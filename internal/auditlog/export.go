// Package auditlog appends to the audit log, exports it as JSON lines or CSV, verifies its hash chain, and prunes it.
package auditlog

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// Filter selects records. The zero value selects all.
type Filter struct {
	// Since and Until select consecutive records. Adjoining exports neither overlap nor leave a hole.
	Since, Until time.Time
	// Actor is the ID or name of the actor or of any approver.
	Actor     string
	Namespace string
	Events    []v1.Event
}

func (f Filter) selects(entry v1.Entry) bool {
	isActor := func(a v1.Actor) bool { return a.ID == f.Actor || strings.EqualFold(a.Name, f.Actor) }
	object := entry.Object
	inNamespace := object.Namespace == f.Namespace || object.Kind == "Namespace" && object.Name == f.Namespace ||
		slices.ContainsFunc(entry.Steps, func(s v1.Step) bool { return s.Object.Namespace == f.Namespace })
	return (len(f.Events) == 0 || slices.Contains(f.Events, entry.Event)) &&
		(f.Actor == "" || isActor(entry.Actor) || slices.ContainsFunc(entry.Approvers, isActor)) &&
		(f.Namespace == "" || inNamespace)
}

// Format is a kind of export.
type Format string

// The formats.
const (
	JSONL Format = "jsonl"
	CSV   Format = "csv"
)

// Exporter streams records out.
type Exporter struct {
	out    *bufio.Writer
	table  *csv.Writer // nil for JSONL
	filter Filter
	period period
	// Unreadable names the records that were left out because they are not log entries.
	Unreadable []string
}

// NewExporter begins an export. Nothing need reach out until Close.
func NewExporter(out io.Writer, format Format, filter Filter) (*Exporter, error) {
	e := &Exporter{out: bufio.NewWriter(out), filter: filter, period: period{since: filter.Since, until: filter.Until}}
	switch format {
	case JSONL:
		return e, nil
	case CSV:
		e.table = csv.NewWriter(e.out)
		return e, e.table.Write(csvHeader)
	}
	return nil, fmt.Errorf("the format %q is not jsonl or csv", format)
}

// Write exports the next record of the log, if the filter selects it.
func (e *Exporter) Write(record *v1.Record) error {
	entry, readable := read(record.Spec.Entry)
	switch {
	case !readable:
		e.Unreadable = append(e.Unreadable, record.Name)
		return nil
	case !e.period.holds(entry, record) || !e.filter.selects(entry.Entry):
		return nil
	case e.table != nil:
		return e.table.Write(csvRow(entry, record.Spec))
	}
	_, err := fmt.Fprintln(e.out, record.Spec.Line())
	return err
}

// read accepts only what can be one line of an export. Anyone who may create
// Records chooses what is in them.
func read(stored string) (entry v1.Chained, readable bool) {
	oneLine := strings.HasPrefix(stored, "{") && strings.HasSuffix(stored, "}") && !strings.ContainsAny(stored, "\r\n")
	readable = oneLine && json.Unmarshal([]byte(stored), &entry) == nil
	return entry, readable
}

// Close writes what is still buffered.
func (e *Exporter) Close() error {
	if e.table != nil {
		e.table.Flush()
	}
	return e.out.Flush()
}
