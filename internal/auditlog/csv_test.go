package auditlog

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// chain makes a whole log of the entries.
func chain(t *testing.T, entries ...v1.Entry) (records []*v1.Record) {
	t.Helper()
	var previous string
	for i, entry := range entries {
		stored, err := json.Marshal(v1.Chained{Seq: int64(i + 1), Entry: entry, Previous: previous})
		if err != nil {
			t.Fatal(err)
		}
		previous = v1.HashEntry(string(stored))
		records = append(records, &v1.Record{Spec: v1.RecordSpec{Entry: string(stored), Hash: previous}})
	}
	return records
}

func asCSV(t *testing.T, records []*v1.Record) string {
	t.Helper()
	var out bytes.Buffer
	exporter, err := NewExporter(&out, CSV, Filter{})
	for _, record := range records {
		err = errors.Join(err, exporter.Write(record))
	}
	if err := errors.Join(err, exporter.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNoFormulaStartsAfterASemicolon(t *testing.T) {
	for _, detail := range []string{
		"a;=cmd()", "a; +1", `a;"=1`, "a;;@x;-2", "a;\u00a0＝1", "a;\n=1", `\u003b=1;=2`, `\;=1`, "plain; text", "a;'=1",
	} {
		entry := v1.Entry{Detail: detail, Actor: v1.Actor{Name: detail}, Consequences: []string{detail, "a;", "=b"}}
		exported := asCSV(t, chain(t, entry))
		for cell := range strings.SplitSeq(exported, ";") {
			if strings.IndexAny(strings.TrimLeft(cell, " \u00a0\""), "=+-@＝") == 0 {
				t.Errorf("%q gives the cell %.20q", detail, cell)
			}
		}
		if err := new(Verifier).File(strings.NewReader(exported)); err != nil {
			t.Errorf("%q does not verify: %v", detail, err)
		}
		rows, _ := csv.NewReader(strings.NewReader(exported)).ReadAll()
		var back v1.Chained
		if err := json.Unmarshal([]byte(rows[1][len(csvHeader)-1]), &back); err != nil || back.Detail != detail {
			t.Errorf("the record column of %q reads as %q, with error %v", detail, back.Detail, err)
		}
	}
}

func TestACSVWithUnguardedSemicolonsVerifies(t *testing.T) {
	exported := asCSV(t, chain(t, v1.Entry{Detail: "a;=b; c"}))
	unguarded := strings.NewReplacer(";'", ";", `\u003b`, ";").Replace(exported)
	if err := new(Verifier).File(strings.NewReader(unguarded)); err != nil || strings.Count(unguarded, "a;=b; c") != 2 {
		t.Errorf("%s gives %v", unguarded, err)
	}
}

func TestACSVSavedAgainIsNamedAsSuch(t *testing.T) {
	rows, _ := csv.NewReader(strings.NewReader(sample(t, CSV))).ReadAll()
	for separator, want := range map[rune]string{';': "with semicolons", '\t': "with tabs"} {
		var saved bytes.Buffer
		writer := csv.NewWriter(&saved)
		writer.Comma = separator
		err := errors.Join(writer.WriteAll(rows), new(Verifier).File(&saved))
		if _, isBroken := errors.AsType[Broken](err); isBroken || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnIntentWithNoOutcomeIsNamedAndBreaksNothing(t *testing.T) {
	event := func(event v1.Event, fix string) v1.Entry { return v1.Entry{Event: event, Fix: fix, Action: "unlock"} }
	records := chain(t,
		event(v1.EventIntent, "a"), event(v1.EventIntent, "b"), event(v1.EventIntent, "c"), event(v1.EventFailed, "b"),
		event(v1.EventRefused, "a"), event(v1.EventIntent, "c"), event(v1.EventApplied, "c"),
		event(v1.EventIntent, "d"), event(v1.EventUnknown, "d"))
	var v Verifier
	err := errors.Join(v.File(strings.NewReader(asCSV(t, records))), v.End())
	got := v.Unfinished()
	if err != nil || len(got) != 2 || !strings.HasPrefix(got[0], "Record 1 is an intent with no outcome: unlock") ||
		!strings.HasPrefix(got[1], "Record 3 ") {
		t.Errorf("got %q and %v", got, err)
	}
}
