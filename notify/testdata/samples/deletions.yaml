FinalizerPending:
  objects:
  - &held
    apiVersion: example.com/v1
    kind: Database
    metadata: &deleted
      {name: orders, namespace: shop, deletionTimestamp: &old "2026-01-05T09:00:00Z", finalizers: [acme.example.com/backup]}
ControllerMissing:
  objects:
  - *held
  - {<<: *held, metadata: {<<: *deleted, name: carts}}
  - {<<: *held, metadata: {<<: *deleted, name: prices}}
  - {<<: *held, metadata: {<<: *deleted, name: stock}}
  - {<<: *held, metadata: {<<: *deleted, name: users}}
DeletionPending:
  objects:
  - {<<: *held, metadata: {<<: *deleted, finalizers: []}}
NamespaceTerminating:
  objects:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: reports, deletionTimestamp: *old}
    spec: {finalizers: [kubernetes]}
    status:
      conditions:
      - {type: NamespaceDeletionContentFailure, status: "True", message: "Failed to delete all resource types, 1 remaining: forbidden"}
DefinitionTerminating:
  objects:
  - &definition
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: databases.example.com, deletionTimestamp: *old, finalizers: [customresourcecleanup.apiextensions.k8s.io]}
    spec: &defines {group: example.com, scope: Namespaced, names: {kind: Database, plural: databases}, versions: [{name: v1}]}
    status: {conditions: [{type: Terminating, status: "True", message: timed out waiting for the condition}]}
ConversionWebhookDown:
  objects:
  - <<: *definition
    spec: {<<: *defines, conversion: {webhook: {clientConfig: {service: {namespace: acme, name: acme-webhook}}}}}
APIServiceUnavailable:
  objects:
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1beta1.metrics.k8s.io}
    spec: {group: metrics.k8s.io, version: v1beta1, service: {namespace: kube-system, name: metrics-server}}
    status: {conditions: [{type: Available, status: "False", reason: ServiceNotFound, lastTransitionTime: *old}]}
WebhookDown:
  objects:
  - &webhook
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: policy, creationTimestamp: *old}
    webhooks:
    - name: pods.policy.example.com
      clientConfig: {service: {namespace: policy, name: policy-webhook}}
      rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  - {apiVersion: v1, kind: Service, metadata: {name: policy-webhook, namespace: policy}}
WebhookDown-uninstalled:
  objects: [*webhook]
PodNotStopping:
  objects:
  - apiVersion: v1
    kind: Pod
    metadata: {name: db-0, namespace: shop, deletionTimestamp: *old, deletionGracePeriodSeconds: 30}
    spec: {nodeName: worker-3}
  - {apiVersion: v1, kind: Node, metadata: {name: worker-3}}
PodHoldsClaim:
  objects:
  - &claim
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: shop, deletionTimestamp: *old, finalizers: [kubernetes.io/pvc-protection]}
    spec: {volumeName: disk-1}
  - &volume
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk-1}
    spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: data}}
    status: {phase: Bound}
  - &user
    apiVersion: v1
    kind: Pod
    metadata: {name: import, namespace: shop}
    spec: {nodeName: worker-3, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
    status: {phase: Running}
FinishedPodHoldsClaim:
  objects: [*claim, *volume, {<<: *user, status: {phase: Succeeded}}]
VolumeStillBound:
  objects:
  - {<<: *volume, metadata: {name: disk-1, deletionTimestamp: *old, finalizers: [kubernetes.io/pv-protection]}}
