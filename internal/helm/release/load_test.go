package release

import (
	"slices"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestRecordsAreAskedForNoOlderThanTheLatestHeader(t *testing.T) {
	for want, versions := range map[string][]string{"100": {"99", "100", "7"}, "": {"99", "opaque"}} {
		headers := []Header{{Driver: ConfigMaps, ResourceVersion: "5000"}}
		for _, version := range versions {
			headers = append(headers, Header{Driver: Secrets, ResourceVersion: version})
		}
		if got := latestVersion(Secrets, headers); got != want {
			t.Errorf("the latest of %q is %q, want %q", versions, got, want)
		}
	}
}

func TestEarlierRevisionsAreSelectedWhateverTheirTimeLabel(t *testing.T) {
	record := func(name string, revision int, modifiedAt string) (Header, labels.Set) {
		set := labels.Set{"owner": "helm", "status": "superseded", "name": name, "version": strconv.Itoa(revision)}
		if modifiedAt != "" {
			set[modifiedLabel] = modifiedAt
		}
		h, _ := readHeader(Secrets, &metav1.ObjectMeta{Labels: set})
		return h, set
	}
	web, webLabels := record("web", 3, "1760000003")
	_, unwanted := record("web", 7, "1760000001")
	for modifiedAt, narrows := range map[string]bool{
		"1760000007": true, "": false, "0": false, "007": false, "soon": false, "99999999999": false,
	} {
		db, dbLabels := record("db", 7, modifiedAt)
		selector, err := labels.Parse(selectSuperseded([]Header{web, db}))
		if err != nil {
			t.Fatal(err)
		}
		if !selector.Matches(webLabels) || !selector.Matches(dbLabels) {
			t.Errorf("with modifiedAt %q, %s misses a wanted record", modifiedAt, selector)
		}
		if narrows && selector.Matches(unwanted) {
			t.Errorf("%s matches one release at the other's revision", selector)
		}
	}
}

func TestAHistoryIsAskedForNoOlderThanItsLatestWrite(t *testing.T) {
	var history History
	for _, record := range []Header{{Revision: 10, ResourceVersion: "70"}, {Revision: 11, ResourceVersion: "80"}, {Revision: 9, ResourceVersion: "100"}} {
		record.Driver = Secrets
		history = history.with(record)
	}
	earlier := history.Earlier()
	if got := latestVersion(Secrets, earlier); history.Newest.Revision != 11 || len(earlier) != 2 || got != "100" {
		t.Errorf("the newest is %d, and %v are asked for at %q", history.Newest.Revision, earlier, got)
	}
}

func TestManyEarlierRevisionsAreAskedForByNamespace(t *testing.T) {
	for count, want := range map[int][]string{600: {"", "", ""}, 601: {"0", "0", "1", "1"}} {
		var wanted []Header
		for i := range count {
			wanted = append(wanted, Header{ID: ID{strconv.Itoa(i % 2), strconv.Itoa(i)}, Driver: Secrets, Label: Superseded})
		}
		var got []string
		for _, query := range queries(Secrets, wanted) {
			got = append(got, query.Namespace)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d records are asked for in namespaces %q, want %q", count, got, want)
		}
	}
}
