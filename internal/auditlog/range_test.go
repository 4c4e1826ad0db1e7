package auditlog

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/policy"
)

func minute(n int) time.Time { return time.Date(2026, 3, 1, 0, n, 0, 0, time.UTC) }

// chainOf links the entries, and has them stored a minute apart.
func chainOf(t *testing.T, entries ...v1.Entry) (records []*v1.Record) {
	t.Helper()
	var head Link
	for i, entry := range entries {
		record, err := NewRecord(head, entry)
		if err != nil {
			t.Fatal(err)
		}
		record.CreationTimestamp = metav1.NewTime(minute(i))
		records, head = append(records, record), Link{head.Seq + 1, record.Spec.Hash}
	}
	return records
}

func exportOf(t *testing.T, records []*v1.Record, format Format, filter Filter) string {
	t.Helper()
	var out bytes.Buffer
	exporter, err := NewExporter(&out, format, filter)
	for _, record := range records {
		err = errors.Join(err, exporter.Write(record))
	}
	if err := errors.Join(err, exporter.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func check(v *Verifier, content string) error {
	if err := v.File(strings.NewReader(content)); err != nil {
		return err
	}
	return v.End()
}

func isBroken(err error) bool {
	_, is := errors.AsType[Broken](err)
	return is
}

func TestExportsByTimeAreRangesWhateverTheClocksSaid(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		entries := make([]v1.Entry, 40)
		for i := range entries {
			entries[i] = v1.Entry{Event: v1.EventOpened, Time: v1.At(minute(i + 1 - random.IntN(6)))}
		}
		entries[random.IntN(40)].Time = v1.At(minute(0).AddDate(50, 0, 0))
		records := chainOf(t, entries...)
		joined, after := "", ""
		for _, filter := range []Filter{{Until: minute(12)}, {Since: minute(12), Until: minute(26)}, {Since: minute(26)}} {
			part := exportOf(t, records, JSONL, filter)
			v := Verifier{Range: true, After: after}
			if err := check(&v, part); err != nil || v.Count < 5 {
				t.Fatalf("%+v gives %d records, %v", filter, v.Count, err)
			}
			if err := check(&Verifier{Range: true, After: after}, exportOf(t, records, CSV, filter)); err != nil {
				t.Fatal(err)
			}
			// The last record is vouched for by the next range, and the first by the one before.
			lines := strings.SplitAfter(part, "\n")
			for i := range v.Count - 1 {
				holed := strings.Join(slices.Delete(slices.Clone(lines), i, i+1), "")
				if err := check(&Verifier{Range: true, After: after}, holed); !isBroken(err) && (i > 0 || after != "") {
					t.Fatalf("without its line %d the range gives %v", i+1, err)
				}
			}
			joined, after = joined+part, v.Hash
		}
		if joined != exportOf(t, records, JSONL, Filter{}) {
			t.Fatal("adjoining exports do not make up the log")
		}
	}
}

func TestARangeThatWasEmptiedOrGarbledDoesNotPass(t *testing.T) {
	header := exportOf(t, nil, CSV, Filter{})
	for content, want := range map[string]string{
		header: "there are no records", header + "x,y\n": "the first record is not a row",
	} {
		if err := check(&Verifier{Range: true, After: "a"}, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFileStartsLateOnlyAfterAPruneThatItTellsOf(t *testing.T) {
	opened := v1.Entry{Event: v1.EventOpened, Time: v1.At(minute(0))}
	old := chainOf(t, opened, opened, opened, opened)
	records := chainOf(t, opened, opened, opened, opened, v1.Entry{
		Event: v1.EventPruned, Pruned: &v1.Pruned{First: 1, Last: 2, Hash: old[1].Spec.Hash, Archive: "old log.jsonl"},
	})
	for _, format := range []Format{JSONL, CSV} {
		from := func(seq int) string { return exportOf(t, records[seq-1:], format, Filter{}) }
		v := Verifier{Pinned: records[4].Spec.Hash}
		if err := check(&v, from(3)); err != nil || !strings.Contains(v.Notes()[0], "starts at record 3") {
			t.Errorf("%v, %q", err, v.Notes())
		}
		for _, seq := range []int{2, 4} {
			if err := check(new(Verifier), from(seq)); !isBroken(err) {
				t.Errorf("from record %d on: %v", seq, err)
			}
		}
		err := check(&Verifier{Pinned: old[0].Spec.Hash}, from(3))
		if !isBroken(err) || !strings.Contains(err.Error(), "--file 'old log.jsonl' --head") {
			t.Errorf("a pruned hash gives %v", err)
		}
		var whole Verifier
		if err := check(&whole, exportOf(t, records[:2], format, Filter{})+from(3)); err != nil || whole.Count != 5 {
			t.Errorf("joined, the two hold %d records, %v", whole.Count, err)
		}
	}
}

func TestOnlyALongLogsHeadIsReusedAndOnlyForAMoment(t *testing.T) {
	var l Log
	now, earlier := time.Now().Add(time.Minute), time.Now().Add(-countEvery)
	short, long := &sighting{Link: Link{Seq: longLog}}, &sighting{Link: Link{Seq: longLog + 1}}
	l.last.Store(long)
	l.counted.Store(&now)
	if head, err := l.Head(t.Context()); err != nil || head != long.Link || l.mayReuse(short) {
		t.Errorf("got %v, %v", head, err)
	}
	if l.counted.Store(&earlier); l.mayReuse(long) {
		t.Error("an old count was reused")
	}
}

func TestASightingIsFreshOnlyForAMoment(t *testing.T) {
	var none *sighting
	fresh, old := &sighting{at: time.Now().Add(time.Minute)}, &sighting{at: time.Now().Add(-justNow)}
	if none.isFresh() || !fresh.isFresh() || old.isFresh() || justNow >= headStaysSafe {
		t.Errorf("none, a fresh one and an old one give %t, %t and %t", none.isFresh(), fresh.isFresh(), old.isFresh())
	}
}

func TestOnlyAChangeOfMeaningIsAChangeOfPolicy(t *testing.T) {
	unlock := policy.Grant{Actions: []string{"unlock"}, Kinds: []string{"a", "b"}}
	retry := policy.Grant{Actions: []string{"retry"}, Kinds: []string{"c"}}
	for want, change := range map[string]func(*policy.Policy){
		"": func(p *policy.Policy) {
			p.Approvers, p.Grants, p.HighRiskApprovals = []string{"U2", "U1", "U2"}, []policy.Grant{retry, unlock}, 1
		},
		"approvers":          func(p *policy.Policy) { p.Approvers = nil },
		"routes":             func(p *policy.Policy) { p.Routes = []policy.Route{{Name: "pay"}} },
		"actions":            func(p *policy.Policy) { p.Actions = []string{} },
		"grants":             func(p *policy.Policy) { p.Grants = nil },
		"trusted namespaces": func(p *policy.Policy) { p.TrustedNamespaces = []string{"ops"} },
		"routes, GitOps namespaces": func(p *policy.Policy) {
			p.Routes, p.GitopsNamespaces = []policy.Route{{Name: "pay"}}, []string{"argocd"}
		},
		"quorum": func(p *policy.Policy) { p.HighRiskApprovals = 2 },
	} {
		p := policy.Policy{Approvers: []string{"U1", "U2"}, Grants: []policy.Grant{unlock, retry}}
		before := logged("unjam", p)
		stored, _ := read(chainOf(t, v1.Entry{Policy: &before})[0].Spec.Entry)
		change(&p)
		if got := strings.Join(changes(*stored.Policy, logged("unjam", p)), ", "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
