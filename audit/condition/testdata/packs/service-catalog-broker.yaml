object: {apiVersion: servicecatalog.k8s.io/v1beta1, kind: ServiceBroker}
examples:
- {is: healthy, conditions: [Ready True FetchedCatalog]}
# A broker has no conditions until its first catalog has been fetched.
- {is: in progress, patch: {status: {operationStartTime: "2026-01-05T09:00:00Z"}}}
- {is: stuck, reason: CatalogUnavailable, conditions: [Ready False ErrorFetchingCatalog], actions: [retry], says: spec.relistRequests to 1}
- is: stuck
  reason: CatalogUnavailable
  conditions: [Ready False ErrorSyncingCatalog]
  patch: {kind: ClusterServiceBroker, metadata: {namespace: null}}
  actions: [retry]
