// Package condition finds the objects of operators that are stuck, by rules that
// read their status. docs/conditions.md lists the built-in rules and
// docs/rules.md says how to write more.
package condition

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/rule"
	"github.com/unjam/unjam/internal/source"
)

// Options configure the check.
type Options struct {
	// Age is how long a fault lasts before it is a finding. Zero means at once.
	Age time.Duration
	// DeletionAge, if set, takes the place of Age for an object that is being deleted.
	DeletionAge *time.Duration
	// RulePaths are files, or folders of files, with rules that add to or
	// replace the built-in ones.
	RulePaths []string
}

type check struct {
	Options
	rules []*rule.Rule
}

// New returns the check. The error names the file, rule and cause of everything
// that is wrong with the rules at RulePaths.
func New(opts Options) (audit.Check, error) {
	rules, err := rule.Load(opts.RulePaths)
	if err != nil {
		return nil, err
	}
	return &check{Options: opts, rules: rules}, nil
}

func (*check) Name() string { return "conditions" }

// Rules makes the check a rule.Holder, for the deletions check.
func (c *check) Rules() []*rule.Rule { return c.rules }

func (c *check) Examine(ctx context.Context, in audit.Input) audit.Result {
	e := newExamination(ctx, c.Options, in)
	resources, err := in.Source.Resources()
	for _, failure := range source.Failures(err) {
		if failure.Group == "" || slices.ContainsFunc(c.rules, func(r *rule.Rule) bool { return r.NamesGroup(failure.Group) }) {
			e.result.Unread(failure)
		}
	}
	var lists source.Lists
	for _, resource := range resources {
		rules := slices.DeleteFunc(slices.Clone(c.rules), func(r *rule.Rule) bool { return !r.Covers(resource) })
		query, wanted := queryFor(resource, in)
		if !wanted || len(rules) == 0 {
			continue
		}
		lists.Add(resource.Group, func() {
			e.unread(source.Each(ctx, in.Source, query, func(object *unstructured.Unstructured) { e.judge(rules, resource, object) }))
		})
	}
	lists.Run()
	return e.finish(ctx)
}

// queryFor leaves cluster-scoped kinds out of an audit of some namespaces.
func queryFor(resource source.Resource, in audit.Input) (query source.Query, wanted bool) {
	query = source.Query{Kind: resource.GroupKind()}
	if in.Focus == nil {
		return query, resource.Namespaced || len(in.Source.Namespaces()) == 0
	}
	query.Namespace, query.Name = in.Focus.Namespace, in.Focus.Name
	return query, in.Focus.GroupKind() == query.Kind
}
