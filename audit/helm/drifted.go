package helm

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/text"
)

func drifted(r *auditedRelease) audit.Finding {
	var changes []change
	var objects []string
	for _, o := range r.objects {
		if changes = append(changes, o.changes...); len(o.changes) > 0 {
			objects = append(objects, o.Kind+" "+o.Name)
		}
	}
	if len(changes) == 0 {
		return audit.Finding{}
	}
	f := audit.Finding{
		Reason: reasonDrift, Severity: audit.Warning, Since: driftBegan(changes, r.Info.LastDeployed.Time),
		Summary:  fmt.Sprintf("The cluster differs from Helm release %s in %s.", r.Name, text.List(objects, 3)),
		Evidence: r.driftEvidence(changes),
		Advice:   r.driftAdvice(changes),
	}
	// A field that never could be live is a flaw in the chart, not an incident.
	if !slices.ContainsFunc(changes, func(c change) bool { return !c.pruned }) {
		f.Severity = audit.Info
	}
	for _, c := range changes {
		f.Changes = append(f.Changes, c.Change)
	}
	if r.flux != nil {
		return f
	}
	if repair, offered := r.action(repairAction, func(o *object) *remedy { return o.repair }); offered {
		f.Actions = append(f.Actions, repair)
	}
	if revert, offered := r.action(revertAction, func(o *object) *remedy { return o.revert }); offered {
		f.Actions = append(f.Actions, revert)
	}
	return f
}

// driftBegan returns the first edit's time, or the deploy's if one has none.
func driftBegan(changes []change, deployed time.Time) time.Time {
	first := slices.MinFunc(changes, func(a, b change) int { return a.Time.Compare(b.Time) }).Time
	if first.Before(deployed) {
		return deployed
	}
	return first
}

func (r *auditedRelease) driftEvidence(changes []change) []string {
	evidence := []string{fmt.Sprintf("%s was deployed at %s.", r.describe(), text.Time(r.Info.LastDeployed.Time))}
	causes, editors := sets.New[drift.Cause](), sets.New[string]()
	var conflicts, obstacles []string
	for _, c := range changes {
		causes.Insert(c.cause)
		if c.cause == drift.Edited && c.Manager != "" {
			editors.Insert(c.Manager)
		}
		if c.conflicts {
			conflicts = append(conflicts, c.where())
		}
		if c.obstacle != "" {
			obstacles = append(obstacles, fmt.Sprintf("No action is offered for %s: %s.", c.where(), c.obstacle))
		}
	}
	if causes.Has(drift.Mismerged) {
		evidence = append(evidence,
			"Helm's merge tells list items apart by one field, such as a port's number, and here two items share it. "+
				"So an upgrade succeeds, yet loses one item or writes to the other.",
			"Upgrading again will not help: the same merge finds nothing to change.")
	}
	if causes.Has(drift.LeftBehind) {
		evidence = append(evidence, "Helm wrote items that this revision does not have, probably in an upgrade that failed. Another upgrade will not remove them.")
	}
	if len(editors) > 0 {
		evidence = append(evidence, fmt.Sprintf("It was edited outside Helm, with %s.", text.List(sets.List(editors), 4)))
	}
	if slices.ContainsFunc(changes, func(c change) bool { return c.Type != audit.Missing && c.Manager == "" }) {
		evidence = append(evidence, "The cluster has no record of who made some of these changes.")
	}
	if len(conflicts) > 0 {
		evidence = append(evidence, fmt.Sprintf("The next Helm 4 upgrade will fail with a conflict on %s, unless it sets the live value.", text.List(conflicts, 3)))
	}
	return append(evidence, firstFew(obstacles)...)
}

func (c change) where() string {
	if c.Path == "" {
		return c.Object.Kind + " " + c.Object.Name
	}
	return fmt.Sprintf("%s of %s %s", clipStart(c.Path, pathChars), c.Object.Kind, c.Object.Name)
}

func (r *auditedRelease) driftAdvice(changes []change) []string {
	var advice []string
	if slices.ContainsFunc(changes, func(c change) bool { return c.cause == drift.Edited }) {
		advice = append(advice, "If an edit is wanted, move it into the release's values and upgrade. To leave it as it is, list its path in the object's annotation "+ignorePathsKey+".")
	}
	if r.flux != nil {
		advice = append(advice, "Flux manages this release, so unjam offers no action. Set spec.driftDetection.mode to enabled on its HelmRelease and Flux corrects drift itself. Then: "+fluxCommand(*r.flux))
	}
	return append(advice, r.traceAdvice())
}
