# https://github.com/Azure/azure-service-operator, v2/internal/reconcilers.
# Its Ready condition has a severity, which other kinds in these groups lack.
version: 1
rules:
- name: azure-service-operator
  groups: ["*.azure.com"]
  finalizer: serviceoperator.azure.com/finalizer
  externalID: ${object.annotation('serviceoperator.azure.com/resource-id')}
  paused: >-
    !has(object.metadata.deletionTimestamp) && object.annotation('serviceoperator.azure.com/reconcile-policy') == 'skip'
  faults:
  - reason: DeleteFailing
    deleting: true
    condition: Ready
    when: condition.severity in ['Warning', 'Error']
    since: condition.lastTransitionTime
    summary: "${object} cannot be deleted: Azure Service Operator's request fails."
    advice:
    - Mend what the message names, often a lock or a permission. The Azure resource is then deleted, with its data.
    actions: &ways-out
    # detach-on-delete would keep the resource too, but only skip wakes the operator.
    - name: keep-external
      set:
      - {path: [metadata, annotations, serviceoperator.azure.com/reconcile-policy], value: "'skip'"}
      consequences:
      - &orphaned >-
        This Azure resource is orphaned, with its data and its cost. Any Azure object that is deleted with it
        deletes its own Azure resource, unless its own policy keeps that.
      - The operator, if it is running, removes its finalizer without calling Azure. A deletion that Azure has already begun goes on.
    - name: remove-finalizer
      consequences: [*orphaned]

  - reason: DeleteTooSlow
    deleting: true
    condition: Ready
    when: condition.reason == 'Deleting'
    patience: 6h
    summary: ${object} is still waiting for Azure to delete it.
    advice:
    - &look Look at the resource's activity log in Azure, and check that the operator is running.
    actions: *ways-out

  - reason: DeleteStalled
    deleting: true
    condition: Ready
    summary: ${object} is being deleted, but Azure Service Operator has not taken that up.
    advice:
    - Check that the operator is running, and that it watches this kind and namespace.
    actions: *ways-out

  - reason: ReconcileFailed
    condition: Ready
    when: condition.severity == 'Error'
    summary: Azure Service Operator has given up on ${object}.
    advice:
    - Correct the spec as the message says. That starts a new attempt.

  - reason: ReferenceWaiting
    condition: Ready
    when: condition.severity == 'Warning' && condition.reason == 'WaitingForOwner'
    patience: 6h
    blames: 'Owner "(?P<name>[^,"]+), Group/Kind: (?P<group>[^/]+)/(?P<kind>\w+)"'
    summary: ${object} is still waiting for its owner.
    advice:
    - Create or mend the owner that the message names. This one then goes on by itself.

  - reason: ReconcileFailing
    condition: Ready
    when: condition.severity == 'Warning'
    summary: ${object} keeps failing to sync with Azure.
    advice:
    - Mend what the message names. The operator keeps trying.

  - reason: ReconcileTooSlow
    condition: Ready
    when: condition.severity == 'Info'
    patience: 6h
    summary: ${object} is still waiting for Azure to create or update it.
    advice: [*look]
