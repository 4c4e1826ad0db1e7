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
	"github.com/unjam/unjam/internal/drift"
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
	r := &remedy{effects: o.effects(pair, live, differences), step: audit.Step{
		Verb: audit.Patch, Object: o.Ref, Resource: o.resource.Plural, UID: live.GetUID(), ResourceVersion: live.GetResourceVersion(),
		Body: pair.Undo(differences), HandOverTo: cmp.Or(pair.HelmManager(), o.release.manager()), Confidential: pair.Confidential(),
	}}
	var edits, briefly []string
	for _, d := range differences {
		shown, path := pair.Show(d), d.Path.String()
		verb := map[audit.ChangeType]string{audit.Missing: "add", audit.Changed: "reset", audit.Added: "remove"}[d.Type]
		edits = append(edits, verb+" "+path)
		briefly = append(briefly, verb+" "+clipStart(path, pathChars))
		switch {
		case d.Type == audit.Missing:
		case shown.Exact == "":
			r.basis = append(r.basis, contentVersion(live, d.Path))
		default:
			r.basis = append(r.basis, shown.Exact)
			r.step.Earlier = append(r.step.Earlier, path+" was "+text.Clip(shown.Exact, 2000))
		}
	}
	r.basis = append(r.basis, edits...)
	r.step.Description = text.List(edits, 20) + ", as in revision " + strconv.Itoa(o.release.Revision)
	r.does = fmt.Sprintf("%s: %s.", o.Ref, text.List(briefly, pathsListed))
	if namespace, name := drift.ClaimedBy(live); o.outside() && (namespace != o.release.Namespace || name != o.release.Name) {
		r.danger = fmt.Sprintf("%s is outside the release's namespace and does not carry its name. Whoever can edit the release's record chose it.", o.Ref)
	}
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

func (o *object) outside() bool { return o.Namespace != o.release.Namespace }

// manager guesses Helm's name on an object that has no trace of it.
func (r *release) manager() string {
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
			Confidential: drift.Confidential(want.Object), Description: "create it as in revision " + revision,
		},
		does: fmt.Sprintf("%s is created again as in revision %s.", o.Ref, revision),
	}
	switch kind := o.GroupKind().String(); {
	case o.outside():
		o.repair.danger = fmt.Sprintf("%s is created outside the release's namespace. Whoever can edit the release's record chose what it holds.", o.Ref)
	case kind == "Job.batch" || kind == "Pod":
		o.repair.danger = fmt.Sprintf("%s runs again, even if it had finished.", o.Ref)
	case kind == "Service":
		o.repair.effects = []string{fmt.Sprintf("%s gets new addresses, unless the chart fixes them.", o.Ref)}
	case kind == "Deployment.apps" || kind == "StatefulSet.apps" || kind == "DaemonSet.apps":
		o.repair.effects = []string{fmt.Sprintf("%s starts its pods.", o.Ref)}
	case kind == "Secret":
		o.repair.effects = []string{fmt.Sprintf("%s gets the values of revision %s, without any later rotation.", o.Ref, revision)}
	}
}

// effects say what restarts, or what does not although one might expect it to.
func (o *object) effects(pair *drift.Pair, live *unstructured.Unstructured, differences []drift.Difference) []string {
	under := func(fields ...string) int {
		return slices.IndexFunc(differences, func(d drift.Difference) bool { return d.Path.Under(fields...) })
	}
	strategy, _, _ := unstructured.NestedString(live.Object, "spec", "updateStrategy", "type")
	var effects []string
	say := func(format string, args ...any) {
		effects = append(effects, o.String()+" "+fmt.Sprintf(format, args...))
	}
	switch kind := o.GroupKind().String(); {
	case under("spec", "template") >= 0 && (strategy == "OnDelete" || kind == "ReplicaSet.apps"):
		say("changes its pods only as they are deleted.")
	case under("spec", "template") >= 0 && o.GroupKind().Group == "apps":
		say("restarts its pods.")
	case kind == "CronJob.batch" && under("spec", "suspend") >= 0:
		say("is suspended or resumed; resuming may start a missed run at once.")
	case kind == "Service" && under("spec", "type") >= 0:
		say("changes its type, which can release its load balancer and node ports.")
	case (kind == "ConfigMap" || kind == "Secret") && under("data") >= 0:
		say("changes under running pods; those that read it only at start keep the old content until they restart.")
	case !slices.Contains([]string{"", "apps", "batch"}, o.GroupKind().Group) && under("spec") >= 0:
		say("changes, and whatever controls it acts on that.")
	}
	if i := under("spec", "replicas"); i >= 0 {
		shown := pair.Show(differences[i])
		say("scales from %s to %s.", cmp.Or(shown.Live, "its default"), cmp.Or(shown.Want, "its default"))
	}
	return effects
}

// consequenceBudget keeps an action's consequences readable in one message.
const consequenceBudget = 1200

// action gathers the objects' remedies of one kind. It returns false if there are none.
func (r *release) action(name string, pick func(*object) *remedy) (audit.Action, bool) {
	action := audit.Action{Name: name, Risk: audit.Medium, Basis: []string{string(r.UID), r.ResourceVersion}}
	var dangers, effects, writes []string
	if name == revertAction {
		dangers = []string{"Overwrites what was changed outside Helm. If that was a hotfix, it is lost."}
	}
	for _, o := range r.objects {
		remedy := pick(o)
		if remedy == nil {
			continue
		}
		action.Steps, action.Basis = append(action.Steps, remedy.step), append(action.Basis, remedy.basis...)
		effects, writes = append(effects, remedy.effects...), append(writes, remedy.does)
		if remedy.danger != "" {
			dangers = append(dangers, remedy.danger)
		}
	}
	if len(dangers) > 0 {
		action.Risk = audit.High
	}
	if len(effects) == 0 && len(dangers) == 0 {
		effects = []string{"No pod restarts."}
	}
	action.Consequences = append(within(consequenceBudget, slices.Concat(dangers, effects, writes)), "Helm gets no new revision.")
	return action, len(action.Steps) > 0
}

// within keeps the leading sentences that fit, and counts the rest.
func within(budget int, sentences []string) []string {
	for i, sentence := range sentences {
		if budget -= len(sentence); budget < 0 && i > 0 {
			return append(sentences[:i:i], fmt.Sprintf("And %d more of the like; the finding's changes list them all.", len(sentences)-i))
		}
	}
	return sentences
}
