package dump

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
)

var itemsKey = regexp.MustCompile(`(?:^|[\s{,])["']?items["']?\s*:\s*$`)

// cutFlowItems is cutItems for items in flow style, as "kubectl get -o kyaml" prints them.
// It returns no items unless it finds the list's end.
func cutFlowItems(data []byte, number int) (rest []byte, items []listItem) {
	depth, listDepth, open, start := 0, -1, 0, 0
	for i, mark := range flowMarks(data) {
		if depth == listDepth && (mark == ',' || mark == ']') {
			items = append(items, listItem{number, slices.Concat([]byte("["), data[start:i], []byte("]"))})
			number, start = number+bytes.Count(data[start:i], newline), i+1
			if mark == ']' {
				breaks := bytes.Repeat(newline, bytes.Count(data[open:i], newline))
				return slices.Concat(data[:open], []byte(" null"), breaks, data[start:]), items
			}
		}
		if mark == '[' && listDepth < 0 && followsItemsKey(data[:i], depth) {
			listDepth, open, start = depth+1, i, i+1
			number += bytes.Count(data[:i], newline)
		}
		switch mark {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if listDepth < 0 && i > maxHeadBytes || len(items) > len(data)/minItemBytes {
			break
		}
	}
	return data, nil
}

// minItemBytes is less than any object takes. It ends the work on a long list of something else.
const minItemBytes = 16

// followsItemsKey reports whether the text ends in the key "items" of the outermost map.
func followsItemsKey(text []byte, depth int) bool {
	if depth == 0 {
		return bytes.HasSuffix(bytes.TrimRight(text, " \r\n"), []byte("\nitems:"))
	}
	start := bytes.TrimLeft(bytes.TrimPrefix(text, []byte("---")), " \r\n")
	return depth == 1 && bytes.HasPrefix(start, []byte("{")) && itemsKey.Match(text[max(0, len(text)-64):])
}

// flowMarks yields the brackets and commas that are in no quoted string or comment.
func flowMarks(data []byte) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		// A quote in the middle of a plain value, as in it's, starts no string.
		startsValue := true
		for i := 0; i < len(data); i++ {
			switch c := data[i]; {
			case c <= ' ':
			case c == '#' && (i == 0 || data[i-1] <= ' '):
				for i < len(data) && data[i] != '\n' {
					i++
				}
			case startsValue && (c == '"' || c == '\''):
				// Two single quotes in a string read as its end and another's start, which does no harm.
				for i++; i < len(data) && data[i] != c; i++ {
					if c == '"' && data[i] == '\\' {
						i++
					}
				}
			case c == '[' || c == '{' || c == ']' || c == '}' || c == ',':
				if startsValue = true; !yield(i, c) {
					return
				}
			default:
				startsValue = c == ':'
			}
		}
	}
}
