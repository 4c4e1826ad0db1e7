# Each object is owned by the one before it, where it names an owner.
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: NAMESPACE-RELEASE, finalizers: [finalizers.fluxcd.io]}
spec: {chart: ./charts/app, version: "*", interval: 10m, sourceRef: {kind: GitRepository, name: team}}
status:
  observedGeneration: 1
  observedChartName: app
  artifact: {revision: 1.4.2, size: 25700, lastUpdateTime: "2026-01-05T10:00:00Z"}
  conditions: [{type: Ready, status: "True", reason: ChartPackageSucceeded, message: "packaged 'app' chart with version '1.4.2'",
    observedGeneration: 1, lastTransitionTime: "2026-01-05T10:00:00Z"}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: RELEASE, finalizers: [finalizers.fluxcd.io]}
spec:
  interval: 10m
  chart: {spec: {chart: ./charts/app, sourceRef: {kind: GitRepository, name: team}}}
  values: {replicaCount: 10, ingress: {host: RELEASE.example}}
status:
  observedGeneration: 1
  helmChart: NAMESPACE/NAMESPACE-RELEASE
  storageNamespace: NAMESPACE
  lastAttemptedRevision: 1.4.2
  history: [{name: RELEASE, namespace: NAMESPACE, chartName: app, chartVersion: 1.4.2, status: deployed, lastDeployed: "2026-01-05T10:00:00Z"}]
  conditions: [{type: Ready, status: "True", reason: UpgradeSucceeded, message: "Helm upgrade succeeded for release NAMESPACE/RELEASE",
    observedGeneration: 1, lastTransitionTime: "2026-01-05T10:00:00Z"}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: RELEASE}
spec: {dnsNames: [RELEASE.example], issuerRef: {name: ca}, secretName: RELEASE-tls}
status:
  revision: 1
  notBefore: "2026-01-05T10:00:00Z"
  renewalTime: "2099-01-05T10:00:00Z"
  notAfter: "2099-02-05T10:00:00Z"
  conditions: [{type: Ready, status: "True", reason: Ready, message: "Certificate is up to date and has not expired",
    observedGeneration: 1, lastTransitionTime: "2026-01-05T10:00:00Z"}]
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata:
  name: RELEASE-1
  annotations: {cert-manager.io/certificate-name: RELEASE, cert-manager.io/certificate-revision: "1"}
  ownerReferences: [{apiVersion: cert-manager.io/v1, kind: Certificate, name: RELEASE, uid: OWNER, controller: true, blockOwnerDeletion: true}]
spec: {issuerRef: {name: ca}, request: PEM}
status:
  certificate: PEM
  ca: PEM
  conditions: [{type: Ready, status: "True", reason: Issued, message: "Certificate fetched from issuer successfully",
    observedGeneration: 1, lastTransitionTime: "2026-01-05T10:00:00Z"}]
