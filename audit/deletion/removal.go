package deletion

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/finalizer"
	"github.com/unjam/unjam/internal/text"
)

// releasable says that finalizers alone hold the object. While Kubernetes itself,
// or a finalizer that protects data, holds it too, that is the thing to see to.
func (o object) releasable() bool {
	protected := slices.ContainsFunc(o.meta.Finalizers, func(name string) bool { return finalizer.Lookup(name).Never != "" })
	return len(o.meta.Finalizers) > 0 && !protected && !stopping(&o.meta.ObjectMeta)
}

// offerRemoval offers to take off the first finalizer that no rule names.
func (j *judgement) offerRemoval(finding *audit.Finding, o object) {
	if !o.releasable() || o.kind() == namespaceKind && !j.emptied(o) {
		return
	}
	known := j.stakes[o.ref()]
	first := slices.IndexFunc(o.meta.Finalizers, func(name string) bool { return !slices.Contains(known.Finalizers, name) })
	switch {
	case first < 0:
		args := []string{"unjam", "audit", "--check", "conditions"}
		if o.resource.Namespaced {
			args = append(args, "--namespace", o.name.Namespace)
		}
		finding.Advice = append(finding.Advice, "A rule knows this operator and what removing its finalizer destroys or orphans, "+
			"so only the conditions check offers that: "+text.Command(args...))
	case known.unknown:
		finding.Advice = append(finding.Advice, "unjam does not offer remove-finalizer, because it could not work out all that would follow.")
	default:
		finding.Actions = []audit.Action{j.removal(o, o.meta.Finalizers[first])}
	}
}

// removal states what follows when the object goes even if other finalizers
// remain, since their controllers need no approval to let it go.
func (j *judgement) removal(o object, name string) audit.Action {
	step, _ := finalizer.Remove(*o.resource, o.meta, name)
	destroyed, kept := j.volumeFates(j.claimsFreedBy(o))
	skipped := cmp.Or(finalizer.Lookup(name).Skipped,
		"unjam does not know what this finalizer cleans up. Whatever it is, inside or outside the cluster, is left behind.")
	grave, other := j.aftermath(o)
	outcome := fmt.Sprintf("Finalizer %s is removed and %s is gone for good.", name, o)
	if others := slices.DeleteFunc(slices.Clone(o.meta.Finalizers), func(other string) bool { return other == name }); len(others) > 0 {
		grave = append(grave, fmt.Sprintf("The clean-up of %s may then start, and destroy whatever the object stands for.", finalizerList(others)))
		outcome = fmt.Sprintf("Finalizer %s is removed. %s stays, held by %s, and may then go with no further approval.", name, o, finalizerList(others))
	}
	doomed, shared := j.dependents(o)
	return audit.Action{
		Name: "remove-finalizer", Risk: audit.High, ExternalID: j.externalID(o), Steps: []audit.Step{step},
		Consequences: slices.Concat(destroyed, grave, []string{skipped}, other, kept, []string{outcome}),
		Basis:        []string{fmt.Sprint(doomed), fmt.Sprint(shared)},
	}
}

// aftermath words what the object's going does to others. The grave part can cost data.
func (j *judgement) aftermath(o object) (grave, other []string) {
	if going := j.stakes[o.ref()].Going; len(going) > 0 {
		grave = append(grave, fmt.Sprintf("The deletion of %s may be waiting for this one. It then goes on, and can destroy data.", text.List(going, 3)))
	}
	switch o.kind() {
	case namespaceKind:
		// Its dependents lie outside it, where its own audit does not look.
		return grave, []string{"Any cluster-scoped object that it owns is deleted next."}
	case nodeKind:
		grave = append(grave, "Once the Node goes, every pod on it is deleted without a drain, and may still be running beside its replacement.")
	}
	doomed, shared := j.dependents(o)
	if len(doomed) > 0 {
		sentence := fmt.Sprintf("What it owns is deleted next: %s. Whatever that owns follows.", listOf(doomed))
		if holdsData(doomed[0]) {
			grave = append(grave, sentence+" The data in it goes too, except on a volume that is set to Retain.")
		} else {
			other = append(other, sentence)
		}
	}
	if len(shared) > 0 {
		other = append(other, fmt.Sprintf("What it owns jointly is deleted, with any data, once no other owner is left: %s.", listOf(shared)))
	}
	if j.mayOwnMore(o) {
		other = append(other, "Some kinds could not be read. Whatever it owns among them is deleted next.")
	} else if len(doomed)+len(shared) == 0 {
		other = append(other, "unjam found nothing that it owns and that would be deleted next.")
	}
	return grave, other
}

func listOf(objects []handle) string { return text.Clip(text.List(objects, 3), messageLimit/2) }

var dataKinds = sets.New(claimKind, volumeKind, namespaceKind, crdKind)

func holdsData(h handle) bool { return dataKinds.Has(h.kind()) }

// doomed says that the garbage collector deletes it once its owner is gone.
func (d dependent) doomed() bool { return !d.deleting && !d.shared }

// dependents returns the direct ones that are not being deleted yet. Those that
// hold data come first, so that a shortened list names them.
func (j *judgement) dependents(o object) (doomed, shared []handle) {
	if o.kind() == namespaceKind {
		return nil, nil
	}
	for _, withData := range []bool{true, false} {
		for _, d := range j.owned[o.meta.UID] {
			switch {
			case d.deleting || holdsData(d.handle) != withData:
			case d.shared:
				shared = append(shared, d.handle)
			default:
				doomed = append(doomed, d.handle)
			}
		}
	}
	return doomed, shared
}
