package release

import (
	"encoding/json"
	"regexp"
)

// Templates decodes the source of the chart's own templates.
func (r *Record) Templates() [][]byte {
	var stored struct {
		Chart struct {
			Templates []struct {
				Data []byte `json:"data"`
			} `json:"templates"`
		} `json:"chart"`
	}
	_ = json.Unmarshal(r.JSON(), &stored) // Whatever does decode is of use.
	var sources [][]byte
	for _, template := range stored.Chart.Templates {
		sources = append(sources, template.Data)
	}
	return sources
}

var valueReference = regexp.MustCompile(`\.Values\.(\w+(?:\.\w+)*)`)

// ValuesNamedIn returns the dotted path of each value that a template names in full.
func ValuesNamedIn(template []byte) []string {
	var paths []string
	for _, match := range valueReference.FindAllSubmatch(template, -1) {
		paths = append(paths, string(match[1]))
	}
	return paths
}
