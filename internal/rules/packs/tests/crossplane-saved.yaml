# Objects that the running operator produced. Their times change whenever they are saved again.
now: 2100-01-01T00:00:00Z
tests:
- name: a create that keeps failing
  from: [saved/crossplane-reconcile-failing.yaml, saved/controllers.yaml]
  findings:
  - {object: Object settings, reason: ReconcileFailing, actions: {retry: medium}}
- name: ready after the retry
  from: [saved/crossplane-ready.yaml, saved/controllers.yaml]
  findings: []
  working: {Object settings: true}
- name: deleted while the provider is gone
  from: [saved/crossplane-delete-stalled.yaml]
  findings:
  - {object: Object settings, reason: DeleteStalled, actions: {remove-finalizer: high}}
