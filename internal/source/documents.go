package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"sigs.k8s.io/yaml"
)

// document is one top-level value of a file, as JSON.
type document struct {
	line int
	json []byte
}

// splitDocuments takes YAML documents, or JSON values one after another.
func splitDocuments(data []byte) ([]document, error) {
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not text: unpack an archive first, and save UTF-16 with a byte order mark")
	}
	if start := bytes.TrimSpace(data); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		return splitJSON(data)
	}
	return splitYAML(data)
}

func splitJSON(data []byte) ([]document, error) {
	var documents []document
	decoder := json.NewDecoder(bytes.NewReader(data))
	for line, counted := 1, 0; ; {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: not valid JSON", 1+bytes.Count(data[:max(syntax.Offset-1, 0)], newline))
		} else if errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, errors.New("the JSON is cut short")
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(data[counted:start], newline), start
		documents = append(documents, document{line, value})
	}
}

var newline = []byte("\n")

// splitYAML also starts a document at a second apiVersion, because appending
// kubectl's output to a file writes no separator.
func splitYAML(data []byte) ([]document, error) {
	var (
		documents     []document
		start, end    int
		first, number = 1, 1
		hasVersion    bool
	)
	flush := func() error {
		converted, err := yaml.YAMLToJSONStrict(data[start:end])
		if err != nil {
			return describeYAMLError(err, first)
		}
		if string(converted) != "null" {
			documents = append(documents, document{first, converted})
		}
		start, first, hasVersion = end, number, false
		return nil
	}
	for line := range bytes.Lines(data) {
		isVersion := bytes.HasPrefix(line, []byte("apiVersion:"))
		if isVersion && hasVersion || bytes.HasPrefix(line, []byte("---")) && separator.Match(line) {
			if err := flush(); err != nil {
				return nil, err
			}
		}
		hasVersion = hasVersion || isVersion
		end, number = end+len(line), number+1
	}
	err := flush()
	return documents, err
}

var (
	separator = regexp.MustCompile(`^---(\s|$)`)
	// The parser's complaints about syntax are fixed phrases. Its others quote the file.
	syntaxComplaint = regexp.MustCompile(`^yaml: line (\d+): ((?:did not find|could not find|found|mapping|block) [ -~]*)$`)
	repeatedKey     = regexp.MustCompile(`line (\d+): key .* already set`)
)

func describeYAMLError(err error, firstLine int) error {
	lineOf := func(match []string) int {
		line, _ := strconv.Atoi(match[1])
		return firstLine + line - 1
	}
	if match := syntaxComplaint.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("line %d: not valid YAML: %s", lineOf(match), match[2])
	}
	if match := repeatedKey.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("line %d: a key is repeated (put --- between documents)", lineOf(match))
	}
	return fmt.Errorf("the document at line %d is not valid YAML", firstLine)
}
