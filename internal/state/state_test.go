package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/yaml"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func open(t testing.TB, as testenv.Identity, namespace string) *Store {
	t.Helper()
	return testkit.Must(New(as.Config, namespace, "lab", slog.New(slog.DiscardHandler)))(t)
}

func installed(t testing.TB) *Store {
	t.Helper()
	l := open(t, testkit.ControlPlane(t).Identity, testkit.Namespace(t))
	testkit.Check(t, l.Install(t.Context()))
	return l
}

func (l *Store) appendNote(ctx context.Context, detail string) error {
	head, err := l.head(ctx)
	if err == nil {
		_, err = l.appendOnce(ctx, head, v1.Entry{Time: v1.Now(), Event: v1.EventOpened, Detail: detail})
	}
	return err
}

// grow fills the log up to a length, much faster than appending does.
func grow(t testing.TB, l *Store, length int64) {
	t.Helper()
	var writers errgroup.Group
	writers.SetLimit(16)
	for at := testkit.Must(l.findHead(t.Context()))(t); at.seq < length; {
		record := testkit.Must(newRecord(at, v1.Entry{Time: v1.Now(), Event: v1.EventOpened}))(t)
		at = link{at.seq + 1, record.Spec.Hash}
		writers.Go(func() error {
			_, err := l.records.save(t.Context(), record)
			return err
		})
	}
	testkit.Check(t, writers.Wait())
}

// chain checks the links of the whole log and returns its entries.
func chain(t *testing.T, l *Store) (entries []v1.Chained) {
	t.Helper()
	previous := ""
	testkit.Check(t, l.Records(t.Context(), func(record *v1.Record) error {
		var entry v1.Chained
		testkit.Check(t, json.Unmarshal([]byte(record.Spec.Entry), &entry))
		if entries = append(entries, entry); entry.Seq != int64(len(entries)) || entry.Previous != previous {
			return fmt.Errorf("record %s does not follow its predecessor", record.Name)
		}
		previous = record.Spec.Hash
		return nil
	}))
	return entries
}

func TestWhatFormatOneStoredOpensWhole(t *testing.T) {
	l, ctx := installed(t), t.Context()
	sample := string(testkit.Must(os.ReadFile("testdata/v1.yaml"))(t))
	if testkit.Must(l.findHead(ctx))(t).seq > 0 {
		l = open(t, testkit.Own(t).Identity, "unjam")
		testkit.Check(t, l.Install(ctx))
	}

	for document := range strings.SplitSeq(sample, "---\n") {
		var want map[string]any
		testkit.Check(t, yaml.Unmarshal([]byte(document), &want))
		var got map[string]any
		switch want["kind"] {
		case "Finding":
			got = reopen(t, l.findings, document)
		case "Fix":
			got = reopen(t, l.fixes, document)
		default:
			got = reopen(t, l.records, document)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-stored +opened):\n%s", diff)
		}
	}
	testkit.Check(t, l.appendNote(ctx, "after the upgrade"))
	if entries := chain(t, l); entries[len(entries)-1].Seq != int64(strings.Count(sample, "kind: Record\n"))+1 {
		t.Errorf("the log goes on at %d", entries[len(entries)-1].Seq)
	}
}

// reopen takes a stored object through today's types and today's CRD.
func reopen[T any, P object[T]](t *testing.T, s client[T, P], document string) (opened map[string]any) {
	t.Helper()
	item := P(new(T))
	testkit.Check(t, yaml.UnmarshalStrict([]byte(document), item))
	testkit.Must(s.save(t.Context(), item))(t)
	testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(testkit.Must(s.get(t.Context(), item.GetName()))(t)))(t), &opened))
	maps.DeleteFunc(opened["metadata"].(map[string]any), func(key string, _ any) bool { return key != "name" && key != "labels" })
	return opened
}

func TestRacingProcessesLogEachEntryOnce(t *testing.T) {
	l, ctx := installed(t), t.Context()
	before := len(chain(t, l))
	fix := testkit.Must(l.UpsertFix(ctx, v1.FixSpec{Finding: "a", Occurrence: "b", Action: audit.Action{Digest: "c", Consequences: []string{}}}, func(fix *v1.Fix) error {
		return errors.Join(l.Queue(ctx, &fix.Status.Outbox, v1.Entry{Detail: "first"}), l.Queue(ctx, &fix.Status.Outbox, v1.Entry{Detail: "second"}))
	}))(t)

	var processes errgroup.Group
	for i := range 8 {
		other := open(t, testkit.ControlPlane(t).Identity, l.Namespace())
		seen := testkit.Must(other.fixes.get(ctx, fix.Name))(t)
		processes.Go(func() error {
			err := other.appendNote(ctx, fmt.Sprint("process ", i))
			_, flushErr := other.FlushFix(ctx, seen)
			return errors.Join(err, flushErr)
		})
	}
	testkit.Check(t, processes.Wait())

	counts := map[string]int{}
	for _, entry := range chain(t, l)[before:] {
		counts[entry.Detail]++
	}
	if len(counts) != 10 || slices.Max(slices.Collect(maps.Values(counts))) != 1 {
		t.Errorf("logged %v, want ten entries once each", counts)
	}
}

func TestAppendingTakesTheSameRequestsAtAnyLength(t *testing.T) {
	l := installed(t)
	var requests, listed atomic.Int64
	counted := testkit.Intercept(t, testkit.ControlPlane(t).Identity, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		requests.Add(1)
		if query := r.URL.Query(); r.Method == http.MethodGet && query.Get("limit") != "1" && !query.Has("fieldSelector") {
			listed.Add(1)
		}
		api.ServeHTTP(w, r)
	})
	for _, length := range []int64{50, 520} {
		grow(t, l, length)
		requests.Store(0)
		testkit.Check(t, open(t, counted, l.Namespace()).appendNote(t.Context(), "from a new process"))
		if requests.Load() != 3 || listed.Load() != 0 {
			t.Errorf("at %d records an append took %d requests, %d of them for more than one record", length, requests.Load(), listed.Load())
		}
	}
	chain(t, l)
}

func TestResolvedFindingsAreClearedAwayAndTheirRecordsStay(t *testing.T) {
	l, ctx := installed(t), t.Context()
	found := audit.Finding{ID: "old", Check: "leases", Evidence: []string{}, Advice: []string{}, Blocks: []audit.Ref{}, Changes: []audit.Change{}, Actions: []audit.Action{}}
	at := func(daysAgo int, findings ...audit.Finding) {
		report := audit.Report{Scope: audit.Scope{Checks: []string{"leases"}}, Findings: findings, Started: time.Now().AddDate(0, 0, -daysAgo)}
		testkit.Check(t, l.Reconcile(ctx, report, 7*24*time.Hour))
	}
	at(10, found)
	at(9)
	at(3)
	testkit.Must(l.Finding(ctx, "old"))(t)
	at(0)

	entries := chain(t, l)
	if _, err := l.Finding(ctx, "old"); !errors.Is(err, ErrNotFound) || entries[len(entries)-1].Event != v1.EventResolved {
		t.Errorf("the Finding gives %v, and the log ends with %+v", err, entries[len(entries)-1])
	}
}

// BenchmarkAppend takes minutes to fill the log. "first" is a new process's
// first append, which has to find the head.
func BenchmarkAppend(b *testing.B) {
	l := installed(b)
	for _, length := range []int64{10, 100_000} {
		grow(b, l, length)
		for _, kind := range []string{"first", "next"} {
			b.Run(fmt.Sprintf("%d/%s", length, kind), func(b *testing.B) {
				for b.Loop() {
					if kind == "first" {
						l.newest.Store(nil)
					}
					testkit.Check(b, l.appendNote(b.Context(), kind))
				}
			})
		}
	}
}
