# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  creationTimestamp: "2026-12-25T20:40:56Z"
  generation: 10
  name: mail
  namespace: argocd
  resourceVersion: "291"
  uid: 15eaf665-fc68-42b5-8732-9fd8371b48b0
spec:
  destination:
    namespace: argocd
    server: https://kubernetes.default.svc
  project: default
  source:
    path: mail
    repoURL: http://127.0.0.1:44087/.git
    targetRevision: main
  syncPolicy:
    automated:
      selfHeal: true
    retry:
      backoff:
        duration: 1s
      limit: 1
status:
  conditions:
  - lastTransitionTime: "2026-12-25T20:41:09Z"
    message: 'Failed last sync attempt to [ba0e25e02062ed8629b05f0da6f6204bb46ba494]:
      one or more objects failed to apply, reason: namespaces "argocd-missing" not
      found (retried 1 times).'
    type: SyncError
  controllerNamespace: argocd
  health:
    lastTransitionTime: "2026-12-25T20:41:05Z"
    status: Healthy
  operationState:
    finishedAt: "2026-12-25T20:41:09Z"
    message: 'one or more objects failed to apply, reason: namespaces "argocd-missing"
      not found (retried 1 times).'
    operation:
      initiatedBy:
        automated: true
      retry:
        backoff:
          duration: 1s
        limit: 1
      sync:
        revision: ba0e25e02062ed8629b05f0da6f6204bb46ba494
        source:
          path: mail
          repoURL: http://127.0.0.1:44087/.git
          targetRevision: main
    phase: Failed
    retryCount: 1
    startedAt: "2026-12-25T20:41:05Z"
    syncResult:
      resources:
      - group: ""
        hookPhase: Failed
        kind: ConfigMap
        message: namespaces "argocd-missing" not found
        name: mail
        namespace: argocd-missing
        status: SyncFailed
        syncPhase: Sync
        version: v1
      revision: ba0e25e02062ed8629b05f0da6f6204bb46ba494
      source:
        path: mail
        repoURL: http://127.0.0.1:44087/.git
        targetRevision: main
  reconciledAt: "2026-12-25T20:41:09Z"
  resourceHealthSource: appTree
  resources:
  - kind: ConfigMap
    name: mail
    namespace: argocd-missing
    status: OutOfSync
    version: v1
  sourceHydrator: {}
  sourceType: Directory
  summary: {}
  sync:
    comparedTo:
      destination:
        namespace: argocd
        server: https://kubernetes.default.svc
      source:
        path: mail
        repoURL: http://127.0.0.1:44087/.git
        targetRevision: main
    revision: ba0e25e02062ed8629b05f0da6f6204bb46ba494
    status: OutOfSync
