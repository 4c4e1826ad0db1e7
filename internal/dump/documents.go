package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// part is one top-level value of a file, as JSON.
type part struct {
	line int
	json []byte
}

// contents is what a file holds.
type contents struct {
	parts []part
	// unread are the objects that were past a limit.
	unread []oversized
}

// splitDocuments takes YAML documents, or JSON values one after another.
func splitDocuments(data []byte) (contents, error) {
	data, err := withoutLogs(data)
	if err != nil {
		return contents{}, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return contents{}, errors.New("it is not text: unpack an archive first, and save UTF-16 with a byte order mark")
	}
	if start := bytes.TrimSpace(data); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		return splitJSON(data)
	}
	return splitYAML(data)
}

const (
	logStart = "==== START logs for container "
	logEnd   = "==== END logs for container "
)

// withoutLogs blanks the pods' logs that "kubectl cluster-info dump" prints between
// its lists. It keeps their line breaks, so that errors name the right line.
func withoutLogs(data []byte) ([]byte, error) {
	if !bytes.Contains(data, []byte("\n"+logStart)) {
		return data, nil
	}
	var kept, end []byte
	for line := range bytes.Lines(data) {
		trimmed := bytes.TrimRight(line, "\r\n")
		if container, starts := bytes.CutPrefix(trimmed, []byte(logStart)); starts && end == nil {
			end = append([]byte(logEnd), container...)
		}
		if end == nil {
			kept = append(kept, line...)
			continue
		}
		// A log need not end in a line break.
		if kept = append(kept, '\n'); bytes.HasSuffix(trimmed, end) {
			end = nil
		}
	}
	if end != nil {
		return nil, errors.New("it is cut short in a pod's log")
	}
	return kept, nil
}

func splitJSON(data []byte) (contents, error) {
	var found contents
	decoder := json.NewDecoder(bytes.NewReader(data))
	for line, counted := 1, 0; ; {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return found, fmt.Errorf("line %d: not valid JSON", 1+bytes.Count(data[:max(syntax.Offset-1, 0)], newline))
		} else if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, errors.New("the JSON is cut short")
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(data[counted:start], newline), start
		// Indentation is most of kubectl's JSON, and what is kept is read many times.
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // The decoder has found it valid.
		found.parts = append(found.parts, part{line, compact.Bytes()})
	}
}

var newline = []byte("\n")

// splitYAML also starts a document at a second apiVersion, because appending
// kubectl's output to a file writes no separator. apimachinery's YAMLReader cannot
// do that, counts no lines, and refuses a document that starts on its separator's line.
func splitYAML(data []byte) (contents, error) {
	var (
		converter     = converter{left: max(maxGrowth*len(data), minAllowance)}
		start, end    int
		first, number = 1, 1
		hasVersion    bool
	)
	for line := range bytes.Lines(data) {
		isVersion := bytes.HasPrefix(line, []byte("apiVersion:"))
		if isVersion && hasVersion || bytes.HasPrefix(line, []byte("---")) && separator.Match(line) {
			if err := converter.add(data[start:end], first); err != nil {
				return contents{}, err
			}
			start, first, hasVersion = end, number, false
		}
		hasVersion = hasVersion || isVersion
		end, number = end+len(line), number+1
	}
	err := converter.add(data[start:end], first)
	return converter.contents, err
}

var separator = regexp.MustCompile(`^---(\s|$)`)
