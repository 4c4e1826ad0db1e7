// Package packexample reads the examples of the cloud operators' packs, in audit/condition/testdata/packs.
package packexample

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/unjam/unjam/internal/testenv/testkit"
)

// Began is when every example's trouble began.
const Began = "2026-01-05T09:00:00Z"

// File holds the examples of the rule that it is named after.
type File struct {
	Object     json.RawMessage
	ExternalID string
	Examples   []Example
}

// Example is one state of a file's object.
type Example struct {
	// Is says healthy, in progress, stuck, paused or not ours.
	Is string
	// Conditions read "Type Status[/Severity] [Reason [message]]".
	Conditions []string
	Deleted    bool
	// Patch is merged into the file's object, and Beside are other objects.
	Patch  json.RawMessage
	Beside []json.RawMessage
	// Reason and Actions are those of the finding, which work in progress gets in the end.
	Reason  string
	Actions []string
	Says    string
}

// Read fails the test on a field that it does not know.
func Read(t testing.TB, path string) (file File) {
	testkit.Check(t, yaml.UnmarshalStrict(testkit.Must(os.ReadFile(path))(t), &file))
	return file
}

// Objects returns the example's objects. The last is the file's own, named "it" in namespace shop.
func (f File) Objects(t testing.TB, e Example) []json.RawMessage {
	var conditions []map[string]string
	for _, condition := range e.Conditions {
		words := append(strings.SplitN(condition, " ", 4), "", "")
		status, severity, _ := strings.Cut(words[1], "/")
		conditions = append(conditions, map[string]string{
			"type": words[0], "status": status, "severity": severity, "reason": words[2], "message": words[3],
			"lastTransitionTime": Began,
		})
	}
	patches := []string{
		`{"metadata": {"name": "it", "namespace": "shop", "uid": "u", "creationTimestamp": "2025-01-01T00:00:00Z"}}`,
		fmt.Sprintf(`{"status": {"conditions": %s}}`, testkit.Must(json.Marshal(conditions))(t)),
	}
	if e.Deleted {
		patches = append(patches, fmt.Sprintf(`{"metadata": {"deletionTimestamp": %q}}`, Began))
	}
	if e.Patch != nil {
		patches = append(patches, string(e.Patch))
	}
	object := f.Object
	for _, patch := range patches {
		object = testkit.Must(jsonpatch.MergePatch(object, []byte(patch)))(t)
	}
	return append(slices.Clip(e.Beside), object)
}

// Operators returns running controllers for the packs whose finalizers unjam knows.
func Operators() (deployments []json.RawMessage) {
	for _, name := range []string{
		"provider-aws", "ack-rds", "service-catalog", "cnrm-controller-manager", "azureserviceoperator",
		"sap-btp-operator", "servicebinding-controller", "karpenter", "argocd-application-controller",
	} {
		deployments = append(deployments, fmt.Appendf(nil, `{"apiVersion": "apps/v1", "kind": "Deployment",
			"metadata": {"namespace": "kube-system", "name": %q}, "status": {"readyReplicas": 1}}`, name))
	}
	return deployments
}
