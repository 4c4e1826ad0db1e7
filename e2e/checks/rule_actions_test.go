package checks

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func TestDeclaredActionsWriteAStatusAndDeleteARelatedObject(t *testing.T) {
	t.Parallel()
	l, ctx, namespace := testkit.ControlPlane(t), t.Context(), testkit.Namespace(t)
	define(t, "declared.example.com", "Task", "Namespaced", "")
	task := audit.Ref{APIVersion: "declared.example.com/v1", Kind: "Task", Namespace: namespace, Name: "import"}
	testkit.Check(t, l.Apply(ctx, namespace, `
apiVersion: declared.example.com/v1
kind: Task
metadata: {name: import}
status: {aborted: true, conditions: [{type: Ready, status: "False"}, {type: Running, status: "False"}]}`))
	for _, name := range []string{"import", "other"} {
		testkit.Check(t, l.Apply(ctx, namespace,
			fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {task: %[1]s}}", name)))
	}
	check, found := findingOn(t, task, ruleFile(t, `
version: 2
actions: [{name: resume, risk: medium}, {name: forget, risk: high}]
rules:
- name: tasks
  groups: [declared.example.com]
  related:
    progress: {kind: ConfigMap, selector: {task: "${object.metadata.name}"}}
  faults:
  - reason: Aborted
    when: object.status.aborted
    summary: It was aborted.
    actions:
    - {name: forget, target: progress, delete: true, consequences: [Its progress is lost.]}
    - name: resume
      subresource: status
      set: [{path: [status, aborted], value: false}]
      setCondition: {type: Running, status: "True", reason: Resumed}
      consequences: [It runs again.]`))
	if found.Actions[0].Name != "resume" {
		t.Errorf("the first action is %s, which is not the gentlest", found.Actions[0].Name)
	}

	testkit.Fix(t, check, found, "forget")
	for name, gone := range map[string]bool{"import": true, "other": false} {
		_, err := l.Get(ctx, audit.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: name})
		if apierrors.IsNotFound(err) != gone {
			t.Errorf("ConfigMap %s: got error %v, want gone to be %t", name, err, gone)
		}
	}
	testkit.Fix(t, check, found, "resume")
	requireField(t, task, false, "status", "aborted")
	conditions := testkit.Must(l.Run(ctx, testenv.Kubectl, "get", "tasks.declared.example.com/import", "-n", namespace,
		"-o", "jsonpath={.status.conditions[*].type} {.status.conditions[*].status}"))(t)
	if conditions != "Ready Running False True" {
		t.Errorf("the conditions' types and statuses are %q", conditions)
	}
}
