package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

const apiLogName = "apiserver-audit.log"

// auditPolicy logs every write by unjam's two identities, once when it arrives and once when it is answered.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- level: Request
  users: [system:serviceaccount:kube-system:fixer, system:serviceaccount:kube-system:auditor]
  verbs: [create, update, patch, delete, deletecollection]
`

// auditLogFlags has the API server write each event before it goes on, to one file across restarts.
func auditLogFlags(dir string) ([]string, error) {
	policy := filepath.Join(dir, "audit-policy.yaml")
	return []string{
		"--audit-policy-file=" + policy, "--audit-log-path=" + filepath.Join(dir, apiLogName),
		"--audit-log-mode=blocking-strict", "--audit-log-maxsize=1000000",
	}, os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

// apiEvent is the part of an audit.k8s.io/v1 Event that the soak reads.
type apiEvent struct {
	AuditID, Verb, RequestURI string
	RequestReceivedTimestamp  time.Time
	ObjectRef                 struct{ APIGroup, Resource, Namespace, Name string }
	ResponseStatus            struct{ Code int }
	RequestObject             json.RawMessage
}

// apiLog is what the API server saw of unjam.
type apiLog struct {
	// Writes are those to users' objects that landed or may have, in the order of their arrival.
	Writes []write
	// Logged holds when each Record arrived, by its number.
	Logged map[int64]time.Time
	// Tracked holds the Slack timestamp of each message that unjam stored in a Finding.
	Tracked sets.Set[string]
}

type write struct {
	Time                                   time.Time
	Verb, Group, Resource, Namespace, Name string
	// Unanswered says that the API server died or gave up, so the write may or may not have landed.
	Unanswered bool
	// HandOver says that it changes only managedFields. That follows a fix's write, and is safe to repeat.
	HandOver bool
}

func (w write) String() string {
	return fmt.Sprintf("%s %s %s %s/%s", w.Time.Format(time.StampMilli), w.Verb, w.Resource, w.Namespace, w.Name)
}

func readAPILog(r io.Reader) (apiLog, error) {
	var order []string
	latest := map[string]apiEvent{}
	for decoder := json.NewDecoder(r); decoder.More(); {
		var e apiEvent
		if err := decoder.Decode(&e); err != nil {
			return apiLog{}, fmt.Errorf("read the API server's audit log: %w", err)
		}
		if _, seen := latest[e.AuditID]; !seen {
			order = append(order, e.AuditID)
		}
		latest[e.AuditID] = e
	}
	log := apiLog{Logged: map[int64]time.Time{}, Tracked: sets.New[string]()}
	for _, id := range order {
		if err := log.add(latest[id]); err != nil {
			return apiLog{}, fmt.Errorf("read request %s of the API server's audit log: %w", id, err)
		}
	}
	return log, nil
}

func (l *apiLog) add(e apiEvent) error {
	uri, err := url.Parse(e.RequestURI)
	if err != nil {
		return err
	}
	code, object := e.ResponseStatus.Code, e.ObjectRef
	switch refused := code >= http.StatusBadRequest && code < http.StatusInternalServerError; {
	case refused || uri.Query().Has("dryRun") || dryDelete(e.RequestObject):
	case object.APIGroup == "unjam.io" && object.Resource == "records":
		// Of several tries at one number, none follows the one that landed without being refused.
		if seq, err := strconv.ParseInt(object.Name, 10, 64); err == nil {
			l.Logged[seq] = e.RequestReceivedTimestamp
		}
	case object.APIGroup == "unjam.io" && object.Resource == "findings" && e.RequestObject != nil:
		var finding v1.Finding
		if err := json.Unmarshal(e.RequestObject, &finding); err != nil {
			return err
		}
		for _, occurrence := range append(finding.Earlier, finding.Spec) {
			l.Tracked.Insert(occurrence.Message.TS)
		}
	// These are unjam's own: its state, its approval key, the Events that it leaves and its questions about rights.
	case object.APIGroup == "unjam.io", object.Namespace == "unjam", object.Resource == "events",
		object.APIGroup == "authorization.k8s.io", object.APIGroup == "authentication.k8s.io":
	default:
		l.Writes = append(l.Writes, write{
			Time: e.RequestReceivedTimestamp, Verb: e.Verb,
			Group: object.APIGroup, Resource: object.Resource, Namespace: object.Namespace, Name: object.Name,
			Unanswered: code == 0 || code >= http.StatusInternalServerError, HandOver: handsOver(e.RequestObject),
		})
	}
	return nil
}

// dryDelete reads a delete's options, which are its body.
func dryDelete(body []byte) bool {
	var options struct{ DryRun []string }
	return json.Unmarshal(body, &options) == nil && len(options.DryRun) > 0
}

// handsOver reports whether a body is a JSON patch that changes managedFields and nothing else.
func handsOver(body []byte) bool {
	var ops []struct{ Op, Path string }
	if json.Unmarshal(body, &ops) != nil {
		return false
	}
	changed := sets.New[string]()
	for _, op := range ops {
		if op.Op != "test" && op.Path != "/metadata/resourceVersion" {
			changed.Insert(op.Path)
		}
	}
	return changed.Equal(sets.New("/metadata/managedFields"))
}
