package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/incident"
)

// A step changes the cluster as its administrator. It is safe to repeat.
type step func(context.Context) error

// A trouble gets something stuck, and cures it whether or not unjam has done so by then.
type trouble struct{ cause, cure []step }

// troubles returns a loop for each kind of trouble. Locks and deletions choose among several
// names, so that some findings come back and others stay away until they are cleared.
func (s *soak) troubles(ctx context.Context) ([]loop, error) {
	var loops []loop
	for _, next := range []struct {
		name    string
		trouble func(namespace string, d dice) trouble
	}{{"infra", s.lock}, {"network", s.lock}, {"shop", s.deletion}, {"orders", s.statefulSet}, {"web", s.deployment}} {
		if err := s.Namespace(ctx, next.name); err != nil {
			return nil, err
		}
		loops = append(loops, s.repeat(func(d dice) trouble { return next.trouble(next.name, d) }))
	}
	for _, namespace := range []string{"edge", "ingress"} {
		if err := incident.UntouchedRelease(ctx, s.ControlPlane, namespace); err != nil {
			return nil, err
		}
		manifest, err := s.ControlPlane.Run(ctx, testenv.Helm3, "get", "manifest", "gateway", "-n", namespace)
		if err != nil {
			return nil, err
		}
		loops = append(loops, s.repeat(func(d dice) trouble { return s.drift(namespace, manifest, d) }))
	}
	return loops, nil
}

func (s *soak) repeat(next func(dice) trouble) loop {
	return func(ctx context.Context, d dice) error {
		t := next(d)
		steps := append(slices.Clone(t.cause), pause(d.around(time.Minute)))
		steps = append(append(steps, t.cure...), pause(d.upTo(20*time.Second)))
		s.add(troublesCaused)
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func pause(length time.Duration) step {
	return func(ctx context.Context) error { return sleep(ctx, length) }
}

// patiently outlasts a restart of the API server. An object that unjam has removed needs no change.
func patiently(change step) step {
	return func(ctx context.Context) error {
		return testenv.Until(ctx, func(ctx context.Context) error {
			if err := change(ctx); err != nil && !apierrors.IsNotFound(err) {
				return errors.Join(err, sleep(ctx, time.Second))
			}
			return nil
		})
	}
}

func (s *soak) apply(namespace, manifest string) step {
	return patiently(func(ctx context.Context) error { return s.Apply(ctx, namespace, manifest) })
}

func (s *soak) merge(object audit.Ref, patch string) step {
	return patiently(func(ctx context.Context) error { return s.Merge(ctx, object, patch) })
}

func (s *soak) delete(object audit.Ref) step {
	return patiently(func(ctx context.Context) error { return s.Delete(ctx, object) })
}

func (s *soak) lock(namespace string, d dice) trouble {
	suffix := fmt.Sprint("state", d.IntN(6))
	lease := audit.Ref{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Namespace: namespace, Name: "lock-tfstate-default-" + suffix}
	return trouble{
		cause: []step{s.apply(namespace, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata:
  name: tfstate-default-%[1]s
  labels: {tfstate: "true", tfstateWorkspace: default, tfstateSecretSuffix: %[1]s}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: lock-tfstate-default-%[1]s
  labels: {tfstate: "true", tfstateWorkspace: default, tfstateSecretSuffix: %[1]s}`, suffix)),
			patiently(func(ctx context.Context) error { return incident.Relock(ctx, s.ControlPlane, lease) })},
		cure: []step{s.delete(lease)},
	}
}

func (s *soak) deletion(namespace string, d dice) trouble {
	held := audit.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: fmt.Sprint("held", d.IntN(6))}
	return trouble{
		cause: []step{
			s.apply(namespace, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "+held.Name+", finalizers: [example.com/cleanup]}"),
			s.delete(held),
		},
		cure: []step{s.merge(held, `{"metadata": {"finalizers": null}}`)},
	}
}

// workload takes a kind, more of its spec and an image. KWOK never starts an image named broken.
const workload = `
apiVersion: apps/v1
kind: %s
metadata: {name: app}
spec:
  %s
  replicas: 2
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {containers: [{name: app, image: %q}]}`

func (s *soak) statefulSet(namespace string, _ dice) trouble {
	image := func(image string) step {
		return s.apply(namespace, fmt.Sprintf(workload, "StatefulSet", "serviceName: app", image))
	}
	rollOut := pause(5 * time.Second)
	return trouble{
		cause: []step{image("app:1"), rollOut, image("broken:2"), rollOut, image("app:1")},
		cure:  []step{s.delete(audit.Ref{APIVersion: "v1", Kind: "Pod", Namespace: namespace, Name: "app-1"})},
	}
}

func (s *soak) deployment(namespace string, _ dice) trouble {
	image := func(image string) step {
		return s.apply(namespace, fmt.Sprintf(workload, "Deployment", "progressDeadlineSeconds: 10", image))
	}
	return trouble{cause: []step{image("app:1"), pause(5 * time.Second), image("broken:2")}, cure: []step{image("app:1")}}
}

// drift needs a fix of two patches, which can be undone, or one that creates an object.
func (s *soak) drift(namespace, manifest string, d dice) trouble {
	service := audit.Ref{APIVersion: "v1", Kind: "Service", Namespace: namespace, Name: "gateway"}
	deployment := audit.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: "gateway"}
	edit := func(object audit.Ref, args ...string) step {
		return patiently(func(ctx context.Context) error {
			_, err := s.ControlPlane.Run(ctx, testenv.Kubectl, append(args, object.Kind+"/"+object.Name, "-n", namespace)...)
			return err
		})
	}
	t := trouble{cause: []step{s.delete(service)}, cure: []step{s.apply(namespace, manifest)}}
	if !d.oneIn(3) {
		t.cause = []step{
			edit(service, "patch", "-p", `{"spec": {"selector": {"app": "other"}}}`),
			edit(deployment, "patch", "-p", `{"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "hotfix"}]}}}}`),
		}
	}
	return t
}
