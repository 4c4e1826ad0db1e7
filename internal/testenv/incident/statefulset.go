package incident

import (
	"context"
	"fmt"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
)

// StatefulSet rolls out an image that cannot be pulled, and then the good one again.
// The broken pod stays. It needs the controllers and the node of StartCluster.
func StatefulSet(ctx context.Context, l *testenv.ControlPlane, namespace string) (*Incident, error) {
	if err := l.Namespace(ctx, namespace); err != nil {
		return nil, err
	}
	await := func(ctx context.Context, object, jsonPath, want string) error {
		return testenv.Until(ctx, func(ctx context.Context) error {
			got, err := l.Run(ctx, testenv.Kubectl, "get", object, "-n", namespace, "-o", "jsonpath="+jsonPath)
			if err == nil && got != want {
				return fmt.Errorf("%s of %s is %q, and should be %q", jsonPath, object, got, want)
			}
			return err
		})
	}
	const progress = "{.status.observedGeneration} {.status.readyReplicas}"
	for _, step := range []struct{ image, object, jsonPath, want string }{
		{"postgres:17", "statefulset/db", progress, "1 3"},
		{"broken-postgres:18", "pod/db-2", "{.status.containerStatuses[0].state.waiting.reason}", "ImagePullBackOff"},
		{"postgres:17", "statefulset/db", progress, "3 2"},
	} {
		if err := l.Apply(ctx, namespace, fmt.Sprintf(database, step.image)); err != nil {
			return nil, err
		}
		if err := await(ctx, step.object, step.jsonPath, step.want); err != nil {
			return nil, fmt.Errorf("stage the wedged StatefulSet: %w", err)
		}
	}
	return &Incident{
		Story:  "A StatefulSet got an image that cannot be pulled. That was changed back, but the broken pod stays.",
		Object: audit.Ref{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: namespace, Name: "db"},
		Action: "replace-pod",
		Prove: func(ctx context.Context) (string, error) {
			if err := await(ctx, "statefulset/db", "{.status.readyReplicas} {.status.updatedReplicas}", "3 3"); err != nil {
				return "", err
			}
			return "All 3 pods are ready on image postgres:17.", nil
		},
	}, nil
}

const database = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: postgres, image: %q}]}`
