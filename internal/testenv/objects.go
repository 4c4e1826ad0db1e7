package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/apiserver"
)

// Apply server-side applies YAML documents in order, each with its status if it
// has one. An object without a namespace goes into the given one. It waits for a
// kind that was only just defined.
func (l *ControlPlane) Apply(ctx context.Context, namespace, manifest string) error {
	documents := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifest), 4096)
	for {
		object := &unstructured.Unstructured{}
		if err := documents.Decode(object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(object.Object) == 0 {
			continue
		}
		if err := l.apply(ctx, cmp.Or(object.GetNamespace(), namespace), object); err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

func (l *ControlPlane) apply(ctx context.Context, namespace string, object *unstructured.Unstructured) error {
	client, hasStatus, err := l.resource(ctx, object.GroupVersionKind(), namespace)
	if err != nil {
		return err
	}
	options := metav1.ApplyOptions{FieldManager: "lab", Force: true}
	if _, err := client.Apply(ctx, object.GetName(), object, options); err != nil {
		return err
	}
	if _, given := object.Object["status"]; given && hasStatus {
		_, err = client.ApplyStatus(ctx, object.GetName(), object, options)
	}
	return err
}

// Resource returns the administrator's client for the object's kind and namespace.
func (l *ControlPlane) Resource(ctx context.Context, object audit.Ref) (dynamic.ResourceInterface, error) {
	client, _, err := l.resource(ctx, schema.FromAPIVersionAndKind(object.APIVersion, object.Kind), object.Namespace)
	return client, err
}

// Get reads one object.
func (l *ControlPlane) Get(ctx context.Context, object audit.Ref) (*unstructured.Unstructured, error) {
	client, err := l.Resource(ctx, object)
	if err != nil {
		return nil, err
	}
	return client.Get(ctx, object.Name, metav1.GetOptions{})
}

// Delete asks for one object's deletion and does not wait for it.
func (l *ControlPlane) Delete(ctx context.Context, object audit.Ref) error {
	client, err := l.Resource(ctx, object)
	if err != nil {
		return err
	}
	return client.Delete(ctx, object.Name, metav1.DeleteOptions{})
}

// Merge changes one object with a JSON merge patch.
func (l *ControlPlane) Merge(ctx context.Context, object audit.Ref, patch string) error {
	client, err := l.Resource(ctx, object)
	if err != nil {
		return err
	}
	_, err = client.Patch(ctx, object.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "lab"})
	return err
}

// Namespace creates a namespace unless it exists.
func (l *ControlPlane) Namespace(ctx context.Context, name string) error {
	return l.Apply(ctx, "", "apiVersion: v1\nkind: Namespace\nmetadata: {name: "+name+"}")
}

func (l *ControlPlane) resource(ctx context.Context, kind schema.GroupVersionKind, namespace string) (client dynamic.ResourceInterface, hasStatus bool, err error) {
	served, err := l.discover(ctx, kind)
	if err != nil {
		return nil, false, err
	}
	if !served.Namespaced {
		namespace = ""
	}
	return l.Client.Resource(kind.GroupVersion().WithResource(served.Name)).Namespace(namespace), served.hasStatus, nil
}

type servedKind struct {
	metav1.APIResource
	hasStatus bool
}

// discover waits until the kind is served.
func (l *ControlPlane) discover(ctx context.Context, kind schema.GroupVersionKind) (served servedKind, err error) {
	if known, is := l.builtIn.Load(kind); is {
		return known.(servedKind), nil
	}
	err = Until(ctx, func(ctx context.Context) error {
		var group metav1.APIResourceList
		if err := apiserver.Do(ctx, l.rest.Get().AbsPath(apiserver.Path(kind.GroupVersion())), &group); err != nil {
			return err
		}
		for _, resource := range group.APIResources {
			if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
				isStatus := func(r metav1.APIResource) bool { return r.Name == resource.Name+"/status" }
				served = servedKind{resource, slices.ContainsFunc(group.APIResources, isStatus)}
				return nil
			}
		}
		return fmt.Errorf("%s is not served", kind)
	})
	if err == nil && scheme.Scheme.Recognizes(kind) {
		l.builtIn.Store(kind, served)
	}
	return served, err
}
