# No built-in rule waits for an Application, so only a re-check shows this pause.
SyncHeldOnPurpose:
  recheck: {apiVersion: argoproj.io/v1alpha1, kind: Application, namespace: argocd, name: shop}
  objects:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: shop, namespace: argocd}
    operation: {sync: {}}
    status:
      operationState: {phase: Running, startedAt: "2026-01-05T09:00:00Z", message: Sync operation blocked by sync window}
