object:
  apiVersion: s3.aws.upbound.io/v1beta1
  kind: Bucket
  metadata: {finalizers: [finalizer.managedresource.crossplane.io], annotations: {crossplane.io/external-name: id-5}}
  spec: {forProvider: {}, deletionPolicy: Delete, managementPolicies: ["*"]}
externalID: id-5
examples:
- {is: healthy, conditions: [Ready True Available, Synced True ReconcileSuccess]}
- is: healthy
  conditions: [Ready True Available]
  patch:
    metadata:
      annotations:
        crossplane.io/external-create-failed: "2026-01-01T00:00:00Z"
        crossplane.io/external-create-pending: "2026-01-01T00:01:00Z"
        crossplane.io/external-create-succeeded: "2026-01-01T00:01:00Z"
- {is: in progress, reason: NotReadyTooLong, conditions: [Ready False Creating, Synced True ReconcileSuccess]}
- is: in progress
  reason: ReferenceWaiting
  conditions: [Ready False Creating, "Synced False ReconcileError cannot resolve references: referenced field was empty (referenced resource may not yet be ready)"]
- is: in progress
  reason: DeleteTooSlow
  deleted: true
  conditions: [Ready False Deleting, Synced True ReconcileSuccess]
  actions: [keep-external, remove-finalizer]
- {is: paused, conditions: [Synced False ReconcileError cannot get the credentials of ProviderConfig default], patch: {metadata: {annotations: {crossplane.io/paused: "true"}}}}
- {is: paused, conditions: [Ready False Creating, Synced False ReconcilePaused], patch: {spec: {managementPolicies: []}}}
- {is: paused, deleted: true, conditions: [Synced False ReconcilePaused]}
- is: stuck
  reason: ReconcileFailing
  conditions: [Ready True Available, Synced False ReconcileError cannot get the credentials of ProviderConfig default]
  patch: {metadata: {annotations: {crossplane.io/reconcile-requested-at: unjam-9}}}
  actions: [retry]
  says: to "unjam-10"
- is: stuck
  reason: ReconcileFailing
  conditions: [Ready False Unavailable, Synced False ReconcileError cannot get the credentials of ProviderConfig default]
  patch: {apiVersion: dns.example.com/v1}
  beside:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: buckets.dns.example.com}
    spec: {group: dns.example.com, names: {kind: Bucket, plural: buckets, categories: [crossplane, managed]}}
  actions: [retry]
- is: stuck
  reason: CreateOutcomeUnknown
  conditions: [Ready False Creating, Synced False ReconcileError cannot determine creation result]
  patch: &create-pending
    metadata:
      annotations: {crossplane.io/external-create-failed: "2026-01-05T09:30:00+01:00", crossplane.io/external-create-pending: "2026-01-05T09:00:00Z"}
- is: stuck
  reason: CreateOutcomeUnknown
  deleted: true
  conditions: [Ready False Creating, Synced False ReconcileError cannot determine creation result]
  patch: *create-pending
  actions: [keep-external, remove-finalizer]
- {is: stuck, reason: CreateTooSlow, conditions: [Ready False Creating, Synced False ReconcileError create failed], patch: *create-pending}
- is: stuck
  reason: DeleteFailing
  deleted: true
  conditions: [Synced False ReconcileError cannot get the credentials of ProviderConfig default]
  actions: [retry, keep-external, remove-finalizer]
  says: spec.deletionPolicy to "Orphan"
- is: stuck
  reason: DeleteFailing
  deleted: true
  conditions: [Synced False ReconcileError cannot get the credentials of ProviderConfig default]
  patch: {spec: {deletionPolicy: Orphan, managementPolicies: [Observe, Create, Delete]}}
  actions: [retry, keep-external, remove-finalizer]
  says: spec.managementPolicies to ["Observe"]
- is: stuck
  reason: DeleteStalled
  deleted: true
  conditions: [Ready True Available, Synced True ReconcileSuccess]
  patch: {apiVersion: s3.aws.m.upbound.io/v1beta1, spec: {deletionPolicy: null}}
  actions: [keep-external, remove-finalizer]
  says: spec.managementPolicies to ["Observe"]
- {is: stuck, reason: DeleteStalled, deleted: true, patch: {spec: {deletionPolicy: Orphan}}, actions: [remove-finalizer]}
- {is: not ours, deleted: true, patch: {metadata: {finalizers: [finalizer.managedresource.crossplane.io, example.com/backup]}}}
- {is: not ours, conditions: [Synced False ReconcileError cannot get the credentials of ProviderConfig default], patch: {spec: {forProvider: null}}}
