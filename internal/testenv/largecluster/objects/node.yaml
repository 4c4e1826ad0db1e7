apiVersion: v1
kind: Node
metadata:
  name: NAME
  labels:
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: NAME
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: general-8
    topology.kubernetes.io/region: north-1
    topology.kubernetes.io/zone: north-1a
  annotations:
    csi.volume.kubernetes.io/nodeid: '{"disk.csi.example.com":"NAME"}'
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
spec: {providerID: "cloud:///north-1a/NAME"}
status:
  addresses: [{type: InternalIP, address: 127.0.0.1}, {type: Hostname, address: NAME}]
  capacity: &size {cpu: "8", memory: 32Gi, ephemeral-storage: 100Gi, pods: "110"}
  allocatable: *size
  conditions:
  - &condition {type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, message: kubelet has sufficient memory available,
    lastHeartbeatTime: "2026-01-05T10:00:00Z", lastTransitionTime: "2026-01-05T10:00:00Z"}
  - {<<: *condition, type: DiskPressure, reason: KubeletHasNoDiskPressure, message: kubelet has no disk pressure}
  - {<<: *condition, type: PIDPressure, reason: KubeletHasSufficientPID, message: kubelet has sufficient PID available}
  - {<<: *condition, type: Ready, status: "True", reason: KubeletReady, message: kubelet is posting ready status}
  images: [&i {sizeBytes: 81234567, names: ["registry.example/app:2.7.0",
    "registry.example/app@sha256:e39a361844d3b3eaa1c46e8ec4f0835d6ccd5de2a94346592f2951bdfcd497d2"]},
    *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i, *i]
  nodeInfo: {architecture: amd64, operatingSystem: linux, kubeletVersion: v1.34.3, containerRuntimeVersion: "containerd://2.1.4"}
