package describe

import (
	"regexp"
	"strings"

	"github.com/unjam/unjam/audit"
)

const reasonsPage = "unjam's docs/reasons.md"

// WhereReasonsAre points a reader to the table of reasons.
const WhereReasonsAre = "Each reason is explained in " + reasonsPage + "."

// WhereReasonIs points a reader to one row of that table.
func WhereReasonIs(reason string) string { return "Look up " + reason + " in " + reasonsPage + "." }

var (
	likelyCause = regexp.MustCompile(`^Probably caused by `)
	// quotation matches a first sentence such as "Argo CD says: ...".
	quotation = regexp.MustCompile(`^(?:[^.:]|[.:]\S)* (?:says|said): `)
	condition = regexp.MustCompile(`^Condition \S+ is \S+(?: \(.*?\))?: `)
	allIsWell = regexp.MustCompile(`^Condition \S*(?:Ready|Synced|Succeeded|Available) is True`)
)

// Cause picks the one piece of evidence that a reader needs to act on the first advice, such
// as the error that it says to fix. It is empty if the summary says enough.
func Cause(f audit.Finding) string {
	for _, form := range []*regexp.Regexp{quotation, condition, likelyCause} {
		for _, evidence := range f.Evidence {
			if lead := form.FindString(evidence); lead != "" && !allIsWell.MatchString(evidence) {
				if form == condition {
					return strings.TrimPrefix(evidence, lead)
				}
				return evidence
			}
		}
	}
	// This check leads with what is wrong with a pod.
	if f.Check == "workloads" && len(f.Evidence) > 0 {
		return f.Evidence[0]
	}
	return ""
}
