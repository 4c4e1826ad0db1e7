# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: unjam-1
  creationTimestamp: "2026-12-25T20:08:15Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 1
  name: fleet
  namespace: flux
  resourceVersion: "468"
  uid: 0cbfce37-0990-4795-a9f2-8c3faf04bc5f
spec:
  interval: 1h
  ref:
    branch: main
  timeout: 60s
  url: http://127.0.0.1:41345/.git
status:
  artifact:
    digest: sha256:e39a361844d3b3eaa1c46e8ec4f0835d6ccd5de2a94346592f2951bdfcd497d2
    lastUpdateTime: "2026-12-25T20:08:19Z"
    path: gitrepository/flux/fleet/ecefe73681a03791a6a0d877ee3463f93e21411c.tar.gz
    revision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
    size: 257
    url: http://127.0.0.1:42709/gitrepository/flux/fleet/ecefe73681a03791a6a0d877ee3463f93e21411c.tar.gz
  conditions:
  - lastTransitionTime: "2026-12-25T20:08:19Z"
    message: stored artifact for revision 'main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c'
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:08:19Z"
    message: stored artifact for revision 'main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c'
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: ArtifactInStorage
  lastHandledReconcileAt: unjam-1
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
  resourceVersion: "470"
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
  - lastTransitionTime: "2026-12-25T20:08:19Z"
    message: dependency 'flux/infra' is not ready
    observedGeneration: 1
    reason: DependencyNotReady
    status: "False"
    type: Ready
  observedGeneration: -1
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  creationTimestamp: "2026-12-25T20:08:15Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 1
  name: infra
  namespace: flux
  resourceVersion: "482"
  uid: 6b93b39a-069f-4223-b707-19540d5bde03
spec:
  force: false
  interval: 1h
  path: ./infra
  prune: true
  sourceRef:
    kind: GitRepository
    name: fleet
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:08:19Z"
    message: Detecting drift for revision main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
      with a timeout of 59m30s
    observedGeneration: 1
    reason: ProgressingWithRetry
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-25T20:08:19Z"
    message: |
      ConfigMap/flux-missing/infra not found: namespaces "flux-missing" not found
    observedGeneration: 1
    reason: ReconciliationFailed
    status: "False"
    type: Ready
  history:
  - digest: sha256:d8e6623e1a569ef97403a9e3df14ff50027960447399aa58715a3e4e86ff755a
    firstReconciled: "2026-12-25T20:08:19Z"
    lastReconciled: "2026-12-25T20:08:19Z"
    lastReconciledDuration: 681.762431ms
    lastReconciledStatus: ReconciliationFailed
    metadata:
      revision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
    totalReconciliations: 1
  lastAttemptedRevision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
  observedGeneration: -1
