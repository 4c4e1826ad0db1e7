// Package describe words the parts of a report that Slack and the terminal both show.
package describe

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/text"
)

// Change words one difference, such as
// "Service edge/proxy .spec.type: changed to NodePort by kubectl-edit (declared: ClusterIP)".
func Change(c audit.Change) string {
	var line strings.Builder
	fmt.Fprintf(&line, "%s: %s", strings.TrimSpace(c.Object.String()+" "+c.Path), c.Type)
	switch {
	case c.Live == "":
	case c.Type == audit.Changed:
		line.WriteString(" to " + c.Live)
	default:
		line.WriteString(" " + c.Live)
	}
	if c.Manager != "" {
		line.WriteString(" by " + c.Manager)
	}
	if !c.Time.IsZero() {
		line.WriteString(" at " + text.Time(c.Time))
	}
	if c.Want != "" {
		line.WriteString(" (declared: " + c.Want + ")")
	}
	return line.String()
}

// FixLine returns the command that applies the action as it is now, with any further flags.
func FixLine(program string, finding audit.Finding, action audit.Action, flags ...string) string {
	args := []string{"fix", finding.ID, "--action", action.Name, "--expect", action.Digest}
	return program + " " + text.Command(append(args, flags...)...)
}

// Gaps words the gaps with one sentence for each cause and place, however many kinds it hides.
func Gaps(gaps []audit.Gap) []string {
	type cause struct{ why, namespace string }
	denied := sets.New[string]()
	for _, gap := range gaps {
		if strings.HasSuffix(gap.Why, cluster.Denied) {
			denied.Insert(gap.Namespace + "/" + hiddenBy(gap))
		}
	}
	hidden := map[cause]sets.Set[string]{}
	for _, gap := range gaps {
		key := cause{gap.Why, gap.Namespace}
		// Whatever else is unknown of a kind that may not be listed follows from that.
		if denied.Has(gap.Namespace + "/" + hiddenBy(gap)) {
			key.why = cluster.Denied
		}
		if hidden[key] == nil {
			hidden[key] = sets.New[string]()
		}
		hidden[key].Insert(hiddenBy(gap))
	}
	var lines []string
	for key := range hidden {
		line := text.List(sets.List(hidden[key]), 4)
		if key.namespace != "" {
			line += " in namespace " + key.namespace
		}
		lines = append(lines, strings.ToUpper(line[:1])+line[1:]+": "+strings.TrimSuffix(key.why, ".")+".")
	}
	slices.Sort(lines)
	return lines
}

func hiddenBy(gap audit.Gap) string {
	switch {
	case gap.Kind != "":
		return strings.TrimSpace(gap.Kind + " " + gap.Name)
	case gap.Group != "":
		return "API group " + gap.Group
	case gap.Check != "":
		return "the " + gap.Check + " check"
	}
	return "everything"
}

// Severities counts findings, worst first: "1 critical, 2 warning".
func Severities(findings []audit.Finding) string {
	counts := map[audit.Severity]int{}
	for _, finding := range findings {
		counts[finding.Severity]++
	}
	var parts []string
	for _, severity := range []audit.Severity{audit.Critical, audit.Warning, audit.Info} {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	return strings.Join(parts, ", ")
}
