package largecluster

import (
	"context"
	"embed"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helm/release"
	"github.com/unjam/unjam/internal/kube"
)

const podsPerRelease = 10

//go:embed objects
var objects embed.FS

// templates holds each file's objects. A word in capitals stands for a value.
var templates = sync.OnceValue(func() map[string][]release.Document {
	all := map[string][]release.Document{}
	for _, name := range []string{"manifest", "node", "pods", "namespace-operators", "release-operators"} {
		text, _ := objects.ReadFile("objects/" + name + ".yaml")
		documents, err := release.Documents(string(text))
		if err != nil || len(documents) == 0 {
			panic(fmt.Sprintf("%s.yaml has %d objects: %v", name, len(documents), err))
		}
		all[name] = documents
	}
	return all
})

func render(template release.Document, values ...string) *unstructured.Unstructured {
	template.JSON = []byte(strings.NewReplacer(values...).Replace(string(template.JSON)))
	return template.Object()
}

func resourceOf(kind schema.GroupVersionKind) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return resource
}

// add creates the object and then writes its status, as a controller would. It returns the UID.
func (f *Fleet) add(ctx context.Context, namespace, manager string, object *unstructured.Unstructured) (string, error) {
	resource, status := resourceOf(object.GroupVersionKind()), object.Object["status"]
	delete(object.Object, "status")
	body, _ := object.MarshalJSON() // It was decoded from JSON.
	var created metav1.PartialObjectMetadata
	err := kube.Do(ctx, kube.At(f.client.Post(), resource, namespace).Param("fieldManager", manager).Body(body), &created)
	if err == nil && status != nil {
		body, _ = json.Marshal(map[string]any{"status": status})
		err = kube.At(f.client.Patch(types.MergePatchType), resource, namespace).Name(created.Name).SubResource("status").
			Param("fieldManager", "controller").Body(body).Do(ctx).Error()
	}
	if err != nil {
		return "", fmt.Errorf("create %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return string(created.UID), nil
}

func (f *Fleet) nodeName(i int) string { return fmt.Sprintf("%s-node-%04d", f.Name, i%f.Nodes) }

func (f *Fleet) node(ctx context.Context, i int) error {
	_, err := f.add(ctx, "", "kubelet", render(templates()["node"][0], "NAME", f.nodeName(i)))
	return err
}

// pods creates a Deployment's ReplicaSet, and its pods on successive nodes.
func (f *Fleet) pods(ctx context.Context, i int, deployment string) error {
	of, set, pod := f.Release(i), templates()["pods"][0], templates()["pods"][1]
	owner, err := f.add(ctx, of.Namespace, "kube-controller-manager",
		render(set, "RELEASE", of.Name, "NAMESPACE", of.Namespace, "OWNER", deployment))
	for n := 0; n < podsPerRelease && err == nil; n++ {
		_, err = f.add(ctx, of.Namespace, "kube-controller-manager", render(pod, "RELEASE", of.Name, "OWNER", owner,
			"NAME", fmt.Sprintf("%s-7d9c5b6f48-%05d", of.Name, n), "NODE", f.nodeName(i*podsPerRelease+n)))
	}
	return err
}

func operatorObjects() []release.Document {
	return slices.Concat(templates()["namespace-operators"], templates()["release-operators"])
}

// defineOperatorKind creates a CRD of Flux or cert-manager, without its schema.
func (f *Fleet) defineOperatorKind(ctx context.Context, i int) error {
	kind := operatorObjects()[i].Kind
	if err := f.lab.Apply(ctx, "", definition(kind)); err != nil {
		return err
	}
	// Apply waits for the kind to be served.
	probe := audit.Ref{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: "default", Name: "probe"}
	manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: probe}", probe.APIVersion, probe.Kind)
	if err := f.lab.Apply(ctx, probe.Namespace, manifest); err != nil {
		return err
	}
	return f.lab.Delete(ctx, probe)
}

// operate creates what Flux and cert-manager keep for a release, and once for its namespace.
func (f *Fleet) operate(ctx context.Context, i int) (err error) {
	of, documents := f.Release(i), templates()["release-operators"]
	if i%releasesPerNamespace == 0 {
		documents = operatorObjects()
	}
	certificate := make([]byte, 900)
	_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(certificate) // It cannot fail.
	var owner string
	for _, document := range documents {
		object := render(document, "RELEASE", of.Name, "NAMESPACE", of.Namespace, "OWNER", owner,
			"PEM", base64.StdEncoding.EncodeToString(certificate))
		if owner, err = f.add(ctx, of.Namespace, "kustomize-controller", object); err != nil {
			return err
		}
	}
	return nil
}
