package drift

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unjam/unjam/internal/text"
)

const (
	// maxWholeChars is the length up to which a value is read more easily whole.
	maxWholeChars = 80
	maxDepth      = 12
	maxLineRanges = 6
)

// Contrast is Show, with long values cut down to where they differ.
func (p *Pair) Contrast(d Difference) Shown {
	shown := p.Show(d)
	if d.want != nil && d.live != nil {
		want, live := p.redact(d)
		a, b := p.narrow(place{path: d.Path, schema: d.schema}, side{d.want, want.shown}, side{d.live, live.shown}, 0)
		shown.Want, shown.Live = display(a), display(b)
	}
	return shown
}

// side is a value and its redacted copy, which has the same shape. Values are redacted
// before they are cut down, since an item's neighbour can be what marks it as a credential.
type side struct{ value, shown any }

func (s side) field(name string) side { return side{asMap(s.value)[name], asMap(s.shown)[name]} }
func (s side) item(i int) side        { return side{asList(s.value)[i], asList(s.shown)[i]} }

// narrow returns what to show of two values that differ.
func (p *Pair) narrow(at place, a, b side, depth int) (any, any) {
	if isScalar(a.value) && isScalar(b.value) {
		return contrastScalars(a, b)
	}
	left, right := compact(a.shown), compact(b.shown)
	switch {
	case depth == maxDepth, left != right && max(len(left), len(right)) <= maxWholeChars:
	case asMap(a.value) != nil && asMap(b.value) != nil:
		return p.narrowFields(at, a, b, depth)
	case asList(a.value) != nil && asList(b.value) != nil:
		return p.narrowItems(at, a, b, depth)
	}
	return a.shown, b.shown
}

// namingFields stay even where they are equal, since they say which item this is.
var namingFields = []string{"name", "key", "host", "path", "alert", "record"}

func (p *Pair) narrowFields(at place, a, b side, depth int) (any, any) {
	left, right := map[string]any{}, map[string]any{}
	same := asMap(p.canonical(at, a.value, false))
	other := asMap(p.canonical(at, b.value, false))
	for name := range same {
		switch x, y := a.field(name), b.field(name); {
		case other[name] == nil:
			left[name] = x.shown
		case compact(same[name]) != compact(other[name]):
			left[name], right[name] = p.narrow(at.field(name, nil), x, y, depth+1)
		case slices.Contains(namingFields, name):
			left[name], right[name] = x.shown, y.shown
		}
	}
	for name := range other {
		if same[name] == nil {
			right[name] = b.field(name).shown
		}
	}
	return left, right
}

func (p *Pair) narrowItems(at place, a, b side, depth int) (any, any) {
	at.schema = at.schema.item()
	texts := func(s side) (all []string) {
		for _, item := range asList(s.value) {
			all = append(all, compact(p.canonical(at, item, false)))
		}
		return all
	}
	onlyA, onlyB := unmatched(texts(a), texts(b))
	left, right := slices.Clone(asList(a.shown)), slices.Clone(asList(b.shown))
	for k := 0; len(onlyA) == len(onlyB) && k < len(onlyA); k++ {
		i, j := onlyA[k], onlyB[k]
		left[i], right[j] = p.narrow(at, a.item(i), b.item(j), depth+1)
	}
	return onlyThese(left, onlyA), onlyThese(right, onlyB)
}

// unmatched returns the indexes of what each list has and the other lacks or, if they
// have the same items, of those that are in another place.
func unmatched(a, b []string) (onlyA, onlyB []int) {
	lacking := func(these, others []string) (indexes []int) {
		spare := map[string]int{}
		for _, other := range others {
			spare[other]++
		}
		for i, item := range these {
			if spare[item]--; spare[item] < 0 {
				indexes = append(indexes, i)
			}
		}
		return indexes
	}
	// Items that repeat, such as a file's closing braces, match best where they stand.
	var moved []int
	for i := 0; len(a) == len(b) && i < len(a); i++ {
		if a[i] != b[i] {
			moved = append(moved, i)
		}
	}
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+end < min(len(a), len(b)) && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	a, b = a[start:len(a)-end], b[start:len(b)-end]
	onlyA, onlyB = lacking(a, b), lacking(b, a)
	if len(moved) > 0 && (len(onlyA) == 0 || len(moved) <= len(onlyA)) {
		return moved, moved
	}
	for _, indexes := range [][]int{onlyA, onlyB} {
		for i := range indexes {
			indexes[i] += start
		}
	}
	return onlyA, onlyB
}

// onlyThese keeps the items at these indexes, each with the flag before it, and counts the rest.
func onlyThese(items []any, indexes []int) []any {
	kept, next := []any{}, 0
	skipTo := func(i int) {
		if i > next {
			kept = append(kept, fmt.Sprintf("(%d same)", i-next))
		}
	}
	for _, i := range indexes {
		from := i
		if i > next && isBareFlag(items[i-1]) && !strings.HasPrefix(asString(items[i]), "-") {
			from--
		}
		skipTo(from)
		kept, next = append(kept, items[from:i+1]...), i+1
	}
	skipTo(len(items))
	return kept
}

func isBareFlag(item any) bool {
	return strings.HasPrefix(asString(item), "-") && !strings.Contains(asString(item), "=")
}

func contrastScalars(a, b side) (any, any) {
	isFile := func(s side) bool { return s.shown != s.value && strings.HasSuffix(asString(s.shown), " lines)") }
	switch {
	case isFile(a) && isFile(b):
		onlyA, onlyB := unmatched(strings.Split(asString(a.value), "\n"), strings.Split(asString(b.value), "\n"))
		return withLines(asString(a.shown), onlyA), withLines(asString(b.shown), onlyB)
	case a.shown == b.shown && a.value != b.value && b.shown != hidden:
		return a.shown, differs
	}
	return a.shown, b.shown
}

// withLines turns "(82 lines)" into "(82 lines; lines 3 and 7-9 differ)".
func withLines(count string, indexes []int) string {
	var ranges []string
	for i := 0; i < len(indexes); i++ {
		first := i
		for i+1 < len(indexes) && indexes[i+1] == indexes[i]+1 {
			i++
		}
		span := strconv.Itoa(indexes[first] + 1)
		if i > first {
			span += "-" + strconv.Itoa(indexes[i]+1)
		}
		ranges = append(ranges, span)
	}
	switch open := strings.TrimSuffix(count, ")"); len(indexes) {
	case 0:
		return count
	case 1:
		return fmt.Sprintf("%s; line %s differs)", open, ranges[0])
	default:
		return fmt.Sprintf("%s; lines %s differ)", open, text.List(ranges, maxLineRanges))
	}
}

// Brief names the part that a path leads to in a few words, such as image or env[name=DEBUG].
func (p Path) Brief() string {
	if p.back(0).field == "value" && p.back(1).isItem() {
		p = p[:len(p)-1]
	}
	from := len(p) - 1
	if p.back(0).isItem() || p.inMetadata() {
		from--
	}
	return strings.TrimPrefix(p[max(from, 0):].String(), ".")
}
