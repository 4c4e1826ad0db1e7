# Saved from the running operator by `make test-operators SAVE=1`.
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  annotations:
    rollout.argoproj.io/revision: "2"
  creationTimestamp: "2026-12-25T20:11:00Z"
  generation: 3
  name: web
  namespace: rollouts
  resourceVersion: "462"
  uid: 0796d9fa-97d9-4a12-b908-d4593e142141
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  strategy:
    canary:
      steps:
      - setWeight: 50
      - analysis:
          templates:
          - templateName: errors
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: web:2
        name: web
        resources: {}
status:
  HPAReplicas: 2
  abort: false
  availableReplicas: 2
  blueGreen: {}
  canary: {}
  conditions:
  - lastTransitionTime: "2026-12-25T20:11:06Z"
    lastUpdateTime: "2026-12-25T20:11:06Z"
    message: Rollout has minimum availability
    reason: AvailableReason
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T20:11:21Z"
    lastUpdateTime: "2026-12-25T20:11:21Z"
    message: Rollout is paused
    reason: RolloutPaused
    status: "False"
    type: Paused
  - lastTransitionTime: "2026-12-25T20:11:23Z"
    lastUpdateTime: "2026-12-25T20:11:23Z"
    message: RolloutCompleted
    reason: RolloutCompleted
    status: "True"
    type: Completed
  - lastTransitionTime: "2026-12-25T20:11:23Z"
    lastUpdateTime: "2026-12-25T20:11:23Z"
    message: Rollout is healthy
    reason: RolloutHealthy
    status: "True"
    type: Healthy
  - lastTransitionTime: "2026-12-25T20:11:22Z"
    lastUpdateTime: "2026-12-25T20:11:23Z"
    message: ReplicaSet "web-859687bffd" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  currentPodHash: 859687bffd
  currentStepHash: 6876cd874f
  currentStepIndex: 2
  observedGeneration: "3"
  phase: Healthy
  readyReplicas: 2
  replicas: 2
  selector: app=web
  stableRS: 859687bffd
  updatedReplicas: 2
