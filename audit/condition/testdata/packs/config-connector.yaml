object:
  apiVersion: sql.cnrm.cloud.google.com/v1beta1
  kind: SQLInstance
  metadata: {finalizers: [cnrm.cloud.google.com/finalizer]}
  status: {selfLink: id-7}
externalID: id-7
examples:
- {is: healthy, conditions: [Ready True UpToDate]}
- {is: in progress, reason: ReconcileTooSlow, conditions: [Ready False Updating]}
- {is: in progress, reason: ReferenceWaiting, conditions: [Ready False DependencyNotReady reference ComputeNetwork shop/main is not ready]}
- {is: in progress, reason: DeleteTooSlow, deleted: true, conditions: [Ready False Deleting], actions: [keep-external, remove-finalizer]}
- {is: paused, conditions: [Ready False UpdateFailed the caller does not have permission], patch: {metadata: {annotations: {cnrm.cloud.google.com/actuation-mode: Paused}}}}
- is: paused
  conditions: [Ready False UpdateFailed the caller does not have permission]
  beside:
  - apiVersion: core.cnrm.cloud.google.com/v1beta1
    kind: ConfigConnectorContext
    metadata: {name: configconnectorcontext.core.cnrm.cloud.google.com, namespace: shop}
    spec: {actuationMode: Paused}
- is: paused
  deleted: true
  beside:
  - &paused-cluster
    apiVersion: core.cnrm.cloud.google.com/v1beta1
    kind: ConfigConnector
    metadata: {name: configconnector.core.cnrm.cloud.google.com}
    spec: {actuationMode: Paused}
- is: stuck
  reason: ReconcileFailing
  conditions: [Ready False UpdateFailed the caller does not have permission]
  beside:
  - *paused-cluster
  - apiVersion: core.cnrm.cloud.google.com/v1beta1
    kind: ConfigConnectorContext
    metadata: {name: configconnectorcontext.core.cnrm.cloud.google.com, namespace: shop}
    spec: {actuationMode: Reconciling}
- {is: stuck, reason: ReconcileFailing, conditions: [Ready False ManagementConflict]}
- {is: stuck, reason: ReferenceBroken, conditions: [Ready False DependencyNotFound reference Project shop/main is not found]}
- {is: stuck, reason: Unmanaged, conditions: [Ready False Unmanaged]}
- {is: stuck, reason: DeleteFailing, deleted: true, conditions: [Ready False DeleteFailed deletion protection is enabled], actions: [keep-external, remove-finalizer], says: to "abandon"}
- {is: stuck, reason: DeleteFailing, deleted: true, conditions: [Ready False UpdateFailed the caller does not have permission], actions: [remove-finalizer]}
- is: stuck
  reason: DeleteNeedsReference
  deleted: true
  conditions: [Ready False DependencyNotFound reference Project shop/main is not found]
  actions: [remove-finalizer]
  says: before they read the deletion policy
- {is: stuck, reason: DeleteNeedsReference, deleted: true, conditions: [Ready False DependencyNotReady reference ComputeNetwork shop/main is not ready], actions: [remove-finalizer]}
- is: stuck
  reason: DeleteNeedsReference
  deleted: true
  conditions: [Ready False DependencyNotFound reference Project shop/main is not found]
  patch: {metadata: {finalizers: [cnrm.cloud.google.com/finalizer, cnrm.cloud.google.com/deletion-defender]}}
  actions: [remove-finalizer]
  says: The deletion defender holds it too
- {is: stuck, reason: DeleteStalled, deleted: true, conditions: [Ready True UpToDate], actions: [keep-external, remove-finalizer]}
- is: stuck
  reason: DeletionDefenderStalled
  deleted: true
  patch: {metadata: {finalizers: [cnrm.cloud.google.com/finalizer, cnrm.cloud.google.com/deletion-defender]}}
  actions: [keep-external, remove-finalizer]
  says: remove finalizer cnrm.cloud.google.com/finalizer from
