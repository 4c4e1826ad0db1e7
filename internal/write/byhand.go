package write

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/text"
)

// ByHand returns a shell line for each of the action's steps, for when unjam
// cannot make them. A patch keeps its guards, so a line pasted too late fails.
// A body that may hold a secret is never printed: that line opens an editor.
func ByHand(action audit.Action) []string {
	var lines []string
	for _, step := range action.Steps {
		lines = append(lines, byHand(step))
	}
	return lines
}

func byHand(step audit.Step) string {
	kubectl := func(verb string, args ...string) string {
		words := []string{"kubectl", verb}
		if step.Object.Namespace != "" {
			words = append(words, "--namespace", step.Object.Namespace)
		}
		return text.Command(append(words, args...)...)
	}
	kind := schema.GroupResource{Group: step.Object.GroupKind().Group, Resource: step.Resource}
	object := kind.String() + "/" + step.Object.Name
	patch, err := guarded(step)
	switch {
	case step.Verb == audit.Delete:
		return kubectl("delete", object)
	case step.Verb == audit.Create:
		return fmt.Sprintf("%s  # FILE holds %s: %s", kubectl("create", "--filename", "FILE"), text.Line(step.Object.String()), text.Line(step.Description))
	case step.Confidential || err != nil:
		return fmt.Sprintf("%s  # %s", kubectl("edit", object), text.Line(step.Description))
	}
	return kubectl("patch", object, "--type=json", "--patch", string(patch))
}

// WithCommands adds the lines from ByHand to the error that makes them necessary.
func WithCommands(err error, commands []string) error {
	if len(commands) == 0 {
		return err
	}
	return fmt.Errorf("%w\nto do it by hand, without a record:\n  %s", err, strings.Join(commands, "\n  "))
}
