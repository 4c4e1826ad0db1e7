package rules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/kube/jsonpatch"
	"github.com/unjam/unjam/internal/text"
)

// gentlestFirst orders a finding's actions, whatever order a rule lists them in.
var gentlestFirst = []string{retry, keepExternal, removeFinalizer, abandon}

// offerActions takes the first action of each name that applies. It leaves it out
// if any part is unknown: nobody may approve incomplete consequences.
func (j *judgement) offerActions() {
	v := j.verdict
	settled := map[string]bool{}
	for _, a := range j.fault.Actions {
		applies, err := j.holds(a.When)
		if settled[a.Name] || !applies && err == nil {
			continue
		}
		settled[a.Name] = true
		var offer audit.Action
		if err == nil {
			offer, err = j.derive(a)
		}
		if j.failed(err) {
			v.Advice = append(v.Advice, fmt.Sprintf("unjam does not offer %s, because it could not work out all that would follow. The gaps say why.", a.Name))
		} else if len(offer.Steps) > 0 {
			v.Actions = append(v.Actions, offer)
		}
	}
	slices.SortFunc(v.Actions, func(a, b audit.Action) int {
		return slices.Index(gentlestFirst, a.Name) - slices.Index(gentlestFirst, b.Name)
	})
}

// derive returns an action without steps if it would change nothing, or is never allowed.
func (j *judgement) derive(a action) (audit.Action, error) {
	consequences, consequencesErr := j.lines(a.Consequences)
	externalID, idErr := j.render(j.rule.spec.ExternalID)
	offer := audit.Action{Name: a.Name, Risk: audit.High, Consequences: consequences, ExternalID: externalID}
	if a.Name == retry {
		offer.Risk = cmp.Or(a.Risk, audit.Medium)
	}
	var stepErr error
	if !a.removesFinalizer() {
		offer.Steps, stepErr = j.setSteps(a.Set)
	} else if step, allowed := j.rule.finalizers.Remove(j.resource, j.object, j.verdict.Finalizer); allowed {
		offer.Steps = []audit.Step{step}
		offer.Consequences = append(offer.Consequences, j.afterRemoval())
	}
	return offer, errors.Join(consequencesErr, idErr, stepErr)
}

func (j *judgement) afterRemoval() string {
	others := slices.DeleteFunc(j.object.GetFinalizers(), func(name string) bool { return name == j.verdict.Finalizer })
	if len(others) > 0 {
		return fmt.Sprintf("%s stays until its other finalizers are gone: %s. Their clean-up may then start, and it may go with no further approval.", j.verdict.Object, text.List(others, maxListed))
	}
	return fmt.Sprintf("%s is removed for good.", j.verdict.Object)
}

func (j *judgement) setSteps(assignments []assignment) ([]audit.Step, error) {
	var (
		ops              []jsonpatch.Op
		changes, earlier []string
	)
	// Each assignment must see the mappings that those before it added.
	patched := j.object.DeepCopy().Object
	for _, set := range assignments {
		value, err := j.fieldValue(set.Value)
		if err != nil {
			return nil, err
		}
		field := strings.Join(set.Path, ".")
		old, existed, err := unstructured.NestedFieldNoCopy(patched, set.Path...)
		if _, isMapping := old.(map[string]any); isMapping || err != nil {
			return nil, fmt.Errorf("%s is not a single value or a list, reached through mappings", field)
		}
		if reflect.DeepEqual(old, value) {
			continue
		}
		ops = append(ops, assign(patched, set.Path, value)...)
		changes = append(changes, field+" to "+asJSON(value))
		if existed {
			earlier = append(earlier, field+": "+text.Clip(asJSON(old), maxValueLength))
		}
	}
	if len(ops) == 0 {
		return nil, nil
	}
	return []audit.Step{{
		Verb: audit.Patch, Object: j.verdict.Object, Resource: j.resource.Plural,
		UID: j.object.GetUID(), ResourceVersion: j.object.GetResourceVersion(),
		Body:        jsonpatch.Encode(ops...),
		Description: fmt.Sprintf("set %s on %s", strings.Join(changes, " and "), j.verdict.Object),
		Earlier:     earlier,
	}}, nil
}

// assign sets the value in object, and returns the patch that does the same.
func assign(object map[string]any, path []string, value any) []jsonpatch.Op {
	var ops []jsonpatch.Op
	last := len(path) - 1
	for i, key := range path[:last] {
		child, exists := object[key].(map[string]any)
		if !exists {
			child = map[string]any{}
			object[key] = child
			ops = append(ops, jsonpatch.Add(child, path[:i+1]...))
		}
		object = child
	}
	object[path[last]] = value
	return append(ops, jsonpatch.Add(value, path...))
}

// fieldValue gives the result in the types that a decoded object uses.
func (s *scope) fieldValue(e expression) (any, error) {
	value, err := s.eval(e)
	if err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case types.String, types.Bool, types.Int:
		return value.Value(), nil
	case traits.Lister:
		if words, err := value.ConvertToNative(reflect.TypeFor[[]string]()); err == nil {
			list := []any{}
			for _, word := range words.([]string) {
				list = append(list, word)
			}
			return list, nil
		}
	}
	return nil, e.failure(fieldValue.mismatch())
}

func asJSON(value any) string {
	data, _ := json.Marshal(value) // It came from JSON, or from fieldValue.
	return string(data)
}
