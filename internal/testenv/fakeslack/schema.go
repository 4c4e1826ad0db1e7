package fakeslack

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

// A rule checks a decoded JSON value, found at a JSON pointer, and words its violations as Slack does.
type rule func(value any, at string) []string

func violation(at, format string, args ...any) []string {
	return []string{fmt.Sprintf(format, args...) + " [json-pointer:" + at + "]"}
}

func is[T any](name string) rule {
	return func(value any, at string) []string {
		if _, ok := value.(T); !ok {
			return violation(at, "must provide a %s", name)
		}
		return nil
	}
}

// upTo accepts a string of 1 to limit code points.
func upTo(limit int) rule {
	return func(value any, at string) []string {
		switch s, ok := value.(string); {
		case !ok:
			return violation(at, "must provide a string")
		case s == "":
			return violation(at, "must be more than 0 characters")
		case utf8.RuneCountInString(s) > limit:
			return violation(at, "must be less than %d characters", limit+1)
		}
		return nil
	}
}

func enum[T comparable](allowed ...T) rule {
	return func(value any, at string) []string {
		if v, ok := value.(T); !ok || !slices.Contains(allowed, v) {
			return violation(at, "must be a valid enum value")
		}
		return nil
	}
}

// list accepts an array of 1 to limit items.
func list(limit int, item rule) rule {
	return func(value any, at string) (found []string) {
		items, ok := value.([]any)
		switch {
		case !ok:
			return violation(at, "must provide an array")
		case len(items) == 0:
			return violation(at, "must provide at least 1 items")
		case len(items) > limit:
			return violation(at, "no more than %d items allowed", limit)
		}
		for i, v := range items {
			found = append(found, item(v, fmt.Sprintf("%s/%d", at, i))...)
		}
		return found
	}
}

type keys map[string]rule

// object accepts the required keys, the optional ones and no others.
func object(required, optional keys) rule {
	known := keys{}
	maps.Copy(known, required)
	maps.Copy(known, optional)
	return func(value any, at string) (found []string) {
		fields, ok := value.(map[string]any)
		if !ok {
			return violation(at, "must provide an object")
		}
		for _, key := range slices.Sorted(maps.Keys(required)) {
			if _, present := fields[key]; !present {
				found = append(found, violation(at, "missing required field: %s", key)...)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if check, ok := known[key]; ok {
				found = append(found, check(fields[key], at+"/"+key)...)
			} else {
				found = append(found, violation(at, "invalid additional property: %s", key)...)
			}
		}
		return found
	}
}

// byType lets an object's "type" choose the rule for its other keys.
func byType(types keys) rule {
	return func(value any, at string) []string {
		fields, ok := value.(map[string]any)
		if !ok {
			return violation(at, "must provide an object")
		}
		name, ok := fields["type"].(string)
		if !ok {
			return violation(at, "missing required field: type")
		}
		check, ok := types[name]
		if !ok {
			return violation(at+"/type", "unsupported type: %s", name)
		}
		rest := maps.Clone(fields)
		delete(rest, "type")
		return check(rest, at)
	}
}

// unique also requires that no two objects in an array have the same value for key.
func unique(key string, array rule) rule {
	return func(value any, at string) []string {
		found, seen := array(value, at), map[string]bool{}
		items, _ := value.([]any)
		for i, item := range items {
			fields, _ := item.(map[string]any)
			if id, ok := fields[key].(string); ok {
				if seen[id] {
					found = append(found, violation(fmt.Sprintf("%s/%d/%s", at, i, key), "`%s` %q already exists", key, id)...)
				}
				seen[id] = true
			}
		}
		return found
	}
}
