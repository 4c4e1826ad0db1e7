package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestTheAPILogKeepsWhatLandedOrMayHave(t *testing.T) {
	const (
		service = `"resource": "services", "namespace": "edge", "name": "gateway"`
		record  = `"apiGroup": "unjam.io", "resource": "records", "name": "000000000007"`
		guard   = `{"op": "test", "path": "/metadata/uid"}, {"op": "replace", "path": "/metadata/resourceVersion"}`
		owners  = `{"op": "replace", "path": "/metadata/managedFields"}`
	)
	var lines strings.Builder
	for i, request := range []struct {
		object, query string
		code          int
		body          string
	}{
		0:  {service, "", 200, `[` + guard + `, {"op": "replace", "path": "/spec/selector"}]`},
		1:  {service, "", 200, `[` + guard + `, ` + owners + `]`},
		2:  {service, "", 200, `[` + owners + `, {"op": "remove", "path": "/spec/ports"}]`},
		3:  {service, "", 0, ""},
		4:  {service, "", 504, `[]`},
		5:  {service, "?dryRun=All", 200, `[]`},
		6:  {service, "", 409, `[]`},
		7:  {`"resource": "events", "namespace": "edge"`, "", 201, `{}`},
		8:  {record, "", 201, `{}`},
		9:  {record, "", 409, `{}`},
		10: {`"apiGroup": "unjam.io", "resource": "findings"`, "", 200, `{"spec": {"message": {"ts": "1.0"}}}`},
		11: {service, "", 200, `{"kind": "DeleteOptions", "dryRun": ["All"]}`},
	} {
		received := fmt.Sprintf(`{"auditID": "%d", "verb": "patch", "requestURI": "/path%s", "objectRef": {%s}, "requestReceivedTimestamp": %q`,
			i, request.query, request.object, second(i).Format(time.RFC3339))
		fmt.Fprintln(&lines, received+"}")
		if request.code != 0 {
			fmt.Fprintf(&lines, `%s, "responseStatus": {"code": %d}, "requestObject": %s}`+"\n", received, request.code, request.body)
		}
	}
	patch := func(at int, handOver, unanswered bool) write {
		return write{
			Time: second(at), Verb: "patch", Resource: "services", Namespace: "edge", Name: "gateway",
			HandOver: handOver, Unanswered: unanswered,
		}
	}
	want := apiLog{
		Writes: []write{
			patch(0, false, false), patch(1, true, false), patch(2, false, false), patch(3, false, true), patch(4, false, true),
		},
		Logged: map[int64]time.Time{7: second(8)}, Tracked: sets.New("1.0"),
	}
	got, err := readAPILog(strings.NewReader(lines.String()))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, and (-want +got):\n%s", err, diff)
	}
	if _, err := readAPILog(strings.NewReader(`{"auditID": `)); err == nil {
		t.Error("a log that is cut short was taken as whole")
	}
}
