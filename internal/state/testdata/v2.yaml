apiVersion: unjam.io/v1
columns:
  object: Release unjam/proxy
  reason: HelmDrift
  since: '2026-12-25T20:37:38Z'
  state: Resolved
kind: Finding
metadata:
  name: 0236bdfbd5
spec:
  changedAt: '2026-12-25T20:37:59.581775Z'
  facts: 3bd5e93ba1fa3737
  id: edqsknjf
  instance: d605b4a0-0b43-4072-9de6-175b0480a00e/2/deployed
  involves:
  - unjam
  message:
    channel: C0OPS
    detailsShow: 5c5203050c9e
    detailsTS: '1798231066.822465'
    shows: ccb98bb3fcf8
    toldAt: '2026-12-25T20:37:46.754890Z'
    ts: '1798231066.757557'
  openedAt: '2026-12-25T20:37:44.088125Z'
  report:
    actions:
    - consequences:
      - Deployment unjam/proxy restarts its pods, except any that already match the chart.
      - 'Service unjam/proxy: add .spec.ports[port=443,protocol=UDP].'
      - 'Deployment unjam/proxy: add .spec.template.spec.containers[name=proxy].ports[containerPort=8443,protocol=UDP].'
      - Helm gets no new revision.
      digest: 51eb3569efe8ddb915d4
      name: repair
      risk: medium
      undoable: true
    advice:
    - 'To see which of your values are live: unjam trace proxy -n unjam'
    blocks: []
    changes:
    - live: ''
      manager: ''
      object:
        apiVersion: v1
        kind: Service
        name: proxy
        namespace: unjam
      path: .spec.ports[port=443,protocol=UDP]
      type: missing
      want: '{"name":"http3","port":443,"protocol":"UDP","targetPort":"http3"}'
    - live: ''
      manager: ''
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
    - Revision 2 (chart proxy 1.0.0) was deployed at 2026-12-25 20:37 UTC.
    - Helm's merge tells list items apart by one field, such as a port's number, and here two items share it. So
      an upgrade succeeds, yet loses one item or writes to the other.
    - 'Upgrading again will not help: the same merge finds nothing to change.'
    id: 0236bdfbd5
    object:
      apiVersion: helm.sh/v3
      kind: Release
      name: proxy
      namespace: unjam
    reason: HelmDrift
    severity: warning
    since: '2026-12-25T20:37:38Z'
    summary: Service proxy and Deployment proxy of Helm release proxy lack ports[port=443,protocol=UDP] and ports[containerPort=8443,protocol=UDP].
  routing:
    route: pay
  state: Resolved
  targets:
    repair:
    - kind: services
      namespace: unjam
    - kind: deployments.apps
      namespace: unjam
---
apiVersion: unjam.io/v1
columns:
  object: Lease unjam/lock-tfstate-default-quiet
  reason: TerraformLockHeld
  since: '2026-12-25T17:37:33Z'
  state: Silenced
kind: Finding
metadata:
  name: 5e3789a2b6
spec:
  changedAt: '2026-12-25T20:37:44.088125Z'
  facts: 8a27430a277eabba
  id: y3bdjxev
  instance: FT36EJQORDXXDNCS3OXAWRDPMJ
  involves:
  - unjam
  message:
    channel: C0OPS
    detailsShow: d59ad4678d9e
    detailsTS: '1798231066.445925'
    shows: b8ed5c6d282b
    toldAt: '2026-12-25T20:37:46.367372Z'
    ts: '1798231066.371459'
  openedAt: '2026-12-25T20:37:44.088125Z'
  repeat:
    by: ci@runner
  report:
    actions:
    - consequences:
      - 'The state Secret is missing: the next apply starts from an empty state and tries to create everything again.'
      - 'If the holder is still running, unlocking does not stop it: it can still write the state and overwrite
        the next run''s.'
      - The lock of ci@runner is released, and any waiting run starts. The Lease stays.
      digest: ddc3c68a2ff22c42d142
      name: unlock
      risk: high
    advice:
    - Restore Secret unjam/tfstate-default-quiet from a backup before you unlock, unless this state was empty.
    - Make sure that the run by ci@runner has ended before you unlock.
    - 'Run a plan before the next apply: a killed run can leave what it created out of the state.'
    blocks: []
    changes: []
    check: leases
    evidence:
    - The lock's ID is FT36EJQORDXXDNCS3OXAWRDPMJ, from Terraform or OpenTofu 1.11.5.
    - The lock was taken at 2026-12-25 17:37 UTC.
    - 'Whether the holder is alive is unknown: no pod was found by its name. It may be a laptop, a CI runner or
      a pod that was deleted.'
    - The state Secret unjam/tfstate-default-quiet does not exist. Without it init and even force-unlock fail, and
      after unlocking the next apply tries to create everything again.
    id: 5e3789a2b6
    object:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      name: lock-tfstate-default-quiet
      namespace: unjam
    reason: TerraformLockHeld
    severity: critical
    since: '2026-12-25T17:37:33Z'
    summary: Terraform state tfstate-default-quiet is locked by ci@runner for apply, and its state Secret is missing.
  routing:
    route: pay
  silence:
    by:
      id: U0SECOND
      name: second
    until: '2027-01-01T20:37:56.285474Z'
  silencedUntil: '2026-12-25T22:37:59.000000Z'
  state: Open
  targets:
    unlock:
    - kind: leases.coordination.k8s.io
      namespace: unjam
---
apiVersion: unjam.io/v1
columns:
  object: Lease unjam/lock-tfstate-default-network
  reason: TerraformLockHeld
  since: '2026-12-25T17:37:32Z'
  state: Resolved
kind: Finding
metadata:
  name: 7a66e53959
spec:
  changedAt: '2026-12-25T20:37:59.581775Z'
  facts: 5ecfb2f2a99f343e
  id: 7k5p2wyz
  instance: 7KGPM6ZWTU6VVCRUO67IDJ5OE6
  involves:
  - unjam
  message:
    channel: C0OPS
    detailsShow: c274de3977e6
    detailsTS: '1798231066.258982'
    shows: 9c016dcd113f
    toldAt: '2026-12-25T20:37:46.182320Z'
    ts: '1798231066.189463'
  openedAt: '2026-12-25T20:37:44.088125Z'
  refused:
  - U0GUEST
  repeat:
    by: ci@runner
  report:
    actions:
    - consequences:
      - 'The state Secret is missing: the next apply starts from an empty state and tries to create everything again.'
      - 'If the holder is still running, unlocking does not stop it: it can still write the state and overwrite
        the next run''s.'
      - The lock of ci@runner is released, and any waiting run starts. The Lease stays.
      digest: 77d2d4bb77620ede370d
      name: unlock
      risk: high
    advice:
    - Restore Secret unjam/tfstate-default-network from a backup before you unlock, unless this state was empty.
    - Make sure that the run by ci@runner has ended before you unlock.
    - 'Run a plan before the next apply: a killed run can leave what it created out of the state.'
    blocks: []
    changes: []
    check: leases
    evidence:
    - The lock's ID is 7KGPM6ZWTU6VVCRUO67IDJ5OE6, from Terraform or OpenTofu 1.11.5.
    - The lock was taken at 2026-12-25 17:37 UTC.
    - 'Whether the holder is alive is unknown: no pod was found by its name. It may be a laptop, a CI runner or
      a pod that was deleted.'
    - The state Secret unjam/tfstate-default-network does not exist. Without it init and even force-unlock fail,
      and after unlocking the next apply tries to create everything again.
    id: 7a66e53959
    object:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      name: lock-tfstate-default-network
      namespace: unjam
    reason: TerraformLockHeld
    severity: critical
    since: '2026-12-25T17:37:32Z'
    summary: Terraform state tfstate-default-network is locked by ci@runner for apply, and its state Secret is missing.
  routing:
    route: pay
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
  since: '2026-12-25T17:37:33Z'
  state: Resolved
kind: Finding
metadata:
  name: e7225f51ad
spec:
  changedAt: '2026-12-25T20:37:59.581775Z'
  facts: 244c4a7ac0a0f480
  id: wvb7nywp
  instance: FFZRLRVJBTH4OONLOKWEL5ICER
  involves:
  - unjam
  message:
    channel: C0OPS
    detailsShow: dfd54ecedb11
    detailsTS: '1798231066.666446'
    shows: d9abcf76b8a8
    toldAt: '2026-12-25T20:37:46.580539Z'
    ts: '1798231066.593071'
  openedAt: '2026-12-25T20:37:44.088125Z'
  repeat:
    by: ci@runner
  report:
    actions:
    - consequences:
      - 'The state Secret is missing: the next apply starts from an empty state and tries to create everything again.'
      - 'If the holder is still running, unlocking does not stop it: it can still write the state and overwrite
        the next run''s.'
      - The lock of ci@runner is released, and any waiting run starts. The Lease stays.
      digest: 2a73d4651a2777ee5a01
      name: unlock
      risk: high
    advice:
    - Restore Secret unjam/tfstate-default-dns from a backup before you unlock, unless this state was empty.
    - Make sure that the run by ci@runner has ended before you unlock.
    - 'Run a plan before the next apply: a killed run can leave what it created out of the state.'
    blocks: []
    changes: []
    check: leases
    evidence:
    - The lock's ID is FFZRLRVJBTH4OONLOKWEL5ICER, from Terraform or OpenTofu 1.11.5.
    - The lock was taken at 2026-12-25 17:37 UTC.
    - 'Whether the holder is alive is unknown: no pod was found by its name. It may be a laptop, a CI runner or
      a pod that was deleted.'
    - The state Secret unjam/tfstate-default-dns does not exist. Without it init and even force-unlock fail, and
      after unlocking the next apply tries to create everything again.
    id: e7225f51ad
    object:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      name: lock-tfstate-default-dns
      namespace: unjam
    reason: TerraformLockHeld
    severity: critical
    since: '2026-12-25T17:37:33Z'
    summary: Terraform state tfstate-default-dns is locked by ci@runner for apply, and its state Secret is missing.
  routing:
    route: pay
  state: Resolved
  targets:
    unlock:
    - kind: leases.coordination.k8s.io
      namespace: unjam
---
apiVersion: unjam.io/v1
kind: Fix
metadata:
  labels:
    unjam.io/finding: 0236bdfbd5
  name: 0236bdfbd5-edqsknjf-51eb3569efe8ddb915d4-1
spec:
  action:
    consequences:
    - Deployment unjam/proxy restarts its pods, except any that already match the chart.
    - 'Service unjam/proxy: add .spec.ports[port=443,protocol=UDP].'
    - 'Deployment unjam/proxy: add .spec.template.spec.containers[name=proxy].ports[containerPort=8443,protocol=UDP].'
    - Helm gets no new revision.
    digest: 51eb3569efe8ddb915d4
    name: repair
    risk: medium
    undoable: true
  attempt: 1
  check: helm
  finding: 0236bdfbd5
  instance: d605b4a0-0b43-4072-9de6-175b0480a00e/2/deployed
  object:
    apiVersion: helm.sh/v3
    kind: Release
    name: proxy
    namespace: unjam
  occurrence: edqsknjf
  reason: HelmDrift
  route: pay
  severity: warning
status:
  approvals:
  - actor:
      id: U0ONCALL
      name: oncall
    seal: bdd70c09b37d789e0e545ec1d3a82a6a9a042696fc78ab9d9044251705133225
    time: '2026-12-25T20:37:53.667925Z'
  finishedAt: '2026-12-25T20:37:55.927500Z'
  intentSeal: bcb80545fd27ed326e0a7f26a5bb5b4c16bdd7ca918b042f291c065339c39ad0
  phase: Applied
  result:
    detail: The controller has not seen the latest change to Deployment unjam/proxy yet.
    state: Waiting
    time: '2026-12-25T20:37:55.927500Z'
  sequence: 5
  startedAt: '2026-12-25T20:37:54.626332Z'
  steps:
  - description: add .spec.ports[port=443,protocol=UDP], as in revision 2
    handOverTo: helm
    object:
      apiVersion: v1
      kind: Service
      name: proxy
      namespace: unjam
    resource: services
    resourceVersion: '239'
    sentAt: '2026-12-25T20:37:54.754546Z'
    state: done
    uid: bebbf249-8790-4e22-84ea-f870db2c9d98
    verb: patch
  - description: add .spec.template.spec.containers[name=proxy].ports[containerPort=8443,protocol=UDP], as in revision
      2
    handOverTo: helm
    object:
      apiVersion: apps/v1
      kind: Deployment
      name: proxy
      namespace: unjam
    resource: deployments
    resourceVersion: '240'
    sentAt: '2026-12-25T20:37:55.041454Z'
    state: done
    uid: 4175a8fd-4349-4254-9403-4f19d42b816f
    verb: patch
  undo:
    drift: eca6e2d6f212
    patches:
    - '[{"op":"test","path":"/spec/ports/1/name","value":"http3"},{"op":"test","path":"/spec/ports/1/port","value":443},{"op":"test","path":"/spec/ports/1/protocol","value":"UDP"},{"op":"test","path":"/spec/ports/1/targetPort","value":"http3"},{"op":"remove","path":"/spec/ports/1"}]'
    - '[{"op":"test","path":"/spec/template/spec/containers/0/name","value":"proxy"},{"op":"test","path":"/spec/template/spec/containers/0/ports/1/containerPort","value":8443},{"op":"test","path":"/spec/template/spec/containers/0/ports/1/name","value":"http3"},{"op":"test","path":"/spec/template/spec/containers/0/ports/1/protocol","value":"UDP"},{"op":"remove","path":"/spec/template/spec/containers/0/ports/1"}]'
    seal: d031015e6547f18c29d1c438982bc4411ab0e1c6ff8e078f587c7376cf1d27cd
---
apiVersion: unjam.io/v1
kind: Fix
metadata:
  labels:
    unjam.io/finding: 7a66e53959
  name: 7a66e53959-7k5p2wyz-77d2d4bb77620ede370d-1
spec:
  action:
    consequences:
    - 'The state Secret is missing: the next apply starts from an empty state and tries to create everything again.'
    - 'If the holder is still running, unlocking does not stop it: it can still write the state and overwrite the
      next run''s.'
    - The lock of ci@runner is released, and any waiting run starts. The Lease stays.
    digest: 77d2d4bb77620ede370d
    name: unlock
    risk: high
  attempt: 1
  check: leases
  finding: 7a66e53959
  instance: 7KGPM6ZWTU6VVCRUO67IDJ5OE6
  object:
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    name: lock-tfstate-default-network
    namespace: unjam
  occurrence: 7k5p2wyz
  reason: TerraformLockHeld
  route: pay
  severity: critical
status:
  approvals:
  - actor:
      id: U0ONCALL
      name: oncall
    seal: 749a17ea0a8ea265600a7f3a286530554ffc2897a85ee09bc6c928f62c246a05
    time: '2026-12-25T20:37:51.782049Z'
  cleared: true
  finishedAt: '2026-12-25T20:37:53.082633Z'
  intentSeal: e580e0fc45b869cb05f7a3902274b1b806d549ec20bfe42422cecbb6e1f0aa13
  outcome: A re-check finds nothing wrong any more.
  phase: Applied
  sequence: 3
  startedAt: '2026-12-25T20:37:52.661226Z'
  steps:
  - description: remove the holder and the lock annotation from Lease unjam/lock-tfstate-default-network
    earlier:
    - 'spec.holderIdentity: 7KGPM6ZWTU6VVCRUO67IDJ5OE6'
    - 'app.terraform.io/lock-info: {"Created":"2026-12-25T17:37:32Z","ID":"7KGPM6ZWTU6VVCRUO67IDJ5OE6","Operation":"OperationTypeApply","Version":"1.11.5","Who":"ci@runner"}'
    object:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      name: lock-tfstate-default-network
      namespace: unjam
    resource: leases
    resourceVersion: '232'
    sentAt: '2026-12-25T20:37:52.838102Z'
    state: done
    uid: 840caccb-0a7b-4a51-93d4-fa9281496392
    verb: patch
---
apiVersion: unjam.io/v1
kind: Fix
metadata:
  labels:
    unjam.io/finding: e7225f51ad
  name: e7225f51ad-wvb7nywp-2a73d4651a2777ee5a01-1
spec:
  action:
    consequences:
    - 'The state Secret is missing: the next apply starts from an empty state and tries to create everything again.'
    - 'If the holder is still running, unlocking does not stop it: it can still write the state and overwrite the
      next run''s.'
    - The lock of ci@runner is released, and any waiting run starts. The Lease stays.
    digest: 2a73d4651a2777ee5a01
    name: unlock
    risk: high
  attempt: 1
  check: leases
  finding: e7225f51ad
  instance: FFZRLRVJBTH4OONLOKWEL5ICER
  object:
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    name: lock-tfstate-default-dns
    namespace: unjam
  occurrence: wvb7nywp
  reason: TerraformLockHeld
  route: pay
  severity: critical
status:
  approvals:
  - actor:
      id: lab-admin
      name: lab-admin
    reason: 'OPS-12: the runner is gone'
    time: '2026-12-25T20:37:57.405881Z'
  cleared: true
  finishedAt: '2026-12-25T20:37:58.210454Z'
  outcome: A re-check finds nothing wrong any more.
  phase: Applied
  sequence: 3
  startedAt: '2026-12-25T20:37:57.741372Z'
  steps:
  - description: remove the holder and the lock annotation from Lease unjam/lock-tfstate-default-dns
    earlier:
    - 'spec.holderIdentity: FFZRLRVJBTH4OONLOKWEL5ICER'
    - 'app.terraform.io/lock-info: {"Created":"2026-12-25T17:37:33Z","ID":"FFZRLRVJBTH4OONLOKWEL5ICER","Operation":"OperationTypeApply","Version":"1.11.5","Who":"ci@runner"}'
    object:
      apiVersion: coordination.k8s.io/v1
      kind: Lease
      name: lock-tfstate-default-dns
      namespace: unjam
    resource: leases
    resourceVersion: '234'
    sentAt: '2026-12-25T20:37:57.943102Z'
    state: done
    uid: 998e7501-7d48-4851-a6b9-fc85b9c6b2ea
    verb: patch
  terminal: true
---
apiVersion: unjam.io/v1
kind: Delivery
metadata:
  name: last-audit
status:
  auditedAt: '2026-12-25T20:37:59.581775Z'
  channel:
    probedAt: '2026-12-25T20:38:00.561218Z'
  cluster: prod
  open:
  - count: 1
    reason: TerraformLockHeld
    route: pay
    severity: critical
    state: Silenced
  silences:
  - covers: unjam
    name: silence-7yrvb3m3
    uid: fab7f73a-e03b-4012-b5eb-ce7178c96580
    until: '2026-12-25T22:37:59.000000Z'
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: pruned
    unjam.io/finding: ''
  name: '000000000005'
spec:
  entry: '{"seq":5,"time":"2026-12-25T20:37:47.729452Z","event":"pruned","finding":"","actor":{"id":"lab-admin","name":"lab-admin"},"action":"","cluster":"prod","object":{"apiVersion":"","kind":"","namespace":"","name":""},"detail":"The
    archive log-2026.jsonl holds records 1 to 4. Its last hash is 1bd64e7b47118203c8ff21368fb6eb3bbadc082c474031198bc47c616ac9ab52.","pruned":{"first":1,"last":4,"hash":"1bd64e7b47118203c8ff21368fb6eb3bbadc082c474031198bc47c616ac9ab52","archive":"log-2026.jsonl"},"id":"pruned-66111d9c734b","previous":"1bd64e7b47118203c8ff21368fb6eb3bbadc082c474031198bc47c616ac9ab52"}'
  hash: dbb4fd7cd7738bad96406cfd5718182a84a8ca48ea573fdd8f40d7cef8f46db4
status:
  confirmed: true
---
apiVersion: unjam.io/v1
kind: Record
metadata:
  labels:
    unjam.io/event: policy
    unjam.io/finding: ''
  name: '000000000006'
spec:
  entry: '{"seq":6,"time":"2026-12-25T20:37:51.472036Z","event":"policy","finding":"","actor":{"id":"unjam","name":"serve"},"action":"","cluster":"prod","object":{"apiVersion":"","kind":"","namespace":"","name":""},"detail":"Approvers
    of the installation in namespace unjam: U0ONCALL, U0SECOND. A high-risk action needs 1 approver. Approvers of
    route pay: U0SECOND.","policy":{"installation":"unjam","approvers":["U0ONCALL","U0SECOND"],"routes":[{"name":"pay","namespaces":["unjam"],"approvers":["U0SECOND"]}],"actions":null,"grants":null,"trustedNamespaces":[],"highRiskApprovals":1},"id":"policy-0-0926f2fef4a9","previous":"dbb4fd7cd7738bad96406cfd5718182a84a8ca48ea573fdd8f40d7cef8f46db4"}'
  hash: b169a05b73d4d530e7d505da2966b3870d66d87776d8acfaf4264d919a1ed2d2
