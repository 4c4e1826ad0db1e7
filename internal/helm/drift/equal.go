package drift

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// holds reports whether all that is declared is live, however it is spelled.
func (p *Pair) holds(at place, want, live any) bool {
	if want == nil || live == nil {
		return isZero(want)
	}
	switch want := want.(type) {
	case map[string]any:
		fields, isMap := live.(map[string]any)
		for name, value := range want {
			next := at.field(name, fields)
			defaulted := value == "" && p.isDefault(next, fields[name])
			if !defaulted && !at.schema.prunes(name) && !p.holds(next, value, fields[name]) {
				return false
			}
		}
		return isMap
	case []any:
		items, isList := live.([]any)
		if !isList || len(items) != len(want) {
			return false
		}
		at.schema = at.schema.item()
		for i := range want {
			if !p.holds(at, want[i], items[i]) {
				return false
			}
		}
		return true
	}
	return isScalar(live) && p.sameScalar(at.schema, want, live)
}

// hasExtras reports whether a value that holds what is declared has more in it
// than defaults.
func (p *Pair) hasExtras(at place, want, live any) bool {
	if want == nil {
		return !p.isDefault(at, live)
	}
	fields := asMap(live)
	for name, value := range fields {
		if p.hasExtras(at.field(name, fields), asMap(want)[name], value) {
			return true
		}
	}
	at.schema = at.schema.item()
	for i, item := range asList(live) {
		if wanted := asList(want); i >= len(wanted) || p.hasExtras(at, wanted[i], item) {
			return true
		}
	}
	return false
}

func (p *Pair) sameScalar(s *Schema, want, live any) bool {
	switch {
	case want == live:
		return true
	case s.isQuantity():
		return sameQuantity(want, live)
	case s != nil && s.Format == "byte":
		return sameWhenParsed(want, live, base64.StdEncoding.DecodeString, bytes.Equal)
	case s != nil && s.Format == "date-time":
		return sameWhenParsed(want, live, func(word string) (time.Time, error) { return time.Parse(time.RFC3339, word) }, time.Time.Equal)
	case !p.builtIn():
		// An operator that writes its resource back spells 1h as 1h0m0s.
		return sameWhenParsed(want, live, time.ParseDuration, func(a, b time.Duration) bool { return a == b })
	}
	return false
}

func sameWhenParsed[T any](want, live any, parse func(string) (T, error), equal func(a, b T) bool) bool {
	a, errA := parse(fmt.Sprint(want))
	b, errB := parse(fmt.Sprint(live))
	return errA == nil && errB == nil && equal(a, b)
}

// sameQuantity allows for the server rounding up to a thousandth.
func sameQuantity(want, live any) bool {
	return sameWhenParsed(want, live, resource.ParseQuantity, func(a, b resource.Quantity) bool {
		a.RoundUp(resource.Milli)
		b.RoundUp(resource.Milli)
		return a.Equal(b)
	})
}

func isScalar(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}

func isZero(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			if !isZero(field) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false || value == int64(0) || value == float64(0)
}

func (p *Pair) builtIn() bool { return scheme.Scheme.Recognizes(p.kind) }

// keepsZero reports whether a declared zero means something other than unset, as
// "replicas: 0" does. The schema cannot tell, but the kind's Go type can. Custom
// resources lose their zeros whenever an operator writes them back, which matters
// only where a default then takes their place.
func (w *walk) keepsZero(at place) bool {
	if !w.builtIn() {
		return at.schema != nil && !isZero(at.schema.Default)
	}
	if w.stored == nil {
		w.stored = map[string]any{}
		if typed, err := scheme.Scheme.New(w.kind); err == nil && runtime.DefaultUnstructuredConverter.FromUnstructured(w.want, typed) == nil {
			if stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err == nil {
				w.stored = stored
			}
		}
	}
	var value any = w.stored
	for _, s := range at.path {
		if items := asList(value); s.isItem() && s.index < len(items) {
			value = items[s.index]
		} else {
			value = asMap(value)[s.field]
		}
	}
	return value != nil
}
