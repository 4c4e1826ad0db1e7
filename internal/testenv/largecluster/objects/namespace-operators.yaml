apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: team, finalizers: [finalizers.fluxcd.io]}
spec: {interval: 1m, timeout: 60s, ref: {branch: main}, url: "https://git.example/NAMESPACE"}
status:
  observedGeneration: 1
  artifact: {revision: "main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c", size: 25700, lastUpdateTime: "2026-01-05T10:00:00Z"}
  conditions: [{type: Ready, status: "True", reason: Succeeded, message: "stored artifact",
    observedGeneration: 1, lastTransitionTime: "2026-01-05T10:00:00Z"}]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, finalizers: [finalizers.fluxcd.io]}
spec: {interval: 10m, path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: team}}
status:
  observedGeneration: 1
  lastAppliedRevision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
  lastAttemptedRevision: main@sha1:ecefe73681a03791a6a0d877ee3463f93e21411c
  conditions: [{type: Ready, status: "True", reason: ReconciliationSucceeded, message: "Applied revision",
    observedGeneration: 1, lastTransitionTime: "2026-01-05T10:00:00Z"}]
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: ca}
spec: {ca: {secretName: ca}}
status:
  conditions: [{type: Ready, status: "True", reason: KeyPairVerified, message: "Signing CA verified",
    observedGeneration: 1, lastTransitionTime: "2026-01-05T10:00:00Z"}]
