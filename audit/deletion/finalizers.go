package deletion

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/finalizer"
	"github.com/unjam/unjam/internal/text"
)

func finalizerList(names []string) string {
	if len(names) == 1 {
		return "finalizer " + names[0]
	}
	return "finalizers " + text.List(names, 3)
}

// explainFinalizers says whose each finalizer is, and what to do about its controller.
func (j *judgement) explainFinalizers(finding *audit.Finding, o object) {
	for _, name := range o.meta.Finalizers[:min(len(o.meta.Finalizers), listLimit)] {
		sentence := fmt.Sprintf("Nothing says whose finalizer %s is.", name)
		if whose := finalizer.Whose(o.meta, name); whose != "" {
			sentence = fmt.Sprintf("Finalizer %s belongs to %s.", name, whose)
		}
		controller := j.controllers[heldBy{o.ref(), name}]
		if controller.Evidence != "" {
			sentence += " " + controller.Evidence
		}
		finding.Evidence = append(finding.Evidence, sentence)
		if advice := adviseOn(o, name, controller.State); !slices.Contains(finding.Advice, advice) {
			finding.Advice = append(finding.Advice, advice)
		}
	}
}

func adviseOn(o object, name string, controller finalizer.State) string {
	profile := finalizer.Lookup(name)
	switch {
	case profile.Never != "":
		return fmt.Sprintf("Do not remove finalizer %s. %s", name, profile.Never)
	case controller == finalizer.Down || controller == finalizer.NotFound:
		return "The clean cure is to get the controller running again, if you want its clean-up. " +
			cmp.Or(profile.Resumes, "It then goes on with the deletion, and destroys whatever this object stands for.")
	}
	return "Find out why the controller does not finish, from its log and from the object's status and events: " + kubectl("describe", o.handle)
}

// removeFinalizer offers to take off the first finalizer. It offers nothing while
// Kubernetes itself, or a finalizer that protects data, holds the object too:
// then that is the thing to see to.
func (j *judgement) removeFinalizer(o object) []audit.Action {
	protected := slices.ContainsFunc(o.meta.Finalizers, func(name string) bool { return finalizer.Lookup(name).Never != "" })
	if len(o.meta.Finalizers) == 0 || protected || stopping(&o.meta.ObjectMeta) || o.kind() == namespaceKind && !j.emptied(o) {
		return nil
	}
	name := o.meta.Finalizers[0]
	step, _ := finalizer.Remove(*o.resource, o.meta, name)
	consequences := []string{cmp.Or(finalizer.Lookup(name).Skipped,
		"unjam does not know what this finalizer cleans up. Whatever it is, inside or outside the cluster, is left behind.")}
	others := slices.DeleteFunc(slices.Clone(o.meta.Finalizers), func(other string) bool { return other == name })
	if len(others) > 0 {
		consequences = append(consequences,
			fmt.Sprintf("Finalizer %s is removed. %s stays, held by %s, whose clean-up may then start.", name, o, finalizerList(others)))
	} else {
		consequences = append(j.gravestFirst(o, consequences[0]), fmt.Sprintf("Finalizer %s is removed and %s is gone for good.", name, o))
	}
	return []audit.Action{{
		Name: "remove-finalizer", Risk: audit.High, Consequences: consequences, ExternalID: j.externalID(o),
		Basis: j.deletedWith(o), Steps: []audit.Step{step},
	}}
}

// gravestFirst words what follows when the object goes, around what is skipped.
func (j *judgement) gravestFirst(o object, skipped string) []string {
	destroyed, kept := j.volumeFates(j.claimsFreedBy(o))
	consequences := slices.Concat(destroyed, []string{skipped})
	switch next := j.deletedWith(o); {
	case o.kind() == namespaceKind:
		return append(consequences, "Any cluster-scoped object that it owns is deleted next.")
	case len(next) > 0:
		sentence := fmt.Sprintf("What it owns is deleted next: %s.", text.Clip(text.List(next, listLimit), messageLimit))
		if slices.ContainsFunc(j.owned[o.meta.UID], func(d dependent) bool { return d.kind() == claimKind && d.doomed() }) {
			sentence += " A claim's data goes with it, unless its volume is set to Retain."
		}
		consequences = append(consequences, sentence)
	case !j.mayOwnMore(o):
		consequences = append(consequences, "unjam found nothing that it owns and that would be deleted next.")
	}
	if j.mayOwnMore(o) {
		consequences = append(consequences, "Some kinds could not be read. Whatever it owns among them is deleted next.")
	}
	return append(consequences, kept...)
}

// doomed says that the garbage collector deletes it once its owner is gone.
func (d dependent) doomed() bool { return !d.deleting && !d.shared }

// deletedWith names the direct dependents that go when the object does. A
// namespace's are left out: they lie outside it, where its own audit does not look.
func (j *judgement) deletedWith(o object) (names []string) {
	for _, d := range j.owned[o.meta.UID] {
		if d.doomed() && o.kind() != namespaceKind {
			names = append(names, d.String())
		}
	}
	return names
}
