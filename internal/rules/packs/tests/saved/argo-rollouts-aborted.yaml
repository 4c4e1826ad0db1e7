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
  resourceVersion: "384"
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
  abort: true
  abortedAt: "2026-12-25T20:11:12Z"
  availableReplicas: 2
  blueGreen: {}
  canary:
    currentStepAnalysisRunStatus:
      message: Metric "errors" assessed Inconclusive due to inconclusive (1) > inconclusiveLimit
        (0)
      name: web-859687bffd-2-1
      status: Inconclusive
  conditions:
  - lastTransitionTime: "2026-12-25T20:11:06Z"
    lastUpdateTime: "2026-12-25T20:11:06Z"
    message: Rollout has minimum availability
    reason: AvailableReason
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T20:11:07Z"
    lastUpdateTime: "2026-12-25T20:11:07Z"
    message: Rollout is not healthy
    reason: RolloutHealthy
    status: "False"
    type: Healthy
  - lastTransitionTime: "2026-12-25T20:11:07Z"
    lastUpdateTime: "2026-12-25T20:11:07Z"
    message: RolloutCompleted
    reason: RolloutCompleted
    status: "False"
    type: Completed
  - lastTransitionTime: "2026-12-25T20:11:09Z"
    lastUpdateTime: "2026-12-25T20:11:09Z"
    message: Rollout is paused
    reason: RolloutPaused
    status: "True"
    type: Paused
  - lastTransitionTime: "2026-12-25T20:11:12Z"
    lastUpdateTime: "2026-12-25T20:11:12Z"
    message: Rollout aborted update to revision 2
    reason: RolloutAborted
    status: "False"
    type: Progressing
  currentPodHash: 859687bffd
  currentStepHash: 6876cd874f
  currentStepIndex: 0
  message: 'RolloutAborted: Rollout aborted update to revision 2'
  observedGeneration: "3"
  phase: Degraded
  readyReplicas: 2
  replicas: 2
  selector: app=web
  stableRS: cb5d95cc5
