// Package finalizer knows whose a finalizer is, whether its controller seems to
// be running, and how to remove it where that is allowed.
package finalizer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/kube/jsonpatch"
	"github.com/unjam/unjam/internal/text"
)

// Profile is what is known of a finalizer. It is empty for an unfamiliar one.
type Profile struct {
	// Owner is the controller that should remove it, such as "Argo CD".
	Owner string
	// Never is a sentence that says why unjam does not remove it, if so.
	Never string
	// Skipped is a sentence that says what removing it leaves undone.
	Skipped string
	// Resumes warns of what its controller destroys when it works again.
	Resumes string
	// Hint says where the cause usually lies when its controller runs.
	Hint string
	// Patience is how long its controller may take when all is well, if that is long.
	Patience time.Duration

	// builtIn controllers run in the control plane, where a managed cluster hides them.
	builtIn bool
	// workloads are words by which the controller's workload is recognised. The first names it.
	workloads []string
	// pattern, if set, recognises the workload in their place.
	pattern *regexp.Regexp
	// cloud is set if the object stands for a resource in a cloud.
	cloud *cloud
}

// Known reports whether unjam knows what the controller's workload is called.
func (p Profile) Known() bool { return len(p.workloads) > 0 }

// OnReturn warns of what the controller does when it works again.
func (p Profile) OnReturn() string {
	return cmp.Or(p.Resumes,
		"When the controller works again, it finishes the deletion and destroys any resource behind this object.")
}

// Lookup returns what is known of the finalizer on any kind. For is more exact.
func Lookup(name string) Profile {
	if profile, ok := known[name]; ok {
		return profile
	}
	for _, family := range families {
		if family.names.MatchString(name) {
			return family.Profile
		}
	}
	return Profile{}
}

// Whose names the finalizer's controller as well as the object allows: by its
// profile, else by the field manager that added it. It is empty if neither says.
func Whose(object metav1.Object, name string) string {
	if manager := addedBy(object, name); manager != "" {
		return cmp.Or(Lookup(name).Owner, "the program that writes as "+strconv.Quote(manager))
	}
	return Lookup(name).Owner
}

// addedBy returns the field manager that owns the finalizer's entry, if any.
func addedBy(object metav1.Object, name string) string {
	key := strconv.Quote("v:" + strconv.Quote(name))
	for _, entry := range object.GetManagedFields() {
		if strings.Contains(entry.FieldsV1.GetRawString(), key) {
			return entry.Manager
		}
	}
	return ""
}

// maxLogged is how many of an object's finalizers the log keeps.
const maxLogged = 20

// Remove returns the step that takes one finalizer off the object and leaves the
// others. It reports false if the object lacks it or unjam never removes it.
func Remove(resource cluster.Resource, object metav1.Object, name string) (audit.Step, bool) {
	var ops []jsonpatch.Op
	// A list can repeat a name. Going backwards keeps the earlier indexes valid.
	for i, present := range slices.Backward(object.GetFinalizers()) {
		if present == name {
			path := []string{"metadata", "finalizers", strconv.Itoa(i)}
			ops = append(ops, jsonpatch.Test(name, path...), jsonpatch.Remove(path...))
		}
	}
	if len(ops) == 0 || Lookup(name).Never != "" {
		return audit.Step{}, false
	}
	ref := audit.Ref{
		APIVersion: resource.GroupVersion().String(), Kind: resource.Kind,
		Namespace: object.GetNamespace(), Name: object.GetName(),
	}
	listed := object.GetFinalizers()
	if len(listed) > maxLogged {
		listed = append(slices.Clip(listed[:maxLogged]), "and "+text.Count(len(listed)-maxLogged, "other"))
	}
	return audit.Step{
		Verb: audit.Patch, Object: ref, Resource: resource.Plural,
		UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
		Body:         jsonpatch.Encode(ops...),
		Confidential: resource.Group == "" && slices.Contains([]string{"Secret", "ConfigMap", "Pod"}, resource.Kind),
		Description:  fmt.Sprintf("remove finalizer %s from %s", name, ref),
		Earlier:      []string{"metadata.finalizers: " + strings.Join(listed, ", ")},
	}, true
}

// Table gives the rule engine what this package knows of finalizers.
type Table struct{}

// Never says why the finalizer is never removed. It is empty if it may be.
func (Table) Never(name string) string { return Lookup(name).Never }

// Remove is the package's Remove.
func (Table) Remove(resource cluster.Resource, object metav1.Object, name string) (audit.Step, bool) {
	return Remove(resource, object, name)
}
