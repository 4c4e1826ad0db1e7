package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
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
		// Indentation is most of kubectl's JSON, and what is kept is read many times.
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // The decoder has found it valid.
		documents = append(documents, document{line, compact.Bytes()})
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
		converted, err := documentToJSON(data[start:end], first)
		if err != nil {
			return err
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

var separator = regexp.MustCompile(`^---(\s|$)`)
