package trace

import (
	"fmt"
	"io"
	"strings"

	"github.com/unjam/unjam/internal/text"
)

var headings = []struct {
	verdict Verdict
	title   string
}{
	{NoEffect, "Changes nothing"},
	{NotLive, "Rendered, but not live"},
	{Unknown, "Cannot be followed"},
	{HookOnly, "Used by hooks or notes only"},
	{Live, "Live"},
}

// placesShown bounds the lines of a value such as a name, which lands everywhere.
const placesShown = 3

// Print writes the report for a person, the most worrying values first.
func (r Report) Print(w io.Writer) error {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(text.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("%s, revision %d, chart %s: %s set.", r.Release, r.Revision, r.Chart, text.Count(len(r.Values), "value"))
	for _, note := range r.Notes {
		line("%s", note)
	}
	for _, heading := range headings {
		first := true
		for _, value := range r.Values {
			if value.Verdict != heading.verdict {
				continue
			}
			if first {
				out.WriteString("\n" + heading.title + "\n")
				first = false
			}
			line("  %s", value.headline())
			for _, place := range value.Places[:min(placesShown, len(value.Places))] {
				line("      %s", strings.Join(strings.Fields(fmt.Sprint(place.Object, " ", place.Path, " ", place.Why)), " "))
			}
			if more := len(value.Places) - placesShown; more > 0 {
				line("      and %d more", more)
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (v Value) headline() string {
	switch {
	case v.Suggestion != "":
		return fmt.Sprintf("%s: %s. Did you mean %s?", v.Path, v.Why, v.Suggestion)
	case v.Why != "":
		return v.Path + ": " + v.Why
	}
	return v.Path
}
