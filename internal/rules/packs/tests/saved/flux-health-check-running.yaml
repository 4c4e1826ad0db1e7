# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  annotations:
    reconcile.fluxcd.io/requestedAt: again
  creationTimestamp: "2026-12-25T20:08:15Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 1
  name: fleet
  namespace: flux
  resourceVersion: "549"
  uid: 0cbfce37-0990-4795-a9f2-8c3faf04bc5f
spec:
  interval: 1h
  ref:
    branch: main
  timeout: 60s
  url: http://127.0.0.1:41345/.git
status:
  artifact:
    digest: sha256:50ef4c203fa2ce7bf37ab71496a7c24aaeb31ebb17ce0ab3421534f944680440
    lastUpdateTime: "2026-12-25T20:08:26Z"
    path: gitrepository/flux/fleet/b8b0ab5fe9208965792e03f2a67466bb0210ae42.tar.gz
    revision: main@sha1:b8b0ab5fe9208965792e03f2a67466bb0210ae42
    size: 454
    url: http://127.0.0.1:42709/gitrepository/flux/fleet/b8b0ab5fe9208965792e03f2a67466bb0210ae42.tar.gz
  conditions:
  - lastTransitionTime: "2026-12-25T20:08:26Z"
    message: stored artifact for revision 'main@sha1:b8b0ab5fe9208965792e03f2a67466bb0210ae42'
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:08:26Z"
    message: stored artifact for revision 'main@sha1:b8b0ab5fe9208965792e03f2a67466bb0210ae42'
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: ArtifactInStorage
  lastHandledReconcileAt: again
  observedGeneration: 1
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  creationTimestamp: "2026-12-25T20:08:25Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 1
  name: web
  namespace: flux
  resourceVersion: "620"
  uid: 1f1543a4-184c-4339-bd33-df296f21cda4
spec:
  force: false
  interval: 1h
  path: ./web
  prune: false
  retryInterval: 1s
  sourceRef:
    kind: GitRepository
    name: fleet
  timeout: 2s
  wait: true
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:09:30Z"
    message: Running health checks for revision main@sha1:b8b0ab5fe9208965792e03f2a67466bb0210ae42
      with a timeout of 30s
    observedGeneration: 1
    reason: Progressing
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-25T20:09:30Z"
    message: Reconciliation in progress
    observedGeneration: 1
    reason: Progressing
    status: Unknown
    type: Ready
  - lastTransitionTime: "2026-12-25T20:09:30Z"
    message: Running health checks for revision main@sha1:b8b0ab5fe9208965792e03f2a67466bb0210ae42
      with a timeout of 30s
    observedGeneration: 1
    reason: Progressing
    status: Unknown
    type: Healthy
  history:
  - digest: sha256:4fad4c9989e6d3d490ab04e8bc4c7c3c169ca226ba1d418fea65a494cf102647
    firstReconciled: "2026-12-25T20:08:57Z"
    lastReconciled: "2026-12-25T20:09:28Z"
    lastReconciledDuration: 30.772556513s
    lastReconciledStatus: HealthCheckFailed
    metadata:
      revision: main@sha1:b8b0ab5fe9208965792e03f2a67466bb0210ae42
    totalReconciliations: 2
  inventory:
    entries:
    - id: flux_web_apps_Deployment
      v: v1
  lastAttemptedRevision: main@sha1:b8b0ab5fe9208965792e03f2a67466bb0210ae42
  observedGeneration: -1
