TerraformLockHeld:
  objects:
  - &lock
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata:
      name: lock-tfstate-default-network
      namespace: infra
      annotations:
        app.terraform.io/lock-info: >-
          {"ID":"5d0c7e1a","Operation":"OperationTypeApply","Who":"ci@runner-7","Version":"1.11.5","Created":"2026-01-05T09:00:00Z"}
    spec: {holderIdentity: 5d0c7e1a}
  - &state {apiVersion: v1, kind: Secret, metadata: {name: tfstate-default-network, namespace: infra}}
TerraformLockHeld-state-missing:
  objects: [*lock, {<<: *state, metadata: {name: tfstate-default-dns, namespace: infra}}]
TerraformLockHeld-holder-dead:
  objects:
  - *lock
  - *state
  - {apiVersion: v1, kind: Pod, metadata: {name: runner-7, namespace: infra}, status: {phase: Failed}}
TerraformLockHeld-holder-running:
  objects:
  - *lock
  - *state
  - {apiVersion: v1, kind: Pod, metadata: {name: runner-7, namespace: infra}, status: {phase: Running}}
LeaseExpired:
  objects:
  - &expired
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata: {name: billing-leader, namespace: shop}
    spec: &stale {holderIdentity: billing-0, leaseDurationSeconds: 15, renewTime: "2026-01-05T09:00:00.000000Z"}
LeaseNotRenewed:
  objects:
  - *expired
  - {apiVersion: v1, kind: Pod, metadata: {name: billing-0, namespace: shop}, status: {phase: Running}}
NodeLeaseOrphaned:
  objects:
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata: {name: worker-3, namespace: kube-node-lease}
    spec: {<<: *stale, holderIdentity: worker-3}
