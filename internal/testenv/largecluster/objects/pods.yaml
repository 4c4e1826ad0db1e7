apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: RELEASE-7d9c5b6f48
  labels: &labels
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
    pod-template-hash: 7d9c5b6f48
  annotations: {deployment.kubernetes.io/revision: "1", meta.helm.sh/release-name: RELEASE, meta.helm.sh/release-namespace: NAMESPACE}
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: RELEASE, uid: OWNER, controller: true, blockOwnerDeletion: true}]
spec:
  replicas: 10
  selector: {matchLabels: {app.kubernetes.io/instance: RELEASE, pod-template-hash: 7d9c5b6f48}}
  template: {metadata: {labels: *labels}, spec: {containers: [{name: app, image: "registry.example/app:2.7.0"}]}}
status: {observedGeneration: 1, replicas: 10, fullyLabeledReplicas: 10, readyReplicas: 10, availableReplicas: 10}
---
apiVersion: v1
kind: Pod
metadata:
  name: POD_ID
  generateName: RELEASE-7d9c5b6f48-
  labels:
    helm.sh/chart: app-1.4.2
    app.kubernetes.io/name: app
    app.kubernetes.io/instance: RELEASE
    app.kubernetes.io/version: "2.7.0"
    app.kubernetes.io/managed-by: Helm
    pod-template-hash: 7d9c5b6f48
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: RELEASE-7d9c5b6f48, uid: OWNER, controller: true, blockOwnerDeletion: true}]
spec:
  nodeName: NODE
  serviceAccountName: RELEASE
  securityContext: {runAsNonRoot: true, fsGroup: 2000}
  containers:
  - name: app
    image: registry.example/app:2.7.0
    args: [--config=/etc/app/app.conf]
    envFrom: [{configMapRef: {name: RELEASE}}]
    env:
    - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: RELEASE, key: password}}}
    ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
    livenessProbe: {httpGet: {path: /healthz, port: http}}
    readinessProbe: {httpGet: {path: /readyz, port: http}}
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
    securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: files, mountPath: /etc/app}]
  volumes: [{name: files, configMap: {name: RELEASE-files}}]
status:
  phase: Running
  hostIP: 127.0.0.1
  podIP: 127.0.0.2
  startTime: &then "2026-01-05T10:00:00Z"
  conditions:
  - {type: PodScheduled, status: "True", lastTransitionTime: *then}
  - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: *then}
  - {type: Initialized, status: "True", lastTransitionTime: *then}
  - {type: ContainersReady, status: "True", lastTransitionTime: *then}
  - {type: Ready, status: "True", lastTransitionTime: *then}
  containerStatuses:
  - name: app
    image: registry.example/app:2.7.0
    imageID: registry.example/app@sha256:e39a361844d3b3eaa1c46e8ec4f0835d6ccd5de2a94346592f2951bdfcd497d2
    ready: true
    started: true
    restartCount: 0
    state: {running: {startedAt: *then}}
