package dump

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"sigs.k8s.io/yaml"
)

// largeDocument is the size from which a list is converted item by item, since
// the parser needs about forty times its input in memory.
const largeDocument = 1 << 20

func documentToJSON(data []byte, firstLine int) ([]byte, error) {
	if len(data) < largeDocument {
		return yamlToJSON(data, firstLine)
	}
	rest, items := cutItems(data, firstLine)
	envelope, err := yamlToJSON(rest, firstLine)
	if err != nil || len(items) == 0 {
		return envelope, err
	}
	converted := make([][]byte, len(items))
	for i, item := range items {
		listOfOne, err := yamlToJSON(item.text, item.line)
		if err != nil {
			return nil, err
		}
		converted[i] = listOfOne[1 : len(listOfOne)-1]
	}
	list := slices.Concat([]byte(`"items":[`), bytes.Join(converted, []byte(",")), []byte("]"))
	return bytes.Replace(envelope, []byte(`"items":null`), list, 1), nil
}

type listItem struct {
	line int
	text []byte
}

// cutItems takes the items out of a list that is laid out as kubectl does it. It
// leaves their line breaks in the rest, so that errors there name the right line.
func cutItems(data []byte, number int) (rest []byte, items []listItem) {
	var inItems, inItem bool
	start, end := 0, 0
	for line := range bytes.Lines(data) {
		if inItems && bytes.HasPrefix(line, []byte("- ")) {
			items, start, inItem = append(items, listItem{line: number}), end, true
		} else if !bytes.ContainsAny(line[:1], " #\r\n") {
			inItems, inItem = string(bytes.TrimSpace(line)) == "items:", false
		}
		end, number = end+len(line), number+1
		if inItem {
			items[len(items)-1].text, line = data[start:end], newline
		}
		rest = append(rest, line...)
	}
	return rest, items
}

var (
	// The parser's complaints about syntax are fixed phrases. Its others quote the file.
	syntaxComplaint = regexp.MustCompile(`^yaml: (?:line (\d+): )?((?:did not find|could not find|found|mapping|block) [ -~]*)$`)
	repeatedKey     = regexp.MustCompile(`line (\d+): key .* already set`)
)

func yamlToJSON(data []byte, firstLine int) ([]byte, error) {
	converted, err := yaml.YAMLToJSONStrict(data)
	if err == nil {
		return converted, nil
	}
	lineOf := func(match []string) int {
		line, _ := strconv.Atoi(cmp.Or(match[1], "1"))
		return firstLine + line - 1
	}
	if match := syntaxComplaint.FindStringSubmatch(err.Error()); match != nil {
		return nil, fmt.Errorf("line %d: not valid YAML: %s", lineOf(match), match[2])
	}
	if match := repeatedKey.FindStringSubmatch(err.Error()); match != nil {
		return nil, fmt.Errorf("line %d: a key is repeated (put --- between documents)", lineOf(match))
	}
	return nil, fmt.Errorf("the part that starts at line %d is not valid YAML", firstLine)
}
