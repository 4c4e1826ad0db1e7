object:
  apiVersion: services.cloud.sap.com/v1
  kind: ServiceInstance
  metadata: {finalizers: [services.cloud.sap.com/sap-btp-finalizer]}
  status: {instanceID: id-4}
externalID: id-4
examples:
- {is: healthy, conditions: [Succeeded True Updated, Ready True Provisioned]}
- {is: in progress, reason: OperationTooSlow, conditions: [Succeeded False UpdateInProgress]}
- {is: in progress, reason: DeleteTooSlow, deleted: true, conditions: [Succeeded False DeleteInProgress], actions: [remove-finalizer]}
- {is: stuck, reason: OperationFailed, conditions: [Succeeded False UpdateFailed, Ready True Provisioned]}
- {is: stuck, reason: ExternalResourceGone, conditions: [Ready False NotFound]}
- is: stuck
  reason: DeleteBlocked
  deleted: true
  conditions: [Succeeded False DeleteFailed the instance has existing bindings]
  beside:
  - {apiVersion: services.cloud.sap.com/v1, kind: ServiceBinding, metadata: {name: web, namespace: shop}, spec: {serviceInstanceName: it}}
  - apiVersion: services.cloud.sap.com/v1
    kind: ServiceBinding
    metadata: {name: far, namespace: shop}
    spec: {serviceInstanceName: it, serviceInstanceNamespace: data}
  says: It still has ServiceBinding shop/web.
- {is: stuck, reason: DeleteFailing, deleted: true, conditions: [Succeeded False DeleteFailed], actions: [remove-finalizer]}
- {is: stuck, reason: DeleteStalled, deleted: true, conditions: [Succeeded True Created], actions: [remove-finalizer]}
