apiVersion: unjam.io/v1
columns:
  object: Release unjam/proxy
  reason: HelmDrift
  since: "2026-12-25T12:13:14Z"
  state: Open
kind: Finding
metadata:
  name: 0236bdfbd5
spec:
  changedAt: "2026-12-25T12:13:16.670346Z"
  id: builn5sz
  instance: 38fd546e-5d59-45e3-a3ec-59bda86cb672/2/deployed
  message:
    channel: C0OPS
    shows: eeb73777f20c
    toldAt: "2026-12-25T12:13:17.850818Z"
    ts: "1798200797.852367"
  openedAt: "2026-12-25T12:13:16.670346Z"
  report:
    actions:
    - consequences:
      - Deployment unjam/proxy restarts its pods.
      - 'Service unjam/proxy: add .spec.ports[port=443,protocol=UDP].'
      - 'Deployment unjam/proxy: add .spec.template.spec.containers[name=proxy].ports[containerPort=8443,protocol=UDP].'
      - Helm gets no new revision.
      digest: 9c061742da38ac789523
      name: repair
      risk: medium
    advice:
    - 'To see which of your values are live: unjam trace proxy -n unjam'
    blocks: []
    changes:
    - live: ""
      manager: ""
      object:
        apiVersion: v1
        kind: Service
        name: proxy
        namespace: unjam
      path: .spec.ports[port=443,protocol=UDP]
      type: missing
      want: '{"name":"http3","port":443,"protocol":"UDP","targetPort":"http3"}'
    - live: ""
      manager: ""
      object:
        apiVersion: apps/v1
        kind: Deployment
        name: proxy
        namespace: unjam
      path: .spec.template.spec.containers[name=proxy].ports[containerPort=8443,protocol=UDP]
      type: missing
      want: '{"containerPort":8443,"name":"http3","protocol":"UDP"}'
    check: helm
    evidence:
    - Revision 2 (chart proxy 1.0.0) was deployed at 2026-12-25 12:13 UTC.
    - Helm's merge tells list items apart by one field, such as a port's number, and
      here two items share it. So the upgrade succeeded, but lost one item or wrote
      to the other.
    - 'Upgrading again will not help: the same merge finds nothing to change.'
    id: 0236bdfbd5
    object:
      apiVersion: helm.sh/v3
      kind: Release
      name: proxy
      namespace: unjam
    reason: HelmDrift
    severity: warning
    since: "2026-12-25T12:13:14Z"
    summary: The cluster differs from Helm release proxy in Service proxy and Deployment
      proxy.
  silence:
    by:
      id: U0SECOND
      name: second
    while: fca94d311643
  state: Open
  targets:
    repair:
    - kind: services
      namespace: unjam
    - kind: deployments.apps
      namespace: unjam
---
apiVersion: unjam.io/v1
columns:
  object: ServiceBinding unjam/reports-writer
  reason: UnbindNeedsAsync
  since: "2026-12-24T18:13:12Z"
  state: Open
kind: Finding
metadata:
  name: 3e7c591157
spec:
  changedAt: "2026-12-25T12:13:16.670346Z"
  id: s7xgxckp
  instance: 4bffd602-9f3f-4288-b25c-ccb219f2a86f/deleting
  message:
    channel: C0OPS
    shows: 2d234b0f23b7
    toldAt: "2026-12-25T12:13:17.786176Z"
    ts: "1798200797.788143"
  openedAt: "2026-12-25T12:13:16.670346Z"
  report:
    actions:
    - consequences:
      - ServiceInstance unjam/reports-bucket will be deprovisioned once no binding
        is left. The broker then deletes the database or bucket behind it, with its
        data.
      - The broker is not told. Any credentials that it issued for this binding stay
        valid until someone revokes them there.
      - Secret reports-writer goes with the binding, if the binding still owns it.
      - ServiceBinding unjam/reports-writer is removed for good, and Kubernetes deletes
        whatever it owns.
      digest: 89ccfaae0222aa26d1a7
      externalID: d94a3f60-1b7c-4e28-8c35-f0a2b6d9e713
      name: abandon
      risk: high
    advice:
    - Turn on the AsyncBindingOperations feature gate of the Service Catalog controller
      (chart value asyncBindingOperationsEnabled=true). The service class must also
      be bindingRetrievable. The unbind then goes through by itself.
    - That helps only while unbindStatus is Required. By default the controller gives
      up after 7 days.
    - ServiceInstance unjam/reports-bucket is being deleted too. However its last
      binding goes, it is then deprovisioned, so save its data first.
    blocks:
    - apiVersion: servicecatalog.k8s.io/v1beta1
      kind: ServiceInstance
      name: reports-bucket
      namespace: unjam
    changes: []
    check: conditions
    evidence:
    - 'Condition Ready is Unknown (UnbindCallFailed): Error unbinding from ServiceInstance
      reports-bucket: Status: 422; ErrorMessage: AsyncRequired; Description: This
      service plan requires client support for asynchronous service operations.; ResponseError:
      <nil>'
    - It is held by finalizer kubernetes-incubator/service-catalog, which belongs
      to Service Catalog.
    - 'Its controller seems to be gone: no Deployment or StatefulSet looks like it.
      It may run outside the cluster or under another name.'
    id: 3e7c591157
    object:
      apiVersion: servicecatalog.k8s.io/v1beta1
      kind: ServiceBinding
      name: reports-writer
      namespace: unjam
    reason: UnbindNeedsAsync
    severity: warning
    since: "2026-12-24T18:13:12Z"
    summary: 'ServiceBinding unjam/reports-writer cannot be deleted: the broker only
      unbinds asynchronously, and Service Catalog is not set up to ask for that.'
  state: Open
  targets:
    abandon:
    - kind: servicebindings.servicecatalog.k8s.io
      namespace: unjam
---
apiVersion: unjam.io/v1
columns:
  object: Lease unjam/lock-tfstate-default-network
  reason: TerraformLockHeld
  since: "2026-12-25T09:13:12Z"
  state: Resolved
kind: Finding
metadata:
  name: 7a66e53959
spec:
  changedAt: "2026-12-25T12:13:21.093352Z"
  id: fcjcfhhb
  instance: 7TZTSZW36VQTYJQLE2KA654IJE
  message:
    channel: C0OPS
    shows: acbac5275fd0
    toldAt: "2026-12-25T12:13:17.649955Z"
    ts: "1798200797.657458"
  openedAt: "2026-12-25T12:13:16.670346Z"
  refused:
  - U0GUEST
  report:
    actions:
    - consequences:
      - 'The state Secret is missing: the next apply starts from an empty state and
        tries to create everything again.'
      - 'If the holder is still running, unlocking does not stop it: it can still
        write the state and overwrite the next run''s.'
      - The lock of ci@runner is released, and any waiting run starts. The Lease stays.
      digest: a085a10ac51ff2da406a
      name: unlock
      risk: medium
    advice:
    - Restore Secret unjam/tfstate-default-network from a backup before you unlock,
      unless this state was empty.
    - Make sure that the run by ci@runner has ended before you unlock.
    - 'Run a plan before the next apply: a killed run can leave what it created out
      of the state.'
    blocks: []
    changes: []
    check: leases
    evidence:
    - The lock's ID is 7TZTSZW36VQTYJQLE2KA654IJE, from Terraform or OpenTofu 1.11.5.
    - The lock was taken at 2026-12-25 09:13 UTC.
    - 'Whether the holder is alive is unknown: no pod was found by its name. It may
      be a laptop, a CI runner or a pod that was deleted.'
    - The state Secret unjam/tfstate-default-network does not exist. Without it init
      and even force-unlock fail, and after unlocking the next apply tries to create
      everything again.
    id: 7a66e53959
    object:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      name: lock-tfstate-default-network
      namespace: unjam
    reason: TerraformLockHeld
    severity: critical
    since: "2026-12-25T09:13:12Z"
    summary: Terraform state tfstate-default-network is locked by ci@runner for apply,
      and its state Secret is missing.
  state: Resolved
  targets:
    unlock:
    - kind: leases.coordination.k8s.io
      namespace: unjam
---
apiVersion: unjam.io/v1
columns:
  object: Lease unjam/lock-tfstate-default-dns
  reason: TerraformLockHeld
  since: "2026-12-25T09:13:12Z"
  state: Open
kind: Finding
metadata:
  name: e7225f51ad
spec:
  changedAt: "2026-12-25T12:13:16.670346Z"
  id: vhuvuh74
  instance: AUN3LMH4GOMRF7LAV5LRPK4IOT
  message:
    channel: C0OPS
    shows: be044ea2bbbf
    toldAt: "2026-12-25T12:13:17.716378Z"
    ts: "1798200797.719669"
  openedAt: "2026-12-25T12:13:16.670346Z"
  report:
    actions:
    - consequences:
      - 'The state Secret is missing: the next apply starts from an empty state and
        tries to create everything again.'
      - 'If the holder is still running, unlocking does not stop it: it can still
        write the state and overwrite the next run''s.'
      - The lock of ci@runner is released, and any waiting run starts. The Lease stays.
      digest: f9ac223f741bf005a005
      name: unlock
      risk: medium
    advice:
    - Restore Secret unjam/tfstate-default-dns from a backup before you unlock, unless
      this state was empty.
    - Make sure that the run by ci@runner has ended before you unlock.
    - 'Run a plan before the next apply: a killed run can leave what it created out
      of the state.'
    blocks: []
    changes: []
    check: leases
    evidence:
    - The lock's ID is AUN3LMH4GOMRF7LAV5LRPK4IOT, from Terraform or OpenTofu 1.11.5.
    - The lock was taken at 2026-12-25 09:13 UTC.
    - 'Whether the holder is alive is unknown: no pod was found by its name. It may
      be a laptop, a CI runner or a pod that was deleted.'
    - The state Secret unjam/tfstate-default-dns does not exist. Without it init and
      even force-unlock fail, and after unlocking the next apply tries to create everything
      again.
    id: e7225f51ad
    object:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      name: lock-tfstate-default-dns
      namespace: unjam
    reason: TerraformLockHeld
    severity: critical
    since: "2026-12-25T09:13:12Z"
    summary: Terraform state tfstate-default-dns is locked by ci@runner for apply,
      and its state Secret is missing.
  silence:
    by:
      id: U0SECOND
      name: second
    until: "2026-12-26T12:13:19.399689Z"
  state: Open
  targets:
    unlock:
    - kind: leases.coordination.k8s.io
      namespace: unjam
---
apiVersion: unjam.io/v1
columns:
  object: 3 open findings, 1 gap
  reason: LastAudit
  since: "2026-12-25T12:13:21Z"
  state: '-'
kind: Finding
metadata:
  name: last-audit
overview:
  auditedAt: "2026-12-25T12:13:21.093352Z"
  channel:
    toldGaps:
      6ab9e1fc6325: "2026-12-25T12:13:21.933774Z"
  gaps: 1
  open:
  - count: 1
    reason: HelmDrift
    severity: warning
  - count: 1
    reason: TerraformLockHeld
    severity: critical
  - count: 1
    reason: UnbindNeedsAsync
    severity: warning
---
apiVersion: unjam.io/v1
kind: Fix
metadata:
  labels:
    unjam.io/finding: 3e7c591157
  name: 3e7c591157-s7xgxckp-89ccfaae0222aa26d1a7-1
spec:
  action:
    consequences:
    - ServiceInstance unjam/reports-bucket will be deprovisioned once no binding is
      left. The broker then deletes the database or bucket behind it, with its data.
    - The broker is not told. Any credentials that it issued for this binding stay
      valid until someone revokes them there.
    - Secret reports-writer goes with the binding, if the binding still owns it.
    - ServiceBinding unjam/reports-writer is removed for good, and Kubernetes deletes
      whatever it owns.
    digest: 89ccfaae0222aa26d1a7
    externalID: d94a3f60-1b7c-4e28-8c35-f0a2b6d9e713
    name: abandon
    risk: high
  attempt: 1
  check: conditions
  finding: 3e7c591157
  object:
    apiVersion: servicecatalog.k8s.io/v1beta1
    kind: ServiceBinding
    name: reports-writer
    namespace: unjam
  occurrence: s7xgxckp
  reason: UnbindNeedsAsync
status:
  approvals:
  - actor:
      id: U0ONCALL
      name: oncall
    seal: a169085762db1a092d64c2f8a681d77888aa118785f8da7b903b05d7f59726da
    time: "2026-12-25T12:13:20.625785Z"
  phase: Pending
---
apiVersion: unjam.io/v1
kind: Fix
metadata:
  labels:
    unjam.io/finding: 7a66e53959
  name: 7a66e53959-fcjcfhhb-a085a10ac51ff2da406a-1
spec:
  action:
    consequences:
    - 'The state Secret is missing: the next apply starts from an empty state and
      tries to create everything again.'
    - 'If the holder is still running, unlocking does not stop it: it can still write
      the state and overwrite the next run''s.'
    - The lock of ci@runner is released, and any waiting run starts. The Lease stays.
    digest: a085a10ac51ff2da406a
    name: unlock
    risk: medium
  attempt: 1
  check: leases
  finding: 7a66e53959
  object:
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    name: lock-tfstate-default-network
    namespace: unjam
  occurrence: fcjcfhhb
  reason: TerraformLockHeld
status:
  approvals:
  - actor:
      id: U0ONCALL
      name: oncall
    seal: 999a7a858d77af0dd73c5bbe3b7773161ae2aa171c7a0143ef079b891f6e5543
    time: "2026-12-25T12:13:18.600851Z"
  cleared: true
  finishedAt: "2026-12-25T12:13:19.193140Z"
  outcome: A re-check finds nothing wrong any more.
  phase: Applied
  startedAt: "2026-12-25T12:13:18.929395Z"
  steps:
  - description: remove the holder and the lock annotation from Lease unjam/lock-tfstate-default-network
    earlier:
    - 'spec.holderIdentity: 7TZTSZW36VQTYJQLE2KA654IJE'
    - 'app.terraform.io/lock-info: {"Created":"2026-12-25T09:13:12Z","ID":"7TZTSZW36VQTYJQLE2KA654IJE","Operation":"OperationTypeApply","Version":"1.11.5","Who":"ci@runner"}'
    object:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      name: lock-tfstate-default-network
      namespace: unjam
    resource: leases
    resourceVersion: "220"
    state: done
    uid: a67c868e-4a80-4012-a488-3341c6da1af7
    verb: patch
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: opened
    unjam.io/finding: e7225f51ad
  name: "000000000001"
spec:
  entry: '{"seq":1,"time":"2026-12-25T12:13:17.184342Z","event":"opened","finding":"e7225f51ad","actor":{"id":"unjam","name":"audit"},"action":"","cluster":"prod","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-dns"},"reason":"TerraformLockHeld","occurrence":"vhuvuh74","detail":"Terraform
    state tfstate-default-dns is locked by ci@runner for apply, and its state Secret
    is missing.","previous":""}'
  hash: 10a81a3bac9d737b6b0ac3def4287821ebb7fca0f25238faa942f9831f08bd18
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: opened
    unjam.io/finding: 7a66e53959
  name: "000000000002"
spec:
  entry: '{"seq":2,"time":"2026-12-25T12:13:17.352529Z","event":"opened","finding":"7a66e53959","actor":{"id":"unjam","name":"audit"},"action":"","cluster":"prod","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-network"},"reason":"TerraformLockHeld","occurrence":"fcjcfhhb","detail":"Terraform
    state tfstate-default-network is locked by ci@runner for apply, and its state
    Secret is missing.","previous":"10a81a3bac9d737b6b0ac3def4287821ebb7fca0f25238faa942f9831f08bd18"}'
  hash: 45747498b3aed6d00f7ec3ad90a40453c35d526b14ffdeb3ab2d52581aa626e5
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: opened
    unjam.io/finding: 3e7c591157
  name: "000000000003"
spec:
  entry: '{"seq":3,"time":"2026-12-25T12:13:17.422472Z","event":"opened","finding":"3e7c591157","actor":{"id":"unjam","name":"audit"},"action":"","cluster":"prod","object":{"apiVersion":"servicecatalog.k8s.io/v1beta1","kind":"ServiceBinding","namespace":"unjam","name":"reports-writer"},"reason":"UnbindNeedsAsync","occurrence":"s7xgxckp","detail":"ServiceBinding
    unjam/reports-writer cannot be deleted: the broker only unbinds asynchronously,
    and Service Catalog is not set up to ask for that.","previous":"45747498b3aed6d00f7ec3ad90a40453c35d526b14ffdeb3ab2d52581aa626e5"}'
  hash: 9c0212ad7bfd3754c247d2b27c71cba98d39bcddf32bb7ba9ba044ebfa961042
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: opened
    unjam.io/finding: 0236bdfbd5
  name: "000000000004"
spec:
  entry: '{"seq":4,"time":"2026-12-25T12:13:17.489115Z","event":"opened","finding":"0236bdfbd5","actor":{"id":"unjam","name":"audit"},"action":"","cluster":"prod","object":{"apiVersion":"helm.sh/v3","kind":"Release","namespace":"unjam","name":"proxy"},"reason":"HelmDrift","occurrence":"builn5sz","detail":"The
    cluster differs from Helm release proxy in Service proxy and Deployment proxy.","previous":"9c0212ad7bfd3754c247d2b27c71cba98d39bcddf32bb7ba9ba044ebfa961042"}'
  hash: 6931be77e974b09c8db1687be8ada08197f00eaf5f644ea27e3b3bd9d380de7d
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: refused
    unjam.io/finding: 7a66e53959
  name: "000000000005"
spec:
  entry: '{"seq":5,"time":"2026-12-25T12:13:18.402849Z","event":"refused","finding":"7a66e53959","actor":{"id":"U0GUEST","name":"guest"},"action":"unlock","cluster":"prod","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-network"},"reason":"TerraformLockHeld","occurrence":"fcjcfhhb","detail":"You
    are not one of unjam''s approvers.","digest":"a085a10ac51ff2da406a","previous":"6931be77e974b09c8db1687be8ada08197f00eaf5f644ea27e3b3bd9d380de7d"}'
  hash: d7948f3156d6a3562bc3a328d25c30238682a509641aa473fa81e6ae6a899bd8
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: approved
    unjam.io/finding: 7a66e53959
  name: "000000000006"
spec:
  entry: '{"seq":6,"time":"2026-12-25T12:13:18.607194Z","event":"approved","finding":"7a66e53959","actor":{"id":"U0ONCALL","name":"oncall"},"action":"unlock","cluster":"prod","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-network"},"reason":"TerraformLockHeld","occurrence":"fcjcfhhb","fix":"7a66e53959-fcjcfhhb-a085a10ac51ff2da406a-1","risk":"medium","digest":"a085a10ac51ff2da406a","consequences":["The
    state Secret is missing: the next apply starts from an empty state and tries to
    create everything again.","If the holder is still running, unlocking does not
    stop it: it can still write the state and overwrite the next run''s.","The lock
    of ci@runner is released, and any waiting run starts. The Lease stays."],"approvers":[{"id":"U0ONCALL","name":"oncall"}],"previous":"d7948f3156d6a3562bc3a328d25c30238682a509641aa473fa81e6ae6a899bd8"}'
  hash: de7ec02fd91b55b9d51a8680bebda6b9de18cba41168cd86439630ea68267be6
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: intent
    unjam.io/finding: 7a66e53959
  name: "000000000007"
spec:
  entry: '{"seq":7,"time":"2026-12-25T12:13:18.933047Z","event":"intent","finding":"7a66e53959","actor":{"id":"U0ONCALL","name":"oncall"},"action":"unlock","cluster":"prod","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-network"},"reason":"TerraformLockHeld","occurrence":"fcjcfhhb","fix":"7a66e53959-fcjcfhhb-a085a10ac51ff2da406a-1","risk":"medium","digest":"a085a10ac51ff2da406a","approvers":[{"id":"U0ONCALL","name":"oncall"}],"steps":[{"state":"planned","description":"remove
    the holder and the lock annotation from Lease unjam/lock-tfstate-default-network","verb":"patch","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-network"},"resource":"leases","uid":"a67c868e-4a80-4012-a488-3341c6da1af7","resourceVersion":"220","earlier":["spec.holderIdentity:
    7TZTSZW36VQTYJQLE2KA654IJE","app.terraform.io/lock-info: {\"Created\":\"2026-12-25T09:13:12Z\",\"ID\":\"7TZTSZW36VQTYJQLE2KA654IJE\",\"Operation\":\"OperationTypeApply\",\"Version\":\"1.11.5\",\"Who\":\"ci@runner\"}"]}],"previous":"de7ec02fd91b55b9d51a8680bebda6b9de18cba41168cd86439630ea68267be6"}'
  hash: 99fb30ed7df0c1ecfcc6880d08bd6005ed46ffe6a1b7084ffc98e6e46422f54c
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: applied
    unjam.io/finding: 7a66e53959
  name: "000000000008"
spec:
  entry: '{"seq":8,"time":"2026-12-25T12:13:19.199192Z","event":"applied","finding":"7a66e53959","actor":{"id":"U0ONCALL","name":"oncall"},"action":"unlock","cluster":"prod","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-network"},"reason":"TerraformLockHeld","occurrence":"fcjcfhhb","detail":"A
    re-check finds nothing wrong any more.","fix":"7a66e53959-fcjcfhhb-a085a10ac51ff2da406a-1","risk":"medium","digest":"a085a10ac51ff2da406a","approvers":[{"id":"U0ONCALL","name":"oncall"}],"steps":[{"state":"done","description":"remove
    the holder and the lock annotation from Lease unjam/lock-tfstate-default-network","verb":"patch","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-network"},"resource":"leases","uid":"a67c868e-4a80-4012-a488-3341c6da1af7","resourceVersion":"220","earlier":["spec.holderIdentity:
    7TZTSZW36VQTYJQLE2KA654IJE","app.terraform.io/lock-info: {\"Created\":\"2026-12-25T09:13:12Z\",\"ID\":\"7TZTSZW36VQTYJQLE2KA654IJE\",\"Operation\":\"OperationTypeApply\",\"Version\":\"1.11.5\",\"Who\":\"ci@runner\"}"]}],"previous":"99fb30ed7df0c1ecfcc6880d08bd6005ed46ffe6a1b7084ffc98e6e46422f54c"}'
  hash: 2815b29a0beb558a4117f6811f6bf8565e5bd346f132a4832bff57af041e619f
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: snoozed
    unjam.io/finding: e7225f51ad
  name: "000000000009"
spec:
  entry: '{"seq":9,"time":"2026-12-25T12:13:19.420950Z","event":"snoozed","finding":"e7225f51ad","actor":{"id":"U0SECOND","name":"second"},"action":"","cluster":"prod","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-dns"},"reason":"TerraformLockHeld","occurrence":"vhuvuh74","detail":"Until
    2026-12-26 12:13 UTC.","previous":"2815b29a0beb558a4117f6811f6bf8565e5bd346f132a4832bff57af041e619f"}'
  hash: 062ed397859700ce51e3e1d22f2f5743ab712a81ac58d89066f912d96f806800
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: dismissed
    unjam.io/finding: 0236bdfbd5
  name: "000000000010"
spec:
  entry: '{"seq":10,"time":"2026-12-25T12:13:20.228607Z","event":"dismissed","finding":"0236bdfbd5","actor":{"id":"U0SECOND","name":"second"},"action":"","cluster":"prod","object":{"apiVersion":"helm.sh/v3","kind":"Release","namespace":"unjam","name":"proxy"},"reason":"HelmDrift","occurrence":"builn5sz","detail":"Until
    it changes.","previous":"062ed397859700ce51e3e1d22f2f5743ab712a81ac58d89066f912d96f806800"}'
  hash: 6eacc1aa4ba73728b677181de0b5204d433bcc167fa61992cbdcbfbcce6dae44
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: approved
    unjam.io/finding: 3e7c591157
  name: "000000000011"
spec:
  entry: '{"seq":11,"time":"2026-12-25T12:13:20.632378Z","event":"approved","finding":"3e7c591157","actor":{"id":"U0ONCALL","name":"oncall"},"action":"abandon","cluster":"prod","object":{"apiVersion":"servicecatalog.k8s.io/v1beta1","kind":"ServiceBinding","namespace":"unjam","name":"reports-writer"},"reason":"UnbindNeedsAsync","occurrence":"s7xgxckp","fix":"3e7c591157-s7xgxckp-89ccfaae0222aa26d1a7-1","risk":"high","digest":"89ccfaae0222aa26d1a7","externalID":"d94a3f60-1b7c-4e28-8c35-f0a2b6d9e713","consequences":["ServiceInstance
    unjam/reports-bucket will be deprovisioned once no binding is left. The broker
    then deletes the database or bucket behind it, with its data.","The broker is
    not told. Any credentials that it issued for this binding stay valid until someone
    revokes them there.","Secret reports-writer goes with the binding, if the binding
    still owns it.","ServiceBinding unjam/reports-writer is removed for good, and
    Kubernetes deletes whatever it owns."],"approvers":[{"id":"U0ONCALL","name":"oncall"}],"previous":"6eacc1aa4ba73728b677181de0b5204d433bcc167fa61992cbdcbfbcce6dae44"}'
  hash: 867bef332dbb1e334955a2a3f9c8a56575252457c84eaf97bd9c4d2350a9ade4
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: resolved
    unjam.io/finding: 7a66e53959
  name: "000000000012"
spec:
  entry: '{"seq":12,"time":"2026-12-25T12:13:21.492123Z","event":"resolved","finding":"7a66e53959","actor":{"id":"unjam","name":"audit"},"action":"","cluster":"prod","object":{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","namespace":"unjam","name":"lock-tfstate-default-network"},"reason":"TerraformLockHeld","occurrence":"fcjcfhhb","detail":"The
    audit no longer reports it.","previous":"867bef332dbb1e334955a2a3f9c8a56575252457c84eaf97bd9c4d2350a9ade4"}'
  hash: ce61854081d8ad2e43f5efc8f47ee8284e7f413481b58a8783779174caba9205
