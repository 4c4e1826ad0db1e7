package rules

import (
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// date takes the fault's own time if it has one. A deletion does not count from
// its condition unless the rule says so: that may be older, and about something else.
func (j *evaluation) date() {
	v := j.verdict
	if j.fault.Since != "" {
		var err error
		v.Since, err = j.moment(j.fault.Since)
		j.failed(err)
	}
	if deleted := j.object.GetDeletionTimestamp(); deleted != nil {
		if !plausible(v.Since) || deleted.Time.Before(v.Since) {
			v.Since = deleted.Time
		}
		return
	}
	if !plausible(v.Since) {
		v.Since, _ = time.Parse(time.RFC3339, j.condition.LastTransitionTime)
	}
	if !plausible(v.Since) {
		var from string
		v.Since, from = lastWrite(j.object)
		// A pause is dated by what waits for it.
		if !j.fault.Paused {
			v.Evidence = append(v.Evidence, "The status does not say when this began, so its age is counted from "+from+".")
		}
	}
}

// applyDeadline lets the object's own deadline, if it has one, take the place of the fault's patience.
func (j *evaluation) applyDeadline() {
	if j.fault.Deadline == "" {
		return
	}
	if deadline, err := j.moment(j.fault.Deadline); !j.failed(err) && plausible(deadline) {
		j.verdict.Patience = max(deadline.Sub(j.verdict.Since), 0)
	}
}

// plausible rules out the zero times that some controllers write for "never".
func plausible(t time.Time) bool { return t.Unix() > 0 }

// moment gives the zero time for an empty result.
func (s *scope) moment(e expression) (time.Time, error) {
	value, err := s.eval(e)
	if err != nil || display(value) == "" {
		return time.Time{}, err
	}
	if at, ok := value.ConvertToType(types.TimestampType).(types.Timestamp); ok {
		return at.Time, nil
	}
	return time.Time{}, e.failure(moment.mismatch())
}

// lastWrite returns a moment since which the status is known not to have changed
// or, failing that, the object's creation. The zero time means that even that is unknown.
func lastWrite(object *unstructured.Unstructured) (at time.Time, what string) {
	for _, entry := range object.GetManagedFields() {
		ownsStatus := strings.Contains(entry.FieldsV1.GetRawString(), `"f:status"`)
		if ownsStatus && entry.Time != nil && entry.Time.After(at) {
			at = entry.Time.Time
		}
	}
	if at.IsZero() {
		return object.GetCreationTimestamp().Time, "the object's creation"
	}
	return at, "the last write to the status"
}
