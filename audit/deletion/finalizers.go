package deletion

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/internal/finalizer"
	"github.com/unjam/unjam/internal/text"
)

func finalizerList(names []string) string {
	if len(names) == 1 {
		return "finalizer " + names[0]
	}
	return "finalizers " + text.List(names, 3)
}

// explainFinalizers says whose each finalizer is, and what to do about its controller.
func (j *run) explainFinalizers(finding *audit.Finding, o finalizer.Object) {
	for _, name := range o.Meta.Finalizers[:min(len(o.Meta.Finalizers), listLimit)] {
		sentence := fmt.Sprintf("Nothing says whose finalizer %s is.", name)
		if whose := finalizer.Whose(o.Meta, name); whose != "" {
			sentence = fmt.Sprintf("Finalizer %s belongs to %s.", name, whose)
		}
		controller := j.controllers[heldBy{o.Ref(), name}]
		if controller.Evidence != "" {
			sentence += " " + controller.Evidence
		}
		finding.Evidence = append(finding.Evidence, sentence)
		if advice := adviseOn(o, name, controller.State); !slices.Contains(finding.Advice, advice) {
			finding.Advice = append(finding.Advice, advice)
		}
	}
}

func adviseOn(o finalizer.Object, name string, controller finalizer.State) string {
	profile := finalizer.Lookup(name)
	switch {
	case profile.Never != "":
		return fmt.Sprintf("Do not remove finalizer %s. %s", name, profile.Never)
	case controller == finalizer.Down || controller == finalizer.NotFound:
		return "The clean cure is to get the controller running again, if you want its clean-up. " +
			cmp.Or(profile.Resumes, "It then goes on with the deletion, and destroys whatever this object stands for.")
	}
	return "Find out why the controller does not finish, from its log and from the object's status and events: " + kubectl("describe", o.Handle)
}
