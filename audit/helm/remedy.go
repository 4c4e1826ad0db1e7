package helm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/text"
)

// remedy is one object's part in an action.
type remedy struct {
	step  audit.Step
	basis []string
	// does says what is written, and effects what follows from it.
	does    string
	effects []string
	// danger, if set, says why even a repair is of high risk.
	danger string
}

const (
	repairAction = "repair"
	revertAction = "revert"

	pathsListed = 3
	pathChars   = 90
)

func repairable(cause drift.Cause) bool { return cause == drift.Lost || cause == drift.Mismerged }

func (o *object) planPatches(pair *drift.Pair, live *unstructured.Unstructured, differences []drift.Difference) {
	var repairs, reverts []drift.Difference
	for _, d := range differences {
		switch {
		case d.Obstacle != "":
		case repairable(d.Cause):
			repairs = append(repairs, d)
		default:
			reverts = append(reverts, d)
		}
	}
	o.repair, o.revert = o.planPatch(pair, live, repairs), o.planPatch(pair, live, reverts)
}

func (o *object) planPatch(pair *drift.Pair, live *unstructured.Unstructured, differences []drift.Difference) *remedy {
	if len(differences) == 0 {
		return nil
	}
	r := &remedy{effects: o.patchEffects(pair, live, differences), danger: o.patchDanger(pair, live), step: audit.Step{
		Verb: audit.Patch, Object: o.Ref, Resource: o.resource.Plural, UID: live.GetUID(), ResourceVersion: live.GetResourceVersion(),
		Body: pair.Undo(differences), HandOverTo: cmp.Or(pair.HelmManager(), o.release.manager()), Confidential: pair.Confidential(),
	}}
	var edits, briefly []string
	var unrecorded bool
	for _, d := range differences {
		shown, path := pair.Show(d), d.Path.String()
		verb := map[audit.ChangeType]string{audit.Missing: "add", audit.Changed: "reset", audit.Added: "remove"}[d.Type]
		edits = append(edits, verb+" "+path)
		briefly = append(briefly, verb+" "+clipStart(path, pathChars))
		switch {
		case d.Type == audit.Missing:
		case shown.Exact == "":
			r.basis, unrecorded = append(r.basis, contentVersion(live, d.Path)), true
		default:
			r.basis = append(r.basis, shown.Exact)
			r.step.Earlier = append(r.step.Earlier, path+" was "+text.Clip(shown.Exact, 2000))
		}
	}
	if unrecorded {
		r.effects = append(r.effects, "loses a hidden value, of which the log keeps no copy.")
	}
	r.basis = append(r.basis, edits...)
	r.step.Description = text.List(edits, 20) + ", as in revision " + strconv.Itoa(o.release.Revision)
	r.does = fmt.Sprintf("%s: %s.", o.Ref, text.List(briefly, pathsListed))
	return r
}

// clipStart keeps the end of a path, which says the most.
func clipStart(path string, limit int) string {
	if runes := []rune(path); len(runes) > limit {
		return "…" + string(runes[len(runes)-limit+1:])
	}
	return path
}

// contentVersion stands for a confidential live value. The generation, where a
// kind has one, moves with everything but the status and the metadata.
func contentVersion(live *unstructured.Unstructured, path drift.Path) string {
	if generation := live.GetGeneration(); generation > 0 && !path.Under("metadata") {
		return "generation " + strconv.FormatInt(generation, 10)
	}
	return live.GetResourceVersion()
}

// manager guesses Helm's name on an object that has no trace of it.
func (r *auditedRelease) manager() string {
	if strings.HasPrefix(r.Writer, "terraform-provider-helm") {
		return r.Writer
	}
	return "helm"
}

func (o *object) planCreation(want *unstructured.Unstructured) {
	delete(want.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(want.Object, "metadata", field)
	}
	body, _ := json.Marshal(want.Object) // It was decoded from JSON.
	revision := strconv.Itoa(o.release.Revision)
	o.repair = &remedy{
		step: audit.Step{
			Verb: audit.Create, Object: o.Ref, Resource: o.resource.Plural, Body: body, HandOverTo: o.release.manager(),
			Confidential: o.release.Owner().Confidential(want.Object), Description: "create it as in revision " + revision,
		},
		does:    fmt.Sprintf("%s is created again as in revision %s.", o.Ref, revision),
		effects: o.creationEffects(), danger: o.creationDanger(),
	}
}

// action gathers the objects' remedies of one kind. It returns false if there are none.
func (r *auditedRelease) action(name string, pick func(*object) *remedy) (audit.Action, bool) {
	action := audit.Action{Name: name, Risk: audit.Medium, Basis: []string{string(r.UID), r.ResourceVersion}}
	var risks, writes []string
	if name == revertAction {
		risks = []string{"Overwrites what was changed outside Helm. If that was a hotfix, it is lost."}
	}
	if drift.ByHand(r.Writer) {
		risks = append(risks, fmt.Sprintf("The release's record was last written with %s, not by Helm, so it may not be what was deployed.", text.Clip(r.Writer, 60)))
	}
	var dangers, effects sayings
	for _, o := range r.objects {
		remedy := pick(o)
		if remedy == nil {
			continue
		}
		action.Steps, action.Basis = append(action.Steps, remedy.step), append(action.Basis, remedy.basis...)
		dangers.add(o.Ref, remedy.danger)
		effects.add(o.Ref, remedy.effects...)
		writes = append(writes, remedy.does)
	}
	said := slices.Concat(risks, dangers.sentences())
	if len(said) > 0 {
		action.Risk = audit.High
	}
	if said = append(said, effects.sentences()...); len(said) == 0 {
		said = []string{"No pod restarts."}
	}
	// Only the list of writes may be shortened: the finding's changes repeat it.
	writes = within(consequenceBudget-len(strings.Join(said, "")), writes)
	action.Consequences = slices.Concat(said, writes, []string{"Helm gets no new revision."})
	return action, len(action.Steps) > 0
}
