package largecluster

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/helm/release"
	"github.com/unjam/unjam/internal/kube"
)

//go:embed manifest.yaml
var manifest string

var documents = sync.OnceValues(func() ([]release.Document, error) { return release.Documents(manifest) })

// statuses are what controllers would write, so that objects have a second field manager.
var statuses = map[string]string{
	"Deployment": `{"metadata": {"annotations": {"deployment.kubernetes.io/revision": "1"}},
		"status": {"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2, "conditions": [
		{"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable", "message": "Deployment has minimum availability.",
		 "lastUpdateTime": "2026-01-05T10:00:00Z", "lastTransitionTime": "2026-01-05T10:00:00Z"},
		{"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable", "message": "The ReplicaSet has successfully progressed.",
		 "lastUpdateTime": "2026-01-05T10:00:00Z", "lastTransitionTime": "2026-01-05T10:00:00Z"}]}}`,
	"PodDisruptionBudget": `{"status": {"observedGeneration": 1, "currentHealthy": 2, "desiredHealthy": 1, "disruptionsAllowed": 1, "expectedPods": 2}}`,
}

// Release names one of the releases.
func (f *Fleet) Release(i int) audit.Ref {
	return release.ID{Namespace: f.namespace(i), Name: fmt.Sprintf("app-%04d", i)}.Ref()
}

// install writes what Helm 3 would have, without the time that Helm takes.
func (f *Fleet) install(ctx context.Context, i int) error {
	release := f.Release(i)
	render := strings.NewReplacer("RELEASE", release.Name, "NAMESPACE", release.Namespace).Replace
	templates, err := documents()
	if err != nil {
		return err
	}
	for _, document := range templates {
		document.JSON = []byte(render(string(document.JSON)))
		if err := f.deploy(ctx, release, document); err != nil {
			return fmt.Errorf("create the %s of %s: %w", document.Kind.Kind, release, err)
		}
	}
	for revision := 1; revision <= f.Revisions; revision++ {
		if err := f.record(ctx, release, revision, render(manifest)); err != nil {
			return fmt.Errorf("record revision %d of %s: %w", revision, release, err)
		}
	}
	return nil
}

func (f *Fleet) deploy(ctx context.Context, release audit.Ref, document release.Document) error {
	object := document.Object()
	drift.Release{Name: release.Name, Namespace: release.Namespace}.Stamp(object)
	body, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	resource, _ := meta.UnsafeGuessKindToResource(document.Kind)
	status := statuses[document.Kind.Kind]
	if err := f.create(ctx, resource, release.Namespace, "helm", body); err != nil || status == "" {
		return err
	}
	return kube.At(f.client.Patch(types.MergePatchType), resource, release.Namespace).Name(object.GetName()).SubResource("status").
		Param("fieldManager", "kube-controller-manager").Body([]byte(status)).Do(ctx).Error()
}
