object:
  apiVersion: servicebinding.io/v1
  kind: ServiceBinding
  metadata: {finalizers: [servicebinding.io/finalizer]}
examples:
- {is: healthy, conditions: [Ready True ServiceBound]}
- {is: in progress, reason: BindTooSlow, conditions: [Ready Unknown Initializing]}
- {is: stuck, reason: BindWaiting, conditions: [Ready Unknown ServiceNotFound]}
- {is: stuck, reason: BindWaiting, conditions: [Ready Unknown WorkloadNotFound]}
- {is: stuck, reason: ControllerForbidden, conditions: [Ready False WorkloadForbidden]}
- {is: stuck, reason: BindFailing, conditions: [Ready False ProjectionFailed]}
- {is: stuck, reason: DeleteStalled, deleted: true, conditions: [Ready True ServiceBound], actions: [remove-finalizer]}
