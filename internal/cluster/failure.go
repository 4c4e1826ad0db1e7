package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Denied is the reason given for whatever RBAC refused.
const Denied = "permission to list was denied"

var (
	errNoAnswer  = errors.New("no answer in time")
	errOutOfTime = fmt.Errorf("time ran out: %w", context.DeadlineExceeded)
)

// Failure says which part of a query could not be read. An empty field means all.
type Failure struct {
	schema.GroupKind
	Namespace, Name string
	Err             error
}

func (f *Failure) Error() string {
	return fmt.Sprintf("list %s: %s", cmp.Or(f.Kind, f.Group), f.Why())
}

func (f *Failure) Unwrap() error { return f.Err }

// Why gives the cause in words that stay the same from run to run, so that a
// gap which persists is not news.
func (f *Failure) Why() string {
	var transport *url.Error
	switch {
	case apierrors.IsForbidden(f.Err):
		return Denied
	case errors.Is(f.Err, context.DeadlineExceeded):
		return "time ran out before it was read"
	case errors.As(f.Err, &transport):
		return "the connection to the cluster failed"
	}
	return f.Err.Error()
}

// Failures takes apart an error from this package, or several joined. Any other
// error counts as a failure to read everything.
func Failures(err error) []*Failure {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var failures []*Failure
		for _, part := range joined.Unwrap() {
			failures = append(failures, Failures(part)...)
		}
		return failures
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return []*Failure{failure}
	}
	return []*Failure{{Err: err}}
}
