# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata:
  annotations:
    crossplane.io/external-create-failed: "2026-12-25T20:04:58Z"
    crossplane.io/external-create-pending: "2026-12-25T20:05:04Z"
    crossplane.io/external-create-succeeded: "2026-12-25T20:05:04Z"
    crossplane.io/external-name: settings
    crossplane.io/reconcile-requested-at: unjam-1
  creationTimestamp: "2026-12-25T20:04:43Z"
  deletionGracePeriodSeconds: 0
  deletionTimestamp: "2026-12-25T20:05:08Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 3
  name: settings
  resourceVersion: "471"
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
  atProvider:
    manifest:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        annotations:
          kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"settings","namespace":"cloud"}}'
        creationTimestamp: "2026-12-25T20:05:04Z"
        managedFields:
        - apiVersion: v1
          fieldsType: FieldsV1
          fieldsV1:
            f:metadata:
              f:annotations:
                .: {}
                f:kubectl.kubernetes.io/last-applied-configuration: {}
          manager: provider
          operation: Update
          time: "2026-12-25T20:05:04Z"
        name: settings
        namespace: cloud
        resourceVersion: "456"
        uid: 6692b377-90e1-4279-a88a-c3286e9990e8
  conditions:
  - lastTransitionTime: "2026-12-25T20:05:04Z"
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:05:04Z"
    reason: ReconcileSuccess
    status: "True"
    type: Synced
