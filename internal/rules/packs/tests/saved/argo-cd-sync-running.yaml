# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  creationTimestamp: "2026-12-25T20:40:56Z"
  generation: 16
  name: mail
  namespace: argocd
  resourceVersion: "322"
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
  controllerNamespace: argocd
  health:
    lastTransitionTime: "2026-12-25T20:41:05Z"
    status: Healthy
  history:
  - deployStartedAt: "2026-12-25T20:41:11Z"
    deployedAt: "2026-12-25T20:41:12Z"
    id: 0
    initiatedBy:
      username: unjam
    revision: ba0e25e02062ed8629b05f0da6f6204bb46ba494
    source:
      path: mail
      repoURL: http://127.0.0.1:44087/.git
      targetRevision: main
  operationState:
    finishedAt: "2026-12-25T20:41:12Z"
    message: successfully synced (all tasks run)
    operation:
      initiatedBy:
        automated: true
        username: unjam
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
    phase: Succeeded
    retryCount: 1
    startedAt: "2026-12-25T20:41:11Z"
    syncResult:
      resources:
      - group: ""
        hookPhase: Running
        kind: ConfigMap
        message: configmap/mail created
        name: mail
        namespace: argocd-missing
        status: Synced
        syncPhase: Sync
        version: v1
      revision: ba0e25e02062ed8629b05f0da6f6204bb46ba494
      source:
        path: mail
        repoURL: http://127.0.0.1:44087/.git
        targetRevision: main
  reconciledAt: "2026-12-25T20:41:12Z"
  resourceHealthSource: appTree
  resources:
  - kind: ConfigMap
    name: mail
    namespace: argocd-missing
    status: Synced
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
    status: Synced
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  creationTimestamp: "2026-12-25T20:41:13Z"
  generation: 9
  name: shop
  namespace: argocd
  resourceVersion: "356"
  uid: 50050a70-a38a-4240-a252-255e63dfc6d6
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
      path: shop
      repoURL: http://127.0.0.1:44087/.git
      targetRevision: main
spec:
  destination:
    namespace: argocd
    server: https://kubernetes.default.svc
  project: default
  source:
    path: shop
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
  controllerNamespace: argocd
  health:
    lastTransitionTime: "2026-12-25T20:41:15Z"
    status: Progressing
  operationState:
    message: waiting for healthy state of apps/Deployment/web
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
          path: shop
          repoURL: http://127.0.0.1:44087/.git
          targetRevision: main
    phase: Running
    startedAt: "2026-12-25T00:41:20Z"
    syncResult:
      resources:
      - group: apps
        hookPhase: Running
        images:
        - broken
        kind: Deployment
        message: deployment.apps/web created
        name: web
        namespace: argocd
        status: Synced
        syncPhase: Sync
        version: v1
      revision: ba0e25e02062ed8629b05f0da6f6204bb46ba494
      source:
        path: shop
        repoURL: http://127.0.0.1:44087/.git
        targetRevision: main
  reconciledAt: "2026-12-25T20:41:19Z"
  resourceHealthSource: appTree
  resources:
  - kind: ConfigMap
    name: later
    namespace: argocd
    status: OutOfSync
    syncWave: 1
    version: v1
  - group: apps
    kind: Deployment
    name: web
    namespace: argocd
    status: OutOfSync
    version: v1
  sourceHydrator: {}
  sourceType: Directory
  summary:
    images:
    - broken
  sync:
    comparedTo:
      destination:
        namespace: argocd
        server: https://kubernetes.default.svc
      source:
        path: shop
        repoURL: http://127.0.0.1:44087/.git
        targetRevision: main
    revision: fbdf6a98defc4a557734487ef78c341b287d506a
    status: OutOfSync
