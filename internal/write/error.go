package write

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/kube"
)

// Error is a failed write, worded so that it is safe to show and store.
type Error struct {
	message string
	// Refused means that the server said no, so nothing was written. Otherwise
	// the write may or may not have landed.
	Refused  bool
	outdated bool
}

func (e *Error) Error() string { return e.message }

// Outdated reports whether a write was refused because its object had changed.
func Outdated(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.outdated
}

// Refused reports whether a write is known not to have landed.
func Refused(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Refused
}

var (
	deadWebhook   = regexp.MustCompile(`failed calling webhook "[^"]+"`)
	deniedByAdmin = regexp.MustCompile(`admission webhook "[^"]+" denied the request|ValidatingAdmissionPolicy '[^']+'`)
	deniedByRBAC  = regexp.MustCompile(`User "[^"]+" cannot \w+ resource "[^"]+" in API group "[^"]*"`)
)

func describe(step audit.Step, err error) error {
	if err == nil {
		return nil
	}
	failure := &Error{Refused: kube.Refused(err)}
	why := err.Error()
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status := answer.ErrStatus
		failure.outdated = apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
		switch {
		case failure.outdated:
			why = "it changed a moment after it was checked"
		case step.Confidential:
			why = withoutValues(status)
		}
	}
	failure.message = fmt.Sprintf("%s %s: %s", step.Verb, step.Object, why)
	return failure
}

// withoutValues keeps the parts of a refusal that cannot quote the object: API
// errors and webhooks echo the values that they reject.
func withoutValues(status metav1.Status) string {
	parts := []string{fmt.Sprintf("the server answered %d %s", status.Code, http.StatusText(int(status.Code)))}
	for _, known := range []*regexp.Regexp{deadWebhook, deniedByAdmin, deniedByRBAC} {
		if match := known.FindString(status.Message); match != "" {
			parts = append(parts, match)
		}
	}
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			if cause.Field != "" {
				parts = append(parts, fmt.Sprintf("%s (%s)", cause.Field, cause.Type))
			}
		}
	}
	return strings.Join(parts, "; ")
}
