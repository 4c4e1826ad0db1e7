# Objects as the controllers' source writes them.
now: 2026-01-05T20:00:00Z
tests:
- name: a startup taint that nobody removes
  objects:
  - &claim
    apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata: {name: default-x7, finalizers: [karpenter.sh/termination]}
    status:
      nodeName: node-1
      providerID: aws:///eu-west-1a/i-0f31
      conditions:
      - {type: Registered, status: "True"}
      - {type: Initialized, status: Unknown, reason: StartupTaintsExist, message: StartupTaint "cilium" still exists, lastTransitionTime: "2026-01-05T09:00:00Z"}
  findings:
  - {object: NodeClaim default-x7, reason: NodeNotInitialized, actions: {}, says: [cilium, kubectl delete nodeclaim default-x7]}

- name: a node in its first minutes
  objects: [*claim]
  now: 2026-01-05T09:10:00Z
  findings: []

- name: a registration times out by itself
  objects: [*claim]
  patches:
    NodeClaim default-x7:
      status: {conditions: [{type: Registered, status: Unknown}, {type: Initialized, status: Unknown, reason: AwaitingReconciliation, lastTransitionTime: "2026-01-05T09:00:00Z"}]}
  findings: []

- name: drifted and ready, with a pod that asks not to be disrupted
  objects: &with-pod
  - *claim
  - {apiVersion: v1, kind: Node, metadata: {name: node-1}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: train, namespace: ml, annotations: {karpenter.sh/do-not-disrupt: "true"}}
    spec: {nodeName: node-1}
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: elsewhere, namespace: ml, annotations: {karpenter.sh/do-not-disrupt: "true"}}
    spec: {nodeName: node-2}
  patches:
    NodeClaim default-x7:
      status: {conditions: [{type: Initialized, status: "True"}, {type: Drifted, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}]}
  findings: []

- name: a drain meets that pod
  objects: *with-pod
  patches:
    NodeClaim default-x7: &draining
      metadata: &deleted {deletionTimestamp: "2026-01-05T09:00:00Z"}
      status: &drain {conditions: [{type: Drained, status: Unknown, reason: Draining}]}
  findings:
  - object: NodeClaim default-x7
    reason: DrainBlocked
    blocks: [Node node-1]
    actions: {}
    says: [kubectl annotate pod train -n ml karpenter.sh/do-not-disrupt-]
    neverSays: [elsewhere]

- name: a grace period will end the drain
  objects: *with-pod
  patches:
    NodeClaim default-x7: {metadata: *deleted, spec: {terminationGracePeriod: 48h}, status: *drain}
  findings: []

- name: a pod that has finished blocks nothing
  objects: *with-pod
  patches:
    NodeClaim default-x7: *draining
    Pod ml/train: {status: {phase: Succeeded}}
  findings: []

- name: a deletion that takes more than a day
  objects: [*claim]
  now: 2026-01-07T00:00:00Z
  patches:
    NodeClaim default-x7: *draining
  findings:
  - {object: NodeClaim default-x7, reason: DeleteTooSlow, actions: {remove-finalizer: high}}
