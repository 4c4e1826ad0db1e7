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
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/api/crdclient"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/auditlog"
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

func (s *Store) appendNote(ctx context.Context, detail string) error {
	var outbox v1.Outbox
	if err := s.Queue(ctx, &outbox, v1.Entry{Event: v1.EventOpened, Detail: detail}); err != nil {
		return err
	}
	return s.Append(ctx, outbox)
}

// grow fills the log up to a length, much faster than appending does.
func grow(t testing.TB, l *Store, length int64) {
	t.Helper()
	var writers errgroup.Group
	writers.SetLimit(16)
	for at := testkit.Must(l.log.Head(t.Context()))(t); at.Seq < length; {
		record := testkit.Must(auditlog.NewRecord(at, v1.Entry{Time: v1.Now(), Event: v1.EventOpened}))(t)
		at = auditlog.Link{Seq: at.Seq + 1, Hash: record.Spec.Hash}
		writers.Go(func() error {
			_, err := l.api.Records.Save(t.Context(), record)
			return err
		})
	}
	testkit.Check(t, writers.Wait())
}

// chain checks the links of the whole log and returns its entries.
func chain(t *testing.T, l *Store) (entries []v1.Chained) {
	t.Helper()
	previous := ""
	testkit.Check(t, l.log.Each(t.Context(), func(record *v1.Record) error {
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
	if testkit.Must(l.log.Head(ctx))(t).Seq > 0 {
		l = open(t, testkit.Own(t).Identity, "unjam")
		testkit.Check(t, l.Install(ctx))
	}

	for document := range strings.SplitSeq(sample, "---\n") {
		var want map[string]any
		testkit.Check(t, yaml.Unmarshal([]byte(document), &want))
		var got map[string]any
		switch want["kind"] {
		case "Finding":
			got = reopen(t, l.api.Findings, document)
		case "Fix":
			got = reopen(t, l.api.Fixes, document)
		default:
			got = reopen(t, l.api.Records.Client, document)
		}
		if diff := cmp.Diff(want, got, exceptShownState); diff != "" {
			t.Errorf("(-stored +opened):\n%s", diff)
		}
	}
	testkit.Check(t, l.appendNote(ctx, "after the upgrade"))
	if entries := chain(t, l); entries[len(entries)-1].Seq != int64(strings.Count(sample, "kind: Record\n"))+1 {
		t.Errorf("the log goes on at %d", entries[len(entries)-1].Seq)
	}
}

// reopen takes a stored object through today's types and today's CRD.
func reopen[T any, P crdclient.Object[T]](t *testing.T, s crdclient.Client[T, P], document string) (opened map[string]any) {
	t.Helper()
	item := P(new(T))
	testkit.Check(t, yaml.UnmarshalStrict([]byte(document), item))
	testkit.Must(s.Save(t.Context(), item))(t)
	testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(testkit.Must(s.Get(t.Context(), item.GetName()))(t)))(t), &opened))
	maps.DeleteFunc(opened["metadata"].(map[string]any), func(key string, _ any) bool { return key != "name" && key != "labels" })
	return opened
}

var someFix = v1.FixSpec{Finding: "a", Occurrence: "b", Action: audit.Action{Digest: "c", Consequences: []string{}}}

func TestRacingProcessesLogEachEntryOnce(t *testing.T) {
	l, ctx := installed(t), t.Context()
	before := len(chain(t, l))
	fix := testkit.Must(l.OpenFix(ctx, someFix))(t)
	fix = testkit.Must(l.UpdateFix(ctx, fix, func(fix *v1.Fix) error {
		return errors.Join(l.Queue(ctx, &fix.Status.Outbox, v1.Entry{Detail: "first"}), l.Queue(ctx, &fix.Status.Outbox, v1.Entry{Detail: "second"}))
	}))(t)

	var processes errgroup.Group
	for i := range 8 {
		other := open(t, testkit.ControlPlane(t).Identity, l.Namespace())
		seen := testkit.Must(other.api.Fixes.Get(ctx, fix.Name))(t)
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
		if requests.Load() != 4 || listed.Load() != 0 {
			t.Errorf("at %d records an append took %d requests, %d of them for more than one record", length, requests.Load(), listed.Load())
		}
	}
	chain(t, l)
}

// A current API server answers at most ten such lists a second, so one for each entry would hold up a flood of findings.
func TestARunOfAppendsDoesNotCountTheLogForEach(t *testing.T) {
	l := installed(t)
	var counts atomic.Int64
	counted := testkit.Intercept(t, testkit.ControlPlane(t).Identity, func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.URL.Query().Get("limit") == "1" {
			counts.Add(1)
		}
		api.ServeHTTP(w, r)
	})
	auditor, before := open(t, counted, l.Namespace()), len(chain(t, l))
	var want, got []string
	for i := range 30 {
		writer := auditor
		if i%10 == 5 {
			writer = l
		}
		want = append(want, fmt.Sprint("entry ", i))
		testkit.Check(t, writer.appendNote(t.Context(), want[i]))
	}

	for _, entry := range chain(t, l)[before:] {
		got = append(got, entry.Detail)
	}
	if !slices.Equal(got, want) || counts.Load() > 15 {
		t.Errorf("after %d counts the log has %q", counts.Load(), got)
	}

	// A pause ends the run. A slow machine only makes it longer.
	testkit.Check(t, l.appendNote(t.Context(), "during the pause"))
	time.Sleep(time.Second)
	var outbox v1.Outbox
	testkit.Check(t, auditor.Queue(t.Context(), &outbox, v1.Entry{Event: v1.EventOpened}))
	if head := int64(before + len(want) + 1); outbox.After != head {
		t.Errorf("after a pause an entry is queued after %d, and the head is %d", outbox.After, head)
	}
}

func TestResolvedFindingsAreClearedAwayAndTheirRecordsStay(t *testing.T) {
	l, ctx := installed(t), t.Context()
	found := audit.Finding{ID: "old", Check: "leases", Evidence: []string{}, Advice: []string{}, Blocks: []audit.Ref{}, Changes: []audit.Change{}, Actions: []audit.Action{}}
	at := func(daysAgo int, findings ...audit.Finding) {
		report := audit.Report{Scope: audit.Scope{Checks: []string{"leases"}}, Findings: findings, Started: time.Now().AddDate(0, 0, -daysAgo)}
		testkit.Must(l.Reconcile(ctx, report, Options{Retention: 7 * 24 * time.Hour}))(t)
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

func TestAnEntryThatAnotherVersionLoggedIsNotLoggedAgain(t *testing.T) {
	l, ctx := installed(t), t.Context()
	var outbox v1.Outbox
	for _, finding := range []string{"later", "format1"} {
		testkit.Check(t, l.Queue(ctx, &outbox, v1.Entry{Event: v1.EventOpened, Finding: finding}))
	}
	later, format1 := outbox.Entries[0], outbox.Entries[1]
	later.Detail, later.Time, format1.ID = "A field that this version does not write.", v1.Now(), ""
	testkit.Check(t, l.Append(ctx, v1.Outbox{After: outbox.After, Entries: []v1.Entry{later, format1}}))

	testkit.Check(t, l.Append(ctx, outbox))

	if added := len(chain(t, l)) - int(outbox.After); added != 2 {
		t.Errorf("two entries made %d records", added)
	}
}

func TestTheTrueHeadIsFoundAfterRecordsAreDeleted(t *testing.T) {
	for name, deleted := range map[string][2]int64{"up to the newest": {-3, 6}, "just after the one remembered": {1, 6}, "one": {1, 1}} {
		server, ctx := installed(t), t.Context()
		grow(t, server, 5)
		remembered := testkit.Must(server.log.Head(ctx))(t).Seq
		other := open(t, testkit.ControlPlane(t).Identity, server.Namespace())
		grow(t, other, remembered+7)
		var removed []*v1.Record
		for seq := remembered + deleted[0]; seq <= remembered+deleted[1]; seq++ {
			record := testkit.Must(other.api.Records.Get(ctx, fmt.Sprintf("%012d", seq)))(t)
			testkit.Check(t, other.api.Records.Remove(ctx, record))
			removed = append(removed, record)
		}

		testkit.Check(t, server.appendNote(ctx, name))

		for _, record := range removed {
			record.ResourceVersion = ""
			testkit.Must(other.api.Records.Save(ctx, record))(t)
		}
		if entries := chain(t, other); len(entries) != int(remembered)+8 || entries[remembered+7].Detail != name {
			t.Errorf("after deleting %s, the log ends with %+v", name, entries[len(entries)-1])
		}
	}
}

func TestTheAPIServerLetsAFixOnlyMoveForward(t *testing.T) {
	l, ctx := installed(t), t.Context()
	before := []v1.Phase{v1.Pending, v1.Approved}
	phases := slices.Concat(before, []v1.Phase{v1.Applying, v1.Applied, v1.Failed, v1.Unknown, v1.Refused, ""})
	spec := someFix
	set := func(fix *v1.Fix, phase v1.Phase, sequence int) (*v1.Fix, error) {
		return l.UpdateFix(ctx, fix, func(fix *v1.Fix) error {
			fix.Status.Phase, fix.Status.Sequence = phase, sequence
			return nil
		})
	}
	for _, from := range phases[:len(phases)-1] {
		for _, to := range phases {
			spec.Attempt++
			fix := testkit.Must(set(testkit.Must(l.OpenFix(ctx, spec))(t), from, 1))(t)
			want := from == to || slices.Contains(before, from) ||
				from == v1.Applying && slices.Contains([]v1.Phase{v1.Applied, v1.Failed, v1.Unknown}, to)
			if _, err := set(fix, to, 1); (err == nil) != want {
				t.Errorf("from %s to %q: %v", from, to, err)
			}
			if _, err := set(fix, from, 0); err == nil {
				t.Errorf("the sequence of a Fix that is %s fell", from)
			}
		}
	}
}

func TestAFindingThatCannotBeStoredCostsOnlyAGap(t *testing.T) {
	l, ctx := installed(t), t.Context()
	report := audit.Report{Started: time.Now()}
	for id, size := range map[string]int{"a-large": 2 << 20, "a-larger": 4 << 20, "small": 1} {
		report.Findings = append(report.Findings, audit.Finding{
			ID: id, Object: audit.Ref{Name: id}, Evidence: []string{}, Advice: []string{}, Blocks: []audit.Ref{}, Changes: []audit.Change{},
			Actions: []audit.Action{{Consequences: []string{strings.Repeat("x", size)}}},
		})
	}

	gaps := testkit.Must(l.Reconcile(ctx, report, Options{Retention: time.Hour}))(t)

	testkit.Must(l.Finding(ctx, "small"))(t)
	if len(gaps) != 2 || !strings.HasPrefix(gaps[0].Name, "a-large") || testkit.Must(l.Delivery(ctx))(t).Gaps != 2 {
		t.Errorf("the gaps are %v", gaps)
	}
}

func TestDeliveryStateLeavesTheFindingOfFormatOne(t *testing.T) {
	for _, writtenFirst := range []bool{false, true} {
		l, ctx := installed(t), t.Context()
		old := l.api.Findings.Blank(v1.DeliveryName)
		old.Overview = v1.DeliveryStatus{AuditedAt: v1.At(time.Now().Add(-time.Hour)), Channel: v1.Channel{Page: 7}}
		testkit.Must(l.api.Findings.Save(ctx, old))(t)
		want := testkit.Must(l.Delivery(ctx))(t).Channel.Page
		if writtenFirst {
			want++
			testkit.Must(l.UpdateDelivery(ctx, func(d *v1.DeliveryStatus) error {
				d.Channel.Page++
				return nil
			}))(t)
		}

		testkit.Must(l.Reconcile(ctx, audit.Report{Started: time.Now()}, Options{Retention: time.Hour}))(t)

		findings, page := testkit.Must(l.api.Findings.All(ctx, ""))(t), testkit.Must(l.Delivery(ctx))(t).Channel.Page
		if len(findings) > 0 || page != want || page < 7 {
			t.Errorf("the page is %d, and %d Findings are left", page, len(findings))
		}
	}
}

func TestARoleWithoutDeliveriesGetsAnErrorThatNamesThem(t *testing.T) {
	l, ctx := installed(t), t.Context()
	released := open(t, testkit.Must(testkit.ControlPlane(t).User(ctx, "released", "", rbacv1.PolicyRule{
		APIGroups: []string{"unjam.io"}, Resources: []string{"findings", "fixes", "records"}, Verbs: []string{"*"},
	}))(t), l.Namespace())

	_, err := released.Reconcile(ctx, audit.Report{Started: time.Now()}, Options{Retention: time.Hour})

	if findings := testkit.Must(l.api.Findings.All(ctx, ""))(t); len(findings) > 0 || !strings.Contains(fmt.Sprint(err), `cannot list resource "deliveries"`) {
		t.Errorf("it stored %d Findings, and gave %v", len(findings), err)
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
						l = open(b, testkit.ControlPlane(b).Identity, l.Namespace())
					}
					testkit.Check(b, l.appendNote(b.Context(), kind))
				}
			})
		}
	}
}
