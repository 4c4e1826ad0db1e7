# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  creationTimestamp: "2026-12-25T20:08:15Z"
  finalizers:
  - finalizers.fluxcd.io
  generation: 1
  name: fleet
  namespace: flux
  resourceVersion: "448"
  uid: 0cbfce37-0990-4795-a9f2-8c3faf04bc5f
spec:
  interval: 1h
  ref:
    branch: main
  timeout: 60s
  url: http://127.0.0.1:41345/.git
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:08:16Z"
    message: building artifact
    observedGeneration: 1
    reason: ProgressingWithRetry
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-25T20:08:16Z"
    message: |
      failed to checkout and determine revision: unable to clone 'http://127.0.0.1:41345/.git': authentication required: the token has expired
    observedGeneration: 1
    reason: GitOperationFailed
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T20:08:16Z"
    message: |
      failed to checkout and determine revision: unable to clone 'http://127.0.0.1:41345/.git': authentication required: the token has expired
    observedGeneration: 1
    reason: GitOperationFailed
    status: "True"
    type: FetchFailed
  observedGeneration: -1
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
  resourceVersion: "445"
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
  - lastTransitionTime: "2026-12-25T20:08:16Z"
    message: Source artifact not found, retrying in 1s
    observedGeneration: 1
    reason: ArtifactFailed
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
  resourceVersion: "444"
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
  - lastTransitionTime: "2026-12-25T20:08:16Z"
    message: Source artifact not found, retrying in 1s
    observedGeneration: 1
    reason: ArtifactFailed
    status: "False"
    type: Ready
  observedGeneration: -1
