# A small, made-up dump: go run ./cmd/unjam audit --from examples/stuck-cluster.yaml
apiVersion: v1
kind: List
items:
# A Terraform lock whose runner was killed, and the state that it guards.
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    name: lock-tfstate-default-network
    namespace: infra
    uid: 0b6f1c52-8d1e-4a37-9f0c-6e2a7d4b9c11
    creationTimestamp: "2024-11-04T09:12:40Z"
    labels: {tfstate: "true", tfstateSecretSuffix: network, tfstateWorkspace: default}
    annotations:
      app.terraform.io/lock-info: >-
        {"ID":"5d0c7e1a-93b4-6f28-c1d7-40a9e8b2f635","Operation":"OperationTypeApply",
        "Who":"runner@network-apply-x7k2p","Version":"1.11.5","Created":"2025-03-10T21:04:11Z"}
  spec: {holderIdentity: 5d0c7e1a-93b4-6f28-c1d7-40a9e8b2f635}
- apiVersion: v1
  kind: Pod
  metadata: {name: network-apply-x7k2p, namespace: infra, creationTimestamp: "2025-03-10T21:03:58Z"}
  spec:
    containers: [{name: tofu, image: registry.example.com/tofu-runner:1.11.5}]
  status:
    phase: Failed
    startTime: "2025-03-10T21:03:58Z"
    containerStatuses:
    - name: tofu
      state:
        terminated: {reason: OOMKilled, exitCode: 137, startedAt: "2025-03-10T21:04:02Z", finishedAt: "2025-03-10T21:09:30Z"}
- apiVersion: v1
  kind: Secret
  metadata:
    name: tfstate-default-network
    namespace: infra
    labels: {tfstate: "true", tfstateSecretSuffix: network, tfstateWorkspace: default}

# A namespace that waits for an instance, which waits for a binding that the broker will not unbind.
- apiVersion: v1
  kind: Namespace
  metadata: {name: reports, uid: 3e9a5d70-2c4b-4f81-a6d3-1b8c0f7e5a22, deletionTimestamp: "2025-03-10T15:30:00Z"}
  spec: {finalizers: [kubernetes]}
  status: {phase: Terminating}
- apiVersion: servicecatalog.k8s.io/v1beta1
  kind: ServiceInstance
  metadata:
    name: archive
    namespace: reports
    uid: 8c2d4f96-7a05-4b1e-b3c8-9d6e1a0f4c33
    deletionTimestamp: "2025-03-10T15:30:05Z"
    finalizers: [kubernetes-incubator/service-catalog]
  spec: {clusterServiceClassExternalName: object-storage, externalID: 61f0b3a8-d5c2-4e79-8a14-c7b9e2d05f44}
  status:
    deprovisionStatus: Required
    conditions:
    - {type: Ready, status: "False", reason: DeprovisionBlockedByExistingCredentials, lastTransitionTime: "2025-03-10T15:30:06Z"}
- apiVersion: servicecatalog.k8s.io/v1beta1
  kind: ServiceBinding
  metadata:
    name: archive-writer
    namespace: reports
    uid: f47b0e13-6d98-4c2a-85f1-2a3c9b7d6e55
    deletionTimestamp: "2025-03-10T15:30:05Z"
    finalizers: [kubernetes-incubator/service-catalog]
  spec: {instanceRef: {name: archive}, secretName: archive-writer, externalID: a25e8c47-0f3b-4d61-97ea-5b4d1c8f3066}
  status:
    unbindStatus: Required
    conditions:
    - type: Ready
      status: Unknown
      reason: UnbindCallFailed
      message: "Error unbinding from ServiceInstance archive: Status: 422; ErrorMessage: AsyncRequired"
      lastTransitionTime: "2025-03-10T15:30:07Z"
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: catalog-controller-manager, namespace: catalog}
  spec: {replicas: 1}
  status: {readyReplicas: 1}

# A database that Crossplane cannot delete, because its credentials went first.
- apiVersion: rds.aws.upbound.io/v1beta1
  kind: Instance
  metadata:
    name: orders-staging
    uid: 19c6a7d4-b8e0-4532-9c7f-e0d3f5a2b877
    deletionTimestamp: "2025-03-11T08:15:00Z"
    finalizers: [finalizer.managedresource.crossplane.io]
    annotations: {crossplane.io/external-name: orders-staging-7f3a}
  spec: {deletionPolicy: Delete, forProvider: {region: eu-west-1}}
  status:
    conditions:
    - type: Synced
      status: "False"
      reason: ReconcileError
      message: 'connect failed: ProviderConfig "staging" not found'
      lastTransitionTime: "2025-03-11T08:15:02Z"
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: provider-aws-rds, namespace: crossplane-system}
  spec: {replicas: 1}
  status: {readyReplicas: 1}

# Nothing is wrong with these.
- apiVersion: v1
  kind: Namespace
  metadata: {name: infra}
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    name: lock-tfstate-default-dns
    namespace: infra
    creationTimestamp: "2024-11-04T09:20:15Z"
    labels: {tfstate: "true", tfstateSecretSuffix: dns, tfstateWorkspace: default}
  spec: {}
