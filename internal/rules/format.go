// Package rules reads, checks and evaluates condition rules: the built-in packs
// and the user's own. docs/rules.md is the format's contract.
package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	kjson "sigs.k8s.io/json"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/config"
)

const formatVersion = 1

// document is one YAML document. Its rules are decoded one by one, so that an
// error can name the rule.
type document struct {
	Version int               `json:"version"`
	Rules   []json.RawMessage `json:"rules"`
}

// spec says how the objects of some kinds get stuck.
type spec struct {
	Name       string          `json:"name"`
	Disabled   bool            `json:"disabled"`
	Groups     []string        `json:"groups"`
	Categories []string        `json:"categories"`
	Kinds      []string        `json:"kinds"`
	Finalizer  template        `json:"finalizer"`
	ExternalID template        `json:"externalID"`
	Paused     expression      `json:"paused"`
	Related    map[string]link `json:"related"`
	Faults     []fault         `json:"faults"`
}

// link leads from an object to those of another kind that it names, or that name it.
type link struct {
	Group     string   `json:"group"`
	Kind      string   `json:"kind"`
	Name      template `json:"name"`
	Namespace template `json:"namespace"`
	NamedBy   template `json:"namedBy"`
}

// fault is one way to be stuck.
type fault struct {
	Reason    string          `json:"reason"`
	Severity  audit.Severity  `json:"severity"`
	Deleting  bool            `json:"deleting"`
	Condition string          `json:"condition"`
	When      expression      `json:"when"`
	Since     expression      `json:"since"`
	Patience  duration        `json:"patience"`
	Summary   template        `json:"summary"`
	Evidence  []line          `json:"evidence"`
	Advice    []line          `json:"advice"`
	WaitsFor  []string        `json:"waitsFor"`
	Blames    *mentionPattern `json:"blames"`
	Actions   []action        `json:"actions"`
}

type action struct {
	Name         string       `json:"name"`
	Risk         audit.Risk   `json:"risk"`
	When         expression   `json:"when"`
	Set          []assignment `json:"set"`
	Consequences []line       `json:"consequences"`
}

// The actions that a rule can offer.
const (
	retry           = "retry"
	keepExternal    = "keep-external"
	removeFinalizer = "remove-finalizer"
	abandon         = "abandon"
)

func (a action) removesFinalizer() bool { return a.Name == removeFinalizer || a.Name == abandon }

type assignment struct {
	Path  []string   `json:"path"`
	Value expression `json:"value"`
}

// expression is CEL.
type expression string

// UnmarshalJSON also takes true, false and numbers, which YAML does not quote.
func (e *expression) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, (*string)(e))
	case '{', '[':
		return errors.New("an expression that starts with [ or { needs quotes around it")
	}
	*e = expression(data)
	return nil
}

// template is text with CEL inside ${ and }.
type template string

// line is a sentence, written alone or with the condition under which it is shown.
type line struct {
	When expression `json:"when"`
	Text template   `json:"text"`
}

func (l *line) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &l.Text)
	}
	type fields line
	if err := decodeStrictly(data, (*fields)(l)); err != nil {
		return fmt.Errorf("a line is text, or has the fields when and text (quote text that holds a colon): %w", err)
	}
	return nil
}

type duration time.Duration

func (d *duration) UnmarshalJSON(data []byte) error {
	parsed, err := config.ParseDuration(strings.Trim(string(data), `"`))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("patience: %s is not a duration such as 90m, 6h or 2d", data)
	}
	*d = duration(parsed)
	return nil
}

// decodeStrictly refuses unknown fields, and those in the wrong case.
func decodeStrictly(data []byte, into any) error {
	unknown, err := kjson.UnmarshalStrict(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return describeMismatch(mismatch)
	}
	return errors.Join(append(unknown, err)...)
}

func describeMismatch(mismatch *json.UnmarshalTypeError) error {
	want := map[string]string{
		"slice": "a list", "string": "text", "bool": "true or false", "int": "a number", "struct": "a mapping", "map": "a mapping",
	}[mismatch.Type.Kind().String()]
	if mismatch.Field == "" {
		return fmt.Errorf("expected %s", want)
	}
	return fmt.Errorf("%s must be %s", mismatch.Field, want)
}
