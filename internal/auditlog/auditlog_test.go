package auditlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// The samples are exports in format 1. Every later release must verify them.
func sample(t *testing.T, format Format) string {
	t.Helper()
	content, err := os.ReadFile("testdata/v1." + string(format))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func export(t *testing.T, format Format, filter Filter) string {
	t.Helper()
	var out bytes.Buffer
	exporter, err := NewExporter(&out, format, filter)
	for line := range strings.Lines(sample(t, JSONL)) {
		stored, storedErr := new(Verifier).stored(line)
		err = errors.Join(err, storedErr, exporter.Write(&v1.Record{Spec: stored}))
	}
	if err := errors.Join(err, exporter.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestExportsVerifyHoweverTheyWereSaved(t *testing.T) {
	records := strings.Count(sample(t, JSONL), "\n")
	for _, format := range []Format{JSONL, CSV} {
		clean := sample(t, format)
		if export(t, format, Filter{}) != clean {
			t.Errorf("the %s export of the same records has changed", format)
		}
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for name, saved := range map[string]string{
			"as written": clean, "CRLF": crlf, "BOM": "\ufeff" + clean, "UTF-16": utf16,
			"blank lines": "\n" + strings.ReplaceAll(clean, "\n", "\n\n"), "no last line end": strings.TrimSpace(clean),
		} {
			var v Verifier
			if err := v.File(strings.NewReader(saved)); err != nil || v.Count != records {
				t.Errorf("%s, %s: %d of %d records, %v", format, name, v.Count, records, err)
			}
		}
	}
}

func TestTamperingIsNamed(t *testing.T) {
	rehash := func(line string) string {
		stored, _ := new(Verifier).stored(line)
		stored.Entry = strings.Replace(stored.Entry, `"opened"`, `"applied"`, 1)
		stored.Hash = v1.HashEntry(stored.Entry)
		return stored.Line() + "\n"
	}
	for name, c := range map[string]struct {
		format Format
		tamper func(lines []string) []string
		want   string
	}{
		"edited":           {JSONL, func(l []string) []string { l[1] = strings.Replace(l[1], "opened", "applied", 1); return l }, "line 2: record 2 was edited"},
		"edited, rehashed": {JSONL, func(l []string) []string { l[1] = rehash(l[1]); return l }, "record 3 does not follow from record 2"},
		"removed":          {JSONL, func(l []string) []string { return slices.Delete(l, 2, 3) }, "record 3 is missing"},
		"first removed":    {JSONL, func(l []string) []string { return l[1:] }, "record 1 is missing"},
		"swapped":          {JSONL, func(l []string) []string { l[2], l[3] = l[3], l[2]; return l }, "record 3 is missing or out of order"},
		"repeated":         {JSONL, func(l []string) []string { return slices.Insert(l, 2, l[1]) }, "record 2 is out of order or repeated"},
		"cut off":          {JSONL, func(l []string) []string { return []string{l[0], l[1][:40]} }, "record 2 is not one line of JSON"},
		"a cell edited":    {CSV, func(l []string) []string { l[1] = strings.Replace(l[1], ",opened,", ",applied,", 1); return l }, "record 1 was edited: its event column"},
		"a row removed":    {CSV, func(l []string) []string { return slices.Delete(l, 2, 3) }, "record 2 is missing"},
	} {
		err := new(Verifier).File(strings.NewReader(strings.Join(c.tamper(strings.SplitAfter(sample(t, c.format), "\n")), "")))
		if _, isBroken := errors.AsType[Broken](err); !isBroken || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestWhatIsNoExportIsAnErrorAndNotAVerdict(t *testing.T) {
	for want, content := range map[string]string{
		"neither a JSON record":      "seq;time;event\n",
		"the file is empty":          "\n",
		"longer than any record can": "{" + strings.Repeat("x", longestLine),
	} {
		err := new(Verifier).File(strings.NewReader(content))
		if _, isBroken := errors.AsType[Broken](err); isBroken || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFiltersSelectAndTheResultVerifiesAsPartial(t *testing.T) {
	all := strings.SplitAfter(sample(t, JSONL), "\n")
	var third v1.Chained
	if err := json.Unmarshal([]byte(all[2]), &third); err != nil {
		t.Fatal(err)
	}
	cut := third.Time.Time
	if early, late := export(t, JSONL, Filter{Until: cut}), export(t, JSONL, Filter{Since: cut}); early != all[0]+all[1] || early+late != sample(t, JSONL) {
		t.Errorf("adjoining exports do not make up the log:\n%s\n%s", early, late)
	}
	if got := export(t, JSONL, Filter{Namespace: "elsewhere"}) + export(t, JSONL, Filter{Since: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}); got != "" {
		t.Errorf("selected %s", got)
	}

	byActor := export(t, JSONL, Filter{Actor: "OnCall"})
	if byActor == "" || byActor != export(t, JSONL, Filter{Actor: "U0ONCALL"}) || strings.Contains(byActor, `"event":"opened"`) {
		t.Errorf("by actor:\n%s", byActor)
	}
	partial := Verifier{Partial: true}
	if err := partial.File(strings.NewReader(byActor)); err != nil || !strings.Contains(partial.Summary(), "left out") {
		t.Errorf("%s, %v", partial.Summary(), err)
	}
}

func TestCellsCannotBeFormulas(t *testing.T) {
	for cell, want := range map[string]string{"=cmd()": "'=cmd()", "\t\r+1": "'+1", "@x": "'@x", "-2": "'-2", "a\n=b": "a =b", "": ""} {
		if got := inert(cell); got != want {
			t.Errorf("%q becomes %q, want %q", cell, got, want)
		}
	}
}
