package drift

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Pattern selects paths to ignore, with all that lies below them. It is written
// as findings show a path, or as a JSON pointer, after an optional "Kind:" or
// "Kind/name:".
type Pattern struct {
	kind, name string
	parts      []part
}

// part matches one step: by a field's name or an item's index, or by an item's keys.
type part struct {
	word string
	keys map[string]string
}

const quoted = `"(?:[^"\\]|\\.)*"|'[^']*'`

var (
	patternTarget = regexp.MustCompile(`^([A-Za-z]\w*)(?:/([^\s\[]+))?:\s*`)
	patternField  = regexp.MustCompile(`^\.([^\s.,\[\]"']+)`)
	patternWord   = regexp.MustCompile(`^\.?\[\s*(` + quoted + `|\*|\d+)\s*\]`)
	patternKey    = regexp.MustCompile(`^[\[,]\s*([\w-]*)\s*=\s*(` + quoted + `|[^\s,\]"']+)\s*`)
	patternEntry  = regexp.MustCompile(`(?:\[(?:` + quoted + `|[^\]])*\]|[^,\n])+`)
	pointerEscape = strings.NewReplacer("~1", "/", "~0", "~")
)

// ParsePatterns reads entries that each hold one or more patterns, separated by
// line breaks or by commas outside square brackets.
func ParsePatterns(entries ...string) ([]Pattern, error) {
	var patterns []Pattern
	var problems []error
	for _, written := range patternEntry.FindAllString(strings.Join(entries, "\n"), -1) {
		if written = strings.TrimSpace(written); written == "" {
			continue
		}
		pattern, err := parsePattern(written)
		if err != nil {
			problems = append(problems, fmt.Errorf("%q is not a path such as .spec.replicas or Service:.spec.ports[port=80]: %w", written, err))
			continue
		}
		patterns = append(patterns, pattern)
	}
	return patterns, errors.Join(problems...)
}

func parsePattern(rest string) (p Pattern, err error) {
	if match := patternTarget.FindStringSubmatch(rest); match != nil {
		p.kind, p.name, rest = match[1], match[2], rest[len(match[0]):]
	}
	if pointer, isPointer := strings.CutPrefix(rest, "/"); isPointer {
		for word := range strings.SplitSeq(pointer, "/") {
			if word == "" {
				return p, errors.New("a field's name is empty")
			}
			p.parts = append(p.parts, part{word: pointerEscape.Replace(word)})
		}
		return p, nil
	}
	if !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	for rest != "" {
		var next part
		if next, rest, err = parsePart(rest); err != nil {
			return p, err
		}
		p.parts = append(p.parts, next)
	}
	return p, nil
}

func parsePart(text string) (part, string, error) {
	for _, form := range []*regexp.Regexp{patternField, patternWord} {
		if match := form.FindStringSubmatch(text); match != nil {
			return part{word: unquote(match[1])}, text[len(match[0]):], nil
		}
	}
	keys, rest := map[string]string{}, text
	for match := patternKey.FindStringSubmatch(rest); match != nil; match = patternKey.FindStringSubmatch(rest) {
		keys[match[1]], rest = unquote(match[2]), rest[len(match[0]):]
	}
	rest, closed := strings.CutPrefix(rest, "]")
	if !closed || len(keys) == 0 {
		return part{}, "", fmt.Errorf("cannot read %q", text)
	}
	return part{keys: keys}, rest, nil
}

func unquote(word string) string {
	if plain, err := strconv.Unquote(word); err == nil {
		return plain
	}
	return strings.Trim(word, `"'`)
}

// Covers reports whether the pattern selects that path of that object.
func (p Pattern) Covers(kind, name string, path Path) bool {
	if p.kind != "" && !strings.EqualFold(p.kind, kind) || p.name != "" && p.name != name {
		return false
	}
	parts := p.parts
	for _, s := range path {
		if len(parts) == 0 {
			break
		}
		used := s.consumes(parts)
		if used == 0 {
			return false
		}
		parts = parts[used:]
	}
	return len(parts) == 0
}

// consumes returns how many leading parts spell the step, or 0. It takes several
// when a key with dots, such as an annotation's, was typed without brackets.
func (s step) consumes(parts []part) int {
	switch first := parts[0]; {
	case first.word == "*", s.isItem() && first.word == strconv.Itoa(s.index):
		return 1
	case s.isItem():
		for name, want := range first.keys {
			value := s.keyField(name)
			if name == "" {
				value = s.key
			}
			if want != "*" && want != fmt.Sprint(value) {
				return 0
			}
		}
		return min(1, len(first.keys))
	}
	var words []string
	for _, next := range parts {
		if words = append(words, next.word); strings.Join(words, ".") == s.field {
			return len(words)
		}
	}
	return 0
}
