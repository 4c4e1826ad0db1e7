package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// serviceLink matches what Kubernetes injects for a Service named unjam or unjam-something.
var serviceLink = regexp.MustCompile(`_(SERVICE_HOST|PORT)(_|$)`)

// Unknown returns the UNJAM_ variables that are set and mean nothing: typos, most likely.
func Unknown() []string {
	settings := Settings()
	var unknown []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		known := slices.ContainsFunc(settings, func(s Setting) bool { return s.Name == name })
		if strings.HasPrefix(name, prefix+"_") && !known && !serviceLink.MatchString(name) {
			unknown = append(unknown, name)
		}
	}
	return unknown
}
