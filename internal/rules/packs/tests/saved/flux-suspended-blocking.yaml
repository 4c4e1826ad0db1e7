# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: now
  creationTimestamp: "2026-12-25T20:08:15Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 1
  name: fleet
  namespace: flux
  resourceVersion: "532"
  uid: 0cbfce37-0990-4795-a9f2-8c3faf04bc5f
spec:
  interval: 1h
  ref:
    branch: main
  timeout: 60s
  url: http://127.0.0.1:41345/.git
status:
  artifact:
    digest: sha256:09bc921c62e6b155d59fc0c0ba0bafd408937074c326b6ea086724446f9743f6
    lastUpdateTime: "2026-12-25T20:08:24Z"
    path: gitrepository/flux/fleet/cf5811c93a4a9be955b102af1ce0a17e3f2d345e.tar.gz
    revision: main@sha1:cf5811c93a4a9be955b102af1ce0a17e3f2d345e
    size: 282
    url: http://127.0.0.1:42709/gitrepository/flux/fleet/cf5811c93a4a9be955b102af1ce0a17e3f2d345e.tar.gz
  conditions:
  - lastTransitionTime: "2026-12-25T20:08:24Z"
    message: stored artifact for revision 'main@sha1:cf5811c93a4a9be955b102af1ce0a17e3f2d345e'
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:08:24Z"
    message: stored artifact for revision 'main@sha1:cf5811c93a4a9be955b102af1ce0a17e3f2d345e'
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: ArtifactInStorage
  lastHandledReconcileAt: now
  observedGeneration: 1
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  creationTimestamp: "2026-12-25T20:08:15Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 1
  name: apps
  namespace: flux
  resourceVersion: "533"
  uid: 7a939a4a-7675-4fbf-bd8e-e90c159faa11
spec:
  dependsOn:
  - name: infra
  force: false
  interval: 1h
  path: ./apps
  prune: false
  sourceRef:
    kind: GitRepository
    name: fleet
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:08:24Z"
    message: dependency 'flux/infra' revision is not up to date
    observedGeneration: 1
    reason: DependencyNotReady
    status: "False"
    type: Ready
  history:
  - digest: sha256:aea153c0865a6c3affc122c7710ac9cccfea9e35fc1ee72df4ab8aa8f262196a
    firstReconciled: "2026-12-25T20:08:22Z"
    lastReconciled: "2026-12-25T20:08:22Z"
    lastReconciledDuration: 334.736058ms
    lastReconciledStatus: ReconciliationSucceeded
    metadata:
      revision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
    totalReconciliations: 1
  inventory:
    entries:
    - id: flux_apps__ConfigMap
      v: v1
  lastAppliedRevision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
  lastAttemptedRevision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
  observedGeneration: 1
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: unjam-1
  creationTimestamp: "2026-12-25T20:08:15Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 2
  name: infra
  namespace: flux
  resourceVersion: "525"
  uid: 6b93b39a-069f-4223-b707-19540d5bde03
spec:
  force: false
  interval: 1h
  path: ./infra
  prune: true
  sourceRef:
    kind: GitRepository
    name: fleet
  suspend: true
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:08:22Z"
    message: 'Applied revision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c'
    observedGeneration: 1
    reason: ReconciliationSucceeded
    status: "True"
    type: Ready
  history:
  - digest: sha256:d8e6623e1a569ef97403a9e3df14ff50027960447399aa58715a3e4e86ff755a
    firstReconciled: "2026-12-25T20:08:22Z"
    lastReconciled: "2026-12-25T20:08:22Z"
    lastReconciledDuration: 483.214859ms
    lastReconciledStatus: ReconciliationSucceeded
    metadata:
      revision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
    totalReconciliations: 1
  - digest: sha256:d8e6623e1a569ef97403a9e3df14ff50027960447399aa58715a3e4e86ff755a
    firstReconciled: "2026-12-25T20:08:19Z"
    lastReconciled: "2026-12-25T20:08:19Z"
    lastReconciledDuration: 681.762431ms
    lastReconciledStatus: ReconciliationFailed
    metadata:
      revision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
    totalReconciliations: 1
  inventory:
    entries:
    - id: flux-missing_infra__ConfigMap
      v: v1
  lastAppliedRevision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
  lastAttemptedRevision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
  lastHandledReconcileAt: unjam-1
  observedGeneration: 2
