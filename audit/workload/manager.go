package workload

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unjam/unjam/internal/text"
)

// manager is a tool that keeps its own copy of an object's spec, and would write it again.
type manager struct {
	name string
	// advice says how to roll back with the tool.
	advice string
}

// gitOpsTools are known by a label or an annotation, or by the start of a field manager's name.
var gitOpsTools = []struct {
	name, fieldManager string
	keys               []string
}{
	{"Flux", "kustomize-controller", []string{"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"}},
	{"Argo CD", "argocd-", []string{"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance"}},
	{"Fleet", "fleetagent", []string{"objectset.rio.cattle.io/id"}},
	{"Config Sync", "configsync.gke.io", []string{"configmanagement.gke.io/managed"}},
	{"kapp", "kapp", []string{"kapp.k14s.io/app"}},
	{"Terraform", "Terraform", nil},
	{"Terraform", "terraform-provider-", nil},
	{"Pulumi", "pulumi-", nil},
}

func managerOf(object metav1.Object) (m manager, managed bool) {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		name := quote(owner.Kind + " " + owner.Name)
		return manager{name, fmt.Sprintf("To go back, undo the change in %s, which controls it.", name)}, true
	}
	marks := labels.Merge(object.GetLabels(), object.GetAnnotations())
	for _, tool := range gitOpsTools {
		wrote := func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, tool.fieldManager) }
		if slices.ContainsFunc(tool.keys, marks.Has) || slices.ContainsFunc(object.GetManagedFields(), wrote) {
			return appliedBy(tool.name), true
		}
	}
	release, namespace := marks["meta.helm.sh/release-name"], marks["meta.helm.sh/release-namespace"]
	// The annotations can name any release, and the advice must not be about another team's.
	if validation.IsDNS1123Subdomain(release) == nil && namespace == object.GetNamespace() {
		return manager{"Helm", "Helm manages it. If the last upgrade caused this, go back with: " +
			text.Command("helm", "rollback", release, "--namespace", namespace)}, true
	}
	if release != "" {
		return appliedBy("Helm"), true
	}
	if tool := marks["app.kubernetes.io/managed-by"]; tool != "" {
		return appliedBy(quote(tool)), true
	}
	return manager{}, false
}

func appliedBy(tool string) manager {
	return manager{tool, fmt.Sprintf("%s manages it. To go back, revert the change in the source that %[1]s applies.", tool)}
}
