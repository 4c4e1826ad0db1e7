package helm

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/text"
)

// takenOver finds a release that Argo CD has applied over. Argo CD renders charts itself
// and keeps no record, so Helm's stays behind and falls out of date. It lists no changes,
// since each of Argo CD's deploys would bring new ones.
func takenOver(r *auditedRelease) audit.Finding {
	var held []string
	var differs bool
	existing, owners := len(r.declarations), sets.New[string]()
	for _, o := range r.objects {
		if o.otherOwner.Program == drift.ArgoCD {
			held = append(held, o.shortName())
			owners.Insert(o.otherOwner.String())
		}
		if differs = differs || len(o.changes) > 0; slices.ContainsFunc(o.changes, change.isWholeObject) {
			existing--
		}
	}
	if !differs || len(held) == 0 || 2*len(held) < existing {
		return audit.Finding{}
	}
	return audit.Finding{
		Reason: reasonTakenOver, Severity: audit.Warning, Since: r.Info.LastDeployed.Time,
		Summary: fmt.Sprintf("Argo CD manages the objects of Helm release %s now, and the Helm record is left over.", r.Name),
		Evidence: []string{
			fmt.Sprintf("%s applies %s.", text.List(sets.List(owners), 3), text.List(held, 3)),
			fmt.Sprintf("%s was deployed at %s, and the cluster no longer matches it.", r.describe(),
				text.Time(r.Info.LastDeployed.Time)),
		},
		Advice: []string{
			"Do not run helm upgrade, rollback or uninstall, and stop any pipeline that does. They would overwrite or " +
				"delete what Argo CD runs.",
			"To remove only Helm's records, and with them the release's history: " +
				text.Command("kubectl", "delete", r.Driver.Resource(), "-n", r.Namespace, "-l", "owner=helm,name="+r.Name),
		},
	}
}

// twoOwners finds the objects that differ and that another controller holds too.
func twoOwners(r *auditedRelease) audit.Finding {
	var changes []change
	var objects, evidence []string
	owners := sets.New[string]()
	for _, o := range r.objects {
		if o.otherOwner.Program != "" && len(o.changes) > 0 {
			changes, objects = append(changes, o.changes...), append(objects, o.shortName())
			evidence = append(evidence, fmt.Sprintf("%s manages %s, which the chart declares differently.", o.otherOwner,
				o.shortName()))
			owners.Insert(o.otherOwner.String())
		}
	}
	if len(changes) == 0 {
		return audit.Finding{}
	}
	others := text.List(sets.List(owners), 3)
	return audit.Finding{
		Reason: reasonTwoOwners, Severity: audit.Warning, Since: driftBegan(changes, r.Info.LastDeployed.Time),
		Summary: fmt.Sprintf("%s %s two owners: Helm release %s and %s.",
			text.List(objects, 3), agree(objects, "has", "have"), r.Name, others),
		Evidence: append(firstFew(evidence), "Each owner undoes what the other writes, so unjam offers no action there."),
		Advice: append([]string{
			"Choose one owner, and take the object out of the chart or out of " + others + ".",
			"An owner deletes an object that it stops declaring. Prevent that first, with the annotation " +
				keepAnnotations(others) + ".",
		}, r.showAdvice(changes)...),
		Changes: publicChanges(changes),
	}
}

func keepAnnotations(others string) string {
	ways := []string{drift.KeepPolicy + "=keep for Helm"}
	if strings.Contains(others, drift.Flux) {
		ways = append(ways, "kustomize.toolkit.fluxcd.io/prune=disabled for Flux")
	}
	if strings.Contains(others, drift.ArgoCD) {
		ways = append(ways, "argocd.argoproj.io/sync-options=Prune=false for Argo CD")
	}
	return strings.Join(ways, ", or ")
}
