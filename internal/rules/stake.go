package rules

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
)

// Holder is a check that has loaded rules.
type Holder interface{ Rules() []*Rule }

// Stake is what rules know of an object that is being deleted, whichever fault
// it has. Whoever offers to remove one of its finalizers must heed it.
type Stake struct {
	// Finalizers are the rules' own. Only a rule can say what their removal does.
	Finalizers []string
	// Going holds the related objects that are being deleted too, and so may be
	// waiting for this one.
	Going []audit.Ref
}

// StakeIn asks rules that cover the object. With an error the Stake is incomplete.
func StakeIn(rules []*Rule, object *unstructured.Unstructured, cluster *Cluster) (Stake, error) {
	var stake Stake
	var problems []error
	for _, r := range rules {
		// A version 2 rule without a finalizer says nothing about deletions.
		if r.version > 1 && r.spec.Finalizer == "" || !r.Applies(cluster.in.Source.Catalog) {
			continue
		}
		s := &scope{rule: r, object: object, cluster: cluster}
		own, err := s.render(r.spec.Finalizer)
		problems = append(problems, err)
		if slices.Contains(object.GetFinalizers(), own) {
			stake.Finalizers = append(stake.Finalizers, own)
		}
		for _, name := range slices.Sorted(maps.Keys(r.spec.Related)) {
			related, err := s.related(name)
			problems = append(problems, err)
			for _, other := range related {
				if other.GetDeletionTimestamp() != nil && !slices.Contains(stake.Going, refOf(other)) {
					stake.Going = append(stake.Going, refOf(other))
				}
			}
		}
	}
	return stake, errors.Join(problems...)
}
