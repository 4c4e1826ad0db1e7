package auditlog

import (
	"os"
	"strings"
	"testing"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// The samples are an archive, and the exports that followed it. Every later release must verify them.
func TestFormatTwoVerifiesAndExportsUnchanged(t *testing.T) {
	file := func(name string) string {
		content, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	var whole Verifier
	if err := check(&whole, file("v2-archive.jsonl")+file("v2.jsonl")); err != nil || whole.Count != 21 {
		t.Errorf("the archive and the export hold %d records, %v", whole.Count, err)
	}
	var records []*v1.Record
	for line := range strings.Lines(file("v2.jsonl")) {
		stored, _ := new(Verifier).stored(line)
		if entry, _ := read(stored.Entry); chainedAgain(t, entry) != stored {
			t.Errorf("record %d loses something when it is read", entry.Seq)
		}
		records = append(records, &v1.Record{Spec: stored})
	}
	for _, format := range []Format{JSONL, CSV} {
		var v Verifier
		want := file("v2." + string(format))
		if err := check(&v, want); err != nil || v.Hash != whole.Hash || exportOf(t, records, format, Filter{}) != want {
			t.Errorf("the %s export has changed, or fails: %v", format, err)
		}
	}
	policies := exportOf(t, records, JSONL, Filter{Events: []v1.Event{v1.EventPolicy}})
	if policies != records[1].Spec.Line()+"\n" {
		t.Errorf("by event:\n%s", policies)
	}
}

func chainedAgain(t *testing.T, entry v1.Chained) v1.RecordSpec {
	t.Helper()
	record, err := NewRecord(Link{entry.Seq - 1, entry.Previous}, entry.Entry)
	if err != nil {
		t.Fatal(err)
	}
	return record.Spec
}
