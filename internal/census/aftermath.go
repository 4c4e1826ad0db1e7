package census

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/text"
)

// Aftermath is what the garbage collector does once an object is gone.
type Aftermath struct {
	// Grave and Other are consequences. The grave ones can cost data.
	Grave, Other []string
	// Basis names every dependent, where the sentences name a few.
	Basis []string
}

// After words the aftermath of a deleting object.
func (c *Census) After(owner audit.Ref, uid types.UID) Aftermath {
	if owner.GroupKind() == namespaceKind {
		// Its dependents lie outside it, where its own audit does not look.
		return Aftermath{Other: []string{"Any cluster-scoped object that it owns is deleted next."}}
	}
	dependents, counted := c.Owned[uid]
	doomed, shared := byFate(dependents)
	after := Aftermath{Basis: []string{fmt.Sprint(doomed), fmt.Sprint(shared)}}
	if len(doomed) > 0 {
		sentence := fmt.Sprintf("What it owns is deleted next: %s. Whatever that owns follows.", listOf(doomed))
		if holdsData(doomed[0]) {
			after.Grave = append(after.Grave, sentence+" The data in it goes too, except on a volume that is set to Retain.")
		} else {
			after.Other = append(after.Other, sentence)
		}
	}
	if len(shared) > 0 {
		after.Other = append(after.Other, fmt.Sprintf("What it owns jointly is deleted, with any data, once no other owner is left: %s.", listOf(shared)))
	}
	switch {
	case c.unseen.HasAny("", owner.Namespace) || c.incomplete && owner.Namespace == "":
		after.Other = append(after.Other, "Some kinds could not be read. Whatever it owns among them is deleted next.")
	case !counted:
		after.Other = append(after.Other, "Whatever it owns is deleted next, with any data in it.")
	case len(doomed)+len(shared) == 0:
		after.Other = append(after.Other, "unjam found nothing that it owns and that would be deleted next.")
	}
	return after
}

const maxListLength = 200

func listOf(objects []Handle) string { return text.Clip(text.List(objects, 3), maxListLength) }

var dataKinds = sets.New(
	namespaceKind,
	schema.GroupKind{Kind: "PersistentVolumeClaim"},
	schema.GroupKind{Kind: "PersistentVolume"},
	schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
)

func holdsData(h Handle) bool { return dataKinds.Has(h.Kind()) }

// byFate returns the dependents that are not being deleted yet. Those that hold
// data come first, so that a shortened list names them.
func byFate(dependents []Dependent) (doomed, shared []Handle) {
	for _, withData := range []bool{true, false} {
		for _, d := range dependents {
			switch {
			case d.Deleting || holdsData(d.Handle) != withData:
			case d.shared:
				shared = append(shared, d.Handle)
			default:
				doomed = append(doomed, d.Handle)
			}
		}
	}
	return doomed, shared
}
