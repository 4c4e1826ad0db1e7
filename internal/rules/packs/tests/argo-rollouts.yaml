# Objects as the controller's source writes them. argo-rollouts-saved.yaml has objects from the running controller.
now: 2026-01-05T12:00:00Z
tests:
- name: an aborted update
  objects:
  - &aborted
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {name: web, namespace: shop, generation: 2}
    status:
      observedGeneration: "2"
      phase: Degraded
      abort: true
      abortedAt: "2026-01-05T09:00:00Z"
      currentPodHash: new
      stableRS: old
      conditions:
      - {type: Progressing, status: "False", reason: RolloutAborted, message: Metric "errors" assessed Failed}
  findings:
  - object: Rollout shop/web
    reason: RolloutAborted
    since: 2026-01-05T09:00:00Z
    actions: {retry-rollout: medium}
    says: [set status.abort to false]

- name: an inconclusive analysis
  objects: [*aborted]
  patches:
    Rollout shop/web:
      status: {abort: null, phase: Paused, conditions: null, pauseConditions: [{reason: InconclusiveAnalysisRun, startTime: "2026-01-05T09:00:00Z"}]}
  findings:
  - {object: Rollout shop/web, reason: AnalysisInconclusive, since: 2026-01-05T09:00:00Z, actions: {abort-rollout: medium}}

- name: an inconclusive experiment
  objects: [*aborted]
  patches:
    Rollout shop/web:
      status: {abort: null, phase: Paused, conditions: null, pauseConditions: [{reason: InconclusiveExperiment, startTime: "2026-01-05T09:00:00Z"}]}
  findings:
  - {object: Rollout shop/web, reason: AnalysisInconclusive}

- name: a pause step
  objects: [*aborted]
  patches:
    Rollout shop/web:
      status: {abort: null, phase: Paused, conditions: null, pauseConditions: [{reason: CanaryPauseStep, startTime: "2026-01-01T09:00:00Z"}]}
  findings: []
  working: {Rollout shop/web: false}

- name: a blue-green pause
  objects: [*aborted]
  patches:
    Rollout shop/web:
      status: {abort: null, phase: Paused, conditions: null, pauseConditions: [{reason: BlueGreenPause, startTime: "2026-01-01T09:00:00Z"}]}
  findings: []

- name: past its deadline
  objects: [*aborted]
  patches:
    Rollout shop/web:
      status: &late
        abort: null
        conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, lastTransitionTime: "2026-01-05T09:00:00Z"}]
  findings:
  - {object: Rollout shop/web, reason: ProgressDeadlineExceeded, actions: {}}

- name: past the deadline of an earlier generation
  objects: [*aborted]
  patches:
    Rollout shop/web: {metadata: {generation: 3}, status: *late}
  findings: []

- name: a spec that is refused
  objects: [*aborted]
  patches:
    Rollout shop/web:
      status:
        abort: null
        conditions: [{type: InvalidSpec, status: "True", message: service "canary" not found, lastTransitionTime: "2026-01-05T09:00:00Z"}]
  findings:
  - {object: Rollout shop/web, reason: InvalidSpec}

- name: healthy
  objects: [*aborted]
  patches:
    Rollout shop/web: {status: {abort: null, phase: Healthy, conditions: null}}
  findings: []
  working: {Rollout shop/web: true}
