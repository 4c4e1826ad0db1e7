# Objects as the server's source writes them.
now: 2026-01-05T20:00:00Z
tests:
- name: a hanging backup holds up later ones and its schedule
  objects: &queue
  - &running
    apiVersion: velero.io/v1
    kind: Backup
    metadata: {name: daily-1, namespace: velero, labels: {velero.io/schedule-name: daily}}
    status: {phase: InProgress, startTimestamp: "2026-01-05T00:00:00Z", progress: {itemsBackedUp: 12, totalItems: 300}}
  - &new
    apiVersion: velero.io/v1
    kind: Backup
    metadata: {name: manual, namespace: velero, creationTimestamp: "2026-01-05T01:00:00Z"}
    status: {phase: New}
  - &schedule {apiVersion: velero.io/v1, kind: Schedule, metadata: {name: daily, namespace: velero}, spec: {template: {}}}
  findings:
  - object: Backup velero/daily-1
    reason: BackupHanging
    since: 2026-01-05T00:00:00Z
    blocks: [Backup velero/manual, Schedule velero/daily]
    actions: {}
    says: [12 of 300, kubectl rollout restart deployment/velero -n velero]

- name: a backup that makes progress, with another waiting for it
  objects: *queue
  patches:
    Backup velero/daily-1:
      metadata: {managedFields: [{manager: velero, operation: Update, time: "2026-01-05T19:50:00Z"}]}
  findings: []

- name: a restart would fail a restore
  objects:
  - *running
  - {apiVersion: velero.io/v1, kind: Restore, metadata: {name: shop, namespace: velero}, status: {phase: InProgress}}
  findings:
  - {object: Backup velero/daily-1, reason: BackupHanging, says: [Wait for Restore velero/shop first]}

- name: waiting for a plugin
  objects: [*running]
  patches: &plugin
    Backup velero/daily-1: {status: {phase: WaitingForPluginOperations}}
  findings: []

- name: waiting for a plugin long after the timeout
  objects: [*running]
  now: 2026-01-07T00:00:00Z
  patches: *plugin
  findings:
  - {object: Backup velero/daily-1, reason: BackupNotFinishing}

- name: no server takes a backup up
  objects: [*new]
  findings:
  - {object: Backup velero/manual, reason: BackupNotStarted}

- name: an unavailable location counts from its last sync
  objects:
  - &location
    apiVersion: velero.io/v1
    kind: BackupStorageLocation
    metadata: {name: default, namespace: velero, creationTimestamp: "2025-01-01T00:00:00Z"}
    spec: {default: true}
    status: {phase: Unavailable, message: InvalidAccessKeyId, lastSyncedTime: "2026-01-05T09:00:00Z", lastValidationTime: "2026-01-05T19:59:30Z"}
  - *schedule
  - &refused
    apiVersion: velero.io/v1
    kind: Backup
    metadata: {name: daily-2, namespace: velero, creationTimestamp: "2026-01-05T10:00:00Z"}
    status: {phase: FailedValidation}
  findings:
  - object: BackupStorageLocation velero/default
    reason: StorageUnavailable
    since: 2026-01-05T09:00:00Z
    blocks: [Schedule velero/daily]
    says: [InvalidAccessKeyId]

- name: a location that is read-only
  objects: [*location]
  patches:
    BackupStorageLocation velero/default: {spec: {accessMode: ReadOnly}}
  findings: []

- name: an old failure before a completed backup
  objects: [*location, *refused, *running]
  patches:
    BackupStorageLocation velero/default: {status: {phase: Available}}
    Backup velero/daily-1: {status: {phase: Completed}}
  findings: []
