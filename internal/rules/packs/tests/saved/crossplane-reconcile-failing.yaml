# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata:
  annotations:
    crossplane.io/external-create-failed: "2026-12-25T20:04:46Z"
    crossplane.io/external-create-pending: "2026-12-25T20:04:45Z"
    crossplane.io/external-name: settings
  creationTimestamp: "2026-12-25T20:04:43Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 2
  name: settings
  resourceVersion: "421"
  uid: fa60b936-dd73-44a9-927c-ddd768e7f761
spec:
  deletionPolicy: Delete
  forProvider:
    manifest:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: settings
        namespace: cloud
  managementPolicies:
  - '*'
  providerConfigRef:
    name: default
  readiness:
    policy: SuccessfulCreate
  watch: false
status:
  atProvider: {}
  conditions:
  - lastTransitionTime: "2026-12-25T20:04:44Z"
    reason: Creating
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:04:44Z"
    message: 'create failed: cannot create object: cannot apply object: cannot create
      object: namespaces "cloud" not found'
    reason: ReconcileError
    status: "False"
    type: Synced
