object:
  apiVersion: storage.azure.com/v1api20230101
  kind: StorageAccount
  metadata: {finalizers: [serviceoperator.azure.com/finalizer], annotations: {serviceoperator.azure.com/resource-id: id-8}}
externalID: id-8
examples:
- {is: healthy, conditions: [Ready True Succeeded]}
- {is: in progress, reason: ReconcileTooSlow, conditions: [Ready False/Info Reconciling]}
- {is: in progress, reason: ReferenceWaiting, conditions: [Ready False/Warning WaitingForOwner the resource group is not ready]}
- {is: in progress, reason: DeleteTooSlow, deleted: true, conditions: [Ready False/Info Deleting], actions: [keep-external, remove-finalizer]}
- is: paused
  conditions: [Ready False/Warning AzureResourceNotFound]
  patch: {metadata: {annotations: {serviceoperator.azure.com/reconcile-policy: skip}}}
- {is: stuck, reason: ReconcileFailed, conditions: [Ready False/Error StorageAccountAlreadyTaken the name is already taken]}
- {is: stuck, reason: ReconcileFailing, conditions: [Ready False/Warning AuthorizationFailed the client may not write storage accounts]}
- {is: stuck, reason: DeleteFailing, deleted: true, conditions: [Ready False/Warning ScopeLocked the resource group is locked], actions: [keep-external, remove-finalizer], says: to "skip"}
- {is: stuck, reason: DeleteStalled, deleted: true, conditions: [Ready True Succeeded], actions: [keep-external, remove-finalizer]}
- {is: not ours, conditions: [Ready False Pending], patch: {apiVersion: karpenter.azure.com/v1beta1}}
