package rule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"

	"github.com/unjam/unjam/internal/source"
)

// Rule says how the objects of some kinds get stuck. It is safe for concurrent use.
type Rule struct {
	spec     spec
	file     string
	position int

	envOnce sync.Once
	env     *cel.Env
	envErr  error
	// programs holds each expression once it has been compiled.
	programs sync.Map // expression to a func() (compiled, error)
}

// Name identifies the rule, and is what a user's rule overrides.
func (r *Rule) Name() string { return r.spec.Name }

// Covers reports whether the rule is about the resource's objects.
func (r *Rule) Covers(resource source.Resource) bool {
	if isSecret(resource.Group, resource.Kind) || len(r.spec.Kinds) > 0 && !slices.Contains(r.spec.Kinds, resource.Kind) {
		return false
	}
	return r.NamesGroup(resource.Group) ||
		slices.ContainsFunc(resource.Categories, func(category string) bool { return slices.Contains(r.spec.Categories, category) })
}

// NamesGroup reports whether the rule is about some kind in the API group.
func (r *Rule) NamesGroup(group string) bool {
	return slices.ContainsFunc(r.spec.Groups, func(pattern string) bool {
		suffix, wildcard := strings.CutPrefix(pattern, "*")
		return pattern == group || wildcard && strings.HasSuffix(group, suffix)
	})
}

// A rule's text could print a Secret's values, so no rule ever sees one.
func isSecret(group, kind string) bool { return group == "" && kind == "Secret" }

// wrap puts the file and the rule before each of the errors joined in err.
func (r *Rule) wrap(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var wrapped []error
		for _, part := range joined.Unwrap() {
			wrapped = append(wrapped, r.wrap(part))
		}
		return errors.Join(wrapped...)
	}
	if err == nil {
		return nil
	}
	label := strconv.Quote(r.Name())
	if r.Name() == "" {
		label = "number " + strconv.Itoa(r.position)
	}
	return fmt.Errorf("%s: rule %s: %w", r.file, label, err)
}
