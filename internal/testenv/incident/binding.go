package incident

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
)

const (
	catalogVersion   = "servicecatalog.k8s.io/v1beta1"
	catalogFinalizer = "kubernetes-incubator/service-catalog"
	unbindFailingFor = 18 * time.Hour
	brokerRefusal    = "Status: 422; ErrorMessage: AsyncRequired; " +
		"Description: This service plan requires client support for asynchronous service operations.; ResponseError: <nil>"
)

// Service Catalog's own definitions are v1beta1, which Kubernetes no longer
// serves, and its controller cannot run either. The test writes what it would have.
const catalogDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[2]s.servicecatalog.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, a stand-in for tests"}
spec:
  group: servicecatalog.k8s.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

const stuckCatalogObjects = `
apiVersion: %[1]s
kind: ServiceInstance
metadata: {name: reports-bucket, finalizers: [%[2]s]}
spec:
  clusterServiceClassExternalName: object-storage
  clusterServicePlanExternalName: standard
  externalID: 7c0e5b1e-52d4-4f0b-9a57-3d1f6c2e8a41
status:
  provisionStatus: Provisioned
  deprovisionStatus: Required
  conditions:
  - type: Ready
    status: "False"
    reason: DeprovisionBlockedByExistingCredentials
    message: All associated ServiceBindings must be removed before this ServiceInstance can be deleted
    lastTransitionTime: %[3]q
---
apiVersion: %[1]s
kind: ServiceBinding
metadata: {name: reports-writer, finalizers: [%[2]s]}
spec:
  instanceRef: {name: reports-bucket}
  secretName: reports-writer
  externalID: d94a3f60-1b7c-4e28-8c35-f0a2b6d9e713
status:
  currentOperation: Unbind
  operationStartTime: %[3]q
  unbindStatus: Required
  conditions:
  - type: Ready
    status: Unknown
    reason: UnbindCallFailed
    message: "Error unbinding from ServiceInstance reports-bucket: %[4]s"
    lastTransitionTime: %[3]q
  - type: Failed
    status: "True"
    reason: ServiceBindingReturnedFailure
    message: "ServiceBroker returned failure; bind operation will not be retried: %[4]s"
    lastTransitionTime: %[3]q
`

const healthyCatalogObjects = `
apiVersion: %[1]s
kind: ServiceInstance
metadata: {name: sessions-cache, finalizers: [%[2]s]}
spec:
  clusterServiceClassExternalName: cache
  clusterServicePlanExternalName: small
  externalID: 20b8f7a3-6e91-4c5d-b0f4-8a7d1e3c9b26
status:
  provisionStatus: Provisioned
  deprovisionStatus: Required
  conditions: [{type: Ready, status: "True", reason: ProvisionedSuccessfully, lastTransitionTime: %[3]q}]
---
apiVersion: %[1]s
kind: ServiceBinding
metadata: {name: sessions-client, finalizers: [%[2]s]}
spec:
  instanceRef: {name: sessions-cache}
  secretName: sessions-client
  externalID: 5f3c1d82-a047-49be-9d61-2c8e4b7a0f95
status:
  unbindStatus: Required
  conditions: [{type: Ready, status: "True", reason: InjectedBindResult, lastTransitionTime: %[3]q}]
`

// Binding stages a Service Catalog binding that the broker has refused to unbind
// for 18 hours, and the instance whose deletion it blocks.
func Binding(ctx context.Context, l *testenv.ControlPlane, namespace string) (*Incident, error) {
	binding := audit.Ref{APIVersion: catalogVersion, Kind: "ServiceBinding", Namespace: namespace, Name: "reports-writer"}
	instance := audit.Ref{APIVersion: catalogVersion, Kind: "ServiceInstance", Namespace: namespace, Name: "reports-bucket"}
	objects := fmt.Sprintf(stuckCatalogObjects, catalogVersion, catalogFinalizer, whenUnbindFailed(), brokerRefusal)
	if err := applyCatalogObjects(ctx, l, namespace, objects); err != nil {
		return nil, err
	}
	if err := errors.Join(l.Delete(ctx, binding), l.Delete(ctx, instance)); err != nil {
		return nil, err
	}
	staged, err := l.Get(ctx, instance)
	if err != nil {
		return nil, err
	}
	return &Incident{
		Story:  "A ServiceBinding and its ServiceInstance were deleted, and the broker has refused to unbind for 18 hours.",
		Object: binding,
		Action: "abandon",
		Prove: func(ctx context.Context) (string, error) {
			if err := requireGone(ctx, l, binding); err != nil {
				return "", err
			}
			if err := finishInstance(ctx, l, instance, staged.GetResourceVersion()); err != nil {
				return "", err
			}
			return "The binding is gone and its instance was untouched, so the catalog controller could finish deleting it.", nil
		},
	}, nil
}

// HealthyBinding stages an old binding and instance that nothing is wrong with.
func HealthyBinding(ctx context.Context, l *testenv.ControlPlane, namespace string) error {
	return applyCatalogObjects(ctx, l, namespace, fmt.Sprintf(healthyCatalogObjects, catalogVersion, catalogFinalizer, whenUnbindFailed()))
}

func whenUnbindFailed() string { return time.Now().Add(-unbindFailingFor).UTC().Format(time.RFC3339) }

func applyCatalogObjects(ctx context.Context, l *testenv.ControlPlane, namespace, objects string) error {
	if err := l.Namespace(ctx, namespace); err != nil {
		return err
	}
	for _, kind := range []string{"ServiceInstance", "ServiceBinding"} {
		if err := l.Apply(ctx, "", fmt.Sprintf(catalogDefinition, kind, strings.ToLower(kind)+"s")); err != nil {
			return err
		}
	}
	return l.Apply(ctx, namespace, objects)
}

// finishInstance plays the catalog controller, once it is sure that nobody else has.
func finishInstance(ctx context.Context, l *testenv.ControlPlane, instance audit.Ref, stagedVersion string) error {
	current, err := l.Get(ctx, instance)
	if err != nil {
		return fmt.Errorf("%s should still be there: %w", instance, err)
	}
	if current.GetResourceVersion() != stagedVersion {
		return fmt.Errorf("%s was changed", instance)
	}
	if err := l.Merge(ctx, instance, `{"metadata":{"finalizers":null}}`); err != nil {
		return err
	}
	return requireGone(ctx, l, instance)
}

func requireGone(ctx context.Context, l *testenv.ControlPlane, object audit.Ref) error {
	_, err := l.Get(ctx, object)
	if err == nil {
		return fmt.Errorf("%s is still there", object)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
