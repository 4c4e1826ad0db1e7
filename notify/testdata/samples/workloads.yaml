StatefulSetWedged:
  objects:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: shop, uid: db}
    spec: {replicas: 2, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}}
    status: {replicas: 2, readyReplicas: 1, updatedReplicas: 1, currentRevision: db-6c7f, updateRevision: db-6c7f}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
      namespace: shop
      labels: {controller-revision-hash: db-6c7f, statefulset.kubernetes.io/pod-name: db-0}
      ownerReferences: [{uid: db, controller: true}]
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: db-1
      namespace: shop
      creationTimestamp: &old "2026-01-05T09:00:00Z"
      labels: {controller-revision-hash: db-85d4, statefulset.kubernetes.io/pod-name: db-1}
      ownerReferences: [{uid: db, controller: true}]
    status: &cannot-pull {phase: Pending, containerStatuses: [{name: app, image: "app:2", state: {waiting: {reason: ErrImagePull}}}]}
RolloutStalled:
  objects:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop, uid: web, annotations: &second {deployment.kubernetes.io/revision: "2"}}
    spec: {replicas: 2, template: {spec: {containers: [{name: app, image: "app:2"}]}}}
    status:
      {replicas: 3, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2,
       conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, lastTransitionTime: *old}]}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: web-6c7f
      namespace: shop
      annotations: {deployment.kubernetes.io/revision: "1"}
      ownerReferences: &of-web [{uid: web, controller: true}]
    spec: {template: {metadata: {labels: {pod-template-hash: 6c7f}}, spec: {containers: [{name: app, image: "app:1"}]}}}
    status: {availableReplicas: 2}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web-85d4, namespace: shop, uid: new, labels: &new {pod-template-hash: 85d4}, annotations: *second, ownerReferences: *of-web}
  - apiVersion: v1
    kind: Pod
    metadata: {name: web-85d4-x7k2p, namespace: shop, labels: *new, ownerReferences: [{uid: new, controller: true}]}
    status: *cannot-pull
JobBlocksCronJob:
  objects:
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: report, namespace: shop, uid: report}
    spec: {schedule: "0 * * * *", concurrencyPolicy: Forbid}
    status: {lastScheduleTime: *old, active: [{name: report-9, uid: nine}]}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: report-9, namespace: shop, uid: nine, creationTimestamp: *old, ownerReferences: [{uid: report, controller: true}]}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: report-9-x7k2p
      namespace: shop
      labels: {batch.kubernetes.io/controller-uid: nine}
      ownerReferences: [{uid: nine, controller: true}]
    status: {phase: Running}
LeaderLockAbandoned:
  objects:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: operator-lock, namespace: shop, ownerReferences: [{apiVersion: v1, kind: Pod, name: operator-x7k2p, uid: x}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: operator-x7k2p, namespace: shop, uid: x, creationTimestamp: *old}
    status: {phase: Failed, reason: Evicted, message: The node was low on memory.}
