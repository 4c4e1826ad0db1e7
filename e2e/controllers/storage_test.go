package controllers

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// No CSI driver runs here, so these tests write what its sidecars would.

const attacherFinalizer = `{"metadata":{"finalizers":["external-attacher/disk-acme-test"]}}`

// csiVolume takes more fields of the spec.
func csiVolume(name, mode, spec string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  {storageClassName: $NS, capacity: {storage: 1Gi}, accessModes: [%[2]s],
   csi: {driver: disk.acme.test, volumeHandle: %[1]s}, %[3]s}`,
		name, mode, spec)
}

func claimOn(name, volume, mode string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s}
spec: {storageClassName: $NS, volumeName: %q, accessModes: [%s], resources: {requests: {storage: 1Gi}}}`,
		name, volume, mode)
}

func claimForNode(name, node string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s, annotations: {volume.kubernetes.io/selected-node: %s}}
spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, name, node)
}

// podWith leaves the choice among the scene's nodes to the scheduler if node is empty.
func podWith(name, image, node, claim string) string {
	placement := "nodeName: " + node
	if node == "" {
		placement = testenv.OnPool("$NS")
	}
	return fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec: {containers: [{name: app, image: %s}], %s, volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]}`,
		name, image, placement, claim)
}

func attachmentTo(node string) string {
	return fmt.Sprintf(`
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: $NS}
spec: {attacher: disk.acme.test, nodeName: %s, source: {persistentVolumeName: $NS}}
status: {attached: true}`, node)
}

func attachmentRef(name string) audit.Ref {
	return audit.Ref{APIVersion: "storage.k8s.io/v1", Kind: "VolumeAttachment", Name: name}
}

func (s scene) claim(name string) audit.Ref { return s.ref("v1", "PersistentVolumeClaim", name) }

func (s scene) volume() audit.Ref {
	return audit.Ref{APIVersion: "v1", Kind: "PersistentVolume", Name: s.namespace}
}

func (s scene) setStatus(object audit.Ref, status string) {
	s.Helper()
	s.kubectl("patch", object.Kind, object.Name, "--subresource=status", "--type=merge", "--patch",
		`{"status":`+status+`}`)
}

// attach answers the attachment that Kubernetes makes for the scene's volume on the node.
func (s scene) attach(node string) audit.Ref {
	s.Helper()
	made := attachmentRef(fmt.Sprintf("csi-%x", sha256.Sum256([]byte(s.namespace+"disk.acme.test"+node))))
	s.await(made)
	s.merge(made, attacherFinalizer)
	s.setStatus(made, `{"attached":true}`)
	s.await(audit.Ref{APIVersion: "v1", Kind: "Node", Name: node}, "disk.acme.test^"+s.namespace)
	return made
}

func (s scene) finishDetach(attachment audit.Ref) {
	s.Helper()
	s.merge(attachment, `{"metadata":{"finalizers":null}}`)
}

func TestAnAttachmentToARemovedNode(t *testing.T) {
	s := newScene(t)
	stale := attachmentRef(s.namespace)
	s.apply(csiVolume("$NS", "ReadWriteOnce", ""), claimOn("data", "$NS", "ReadWriteOnce"), attachmentTo("removed"))
	s.merge(stale, attacherFinalizer)
	s.await(s.volume(), `"phase":"Bound"`)
	s.silent(atOnce)

	s.apply(podWith("db", "creating", testenv.SharedNode, "data"))
	finding := s.only(stale, s.ref("v1", "Pod", "db"))
	s.is(finding, audit.Warning, "AttachedToRemovedNode", "detach high")
	s.silent(s.defaultAges())
	s.foundInDump(finding)

	fix := s.fix(finding, "detach")
	s.is(s.only(stale, s.ref("v1", "Pod", "db")), audit.Warning, "DetachPending")
	s.delete(s.ref("v1", "Pod", "db"))
	s.awaitResult(fix, "has not yet detached")
	s.finishDetach(stale)
	s.awaitResult(fix, "")
}

func TestASharedVolumeMayStayAttachedElsewhere(t *testing.T) {
	s := newScene(t)
	s.apply(csiVolume("$NS", "ReadWriteMany", ""), claimOn("data", "$NS", "ReadWriteMany"), attachmentTo("removed"),
		podWith("db", "creating", testenv.SharedNode, "data"))
	s.await(s.volume(), `"phase":"Bound"`)
	s.silent(atOnce)
}

func TestADetachThatFailsHoldsAPodAndThenTheVolume(t *testing.T) {
	s := newScene(t)
	node := s.addNode("a").Ref.Name
	s.apply(csiVolume("$NS", "ReadWriteOnce", ""), claimOn("data", "$NS", "ReadWriteOnce"),
		podWith("old", "app", node, "data"))
	held := s.attach(node)
	s.merge(s.volume(), attacherFinalizer)
	s.silent(atOnce)

	s.delete(s.ref("v1", "Pod", "old"))
	s.await(held, "deletionTimestamp")
	s.setStatus(held, `{"detachError":{"message":"rpc error: the disk is busy"}}`)
	s.apply(podWith("new", "creating", testenv.SharedNode, "data"))
	finding := s.only(held, s.ref("v1", "Pod", "new"))
	s.is(finding, audit.Warning, "DetachFailing")
	s.says(finding.Evidence, "the disk is busy")

	s.delete(s.ref("v1", "Pod", "new"), s.claim("data"), s.volume())
	s.await(s.volume(), `"finalizers":["external-attacher/disk-acme-test"]`)
	var found []audit.Finding
	for _, f := range testkit.Audit(t, s.checks(atOnce)).Findings {
		if f.Object == held || f.Object == s.volume() {
			found = append(found, f)
		}
	}
	if len(found) != 1 || found[0].Object != held || fmt.Sprint(found[0].Blocks) != fmt.Sprint([]audit.Ref{s.volume()}) {
		t.Fatalf("want one finding, on the attachment and blocking the volume, got %+v", found)
	}
	deletions := s.checkOf(audit.Finding{Check: "deletions"})
	for _, object := range []audit.Ref{held, s.volume()} {
		alone := testkit.Must(audit.Recheck(t.Context(), testkit.Reader(t), deletions, object))(t)
		s.is(alone, audit.Warning, "FinalizerPending")
		s.says(alone.Evidence, "the disk is busy")
	}

	s.finishDetach(held)
	s.is(testkit.Must(audit.Recheck(t.Context(), testkit.Reader(t), deletions, s.volume()))(t),
		audit.Warning, "FinalizerPending", "remove-finalizer high")
}

// release leaves the scene's volume Released by a claim named data.
func (s scene) release() {
	s.Helper()
	s.apply(csiVolume("$NS", "ReadWriteOnce", ""), claimOn("data", "$NS", "ReadWriteOnce"))
	s.await(s.claim("data"), `"phase":"Bound"`)
	s.delete(s.claim("data"))
	s.await(s.volume(), `"phase":"Released"`)
}

func TestAReleasedVolumeBlocksAClaim(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ claim, volume string }{
		"made again": {"data", "$NS"}, "under a new name": {"restored", "$NS"}, "matched by class": {"data", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.release()
			s.silent(atOnce)
			s.apply(claimOn(c.claim, c.volume, "ReadWriteOnce"), podWith("db", "app", "", c.claim))
			finding := s.only(s.volume(), s.claim(c.claim), s.ref("v1", "Pod", "db"))
			s.is(finding, audit.Warning, "ReleasedVolumeBlocksClaim", "rebind medium")
			fix := s.fix(finding, "rebind")
			s.awaitResult(fix, "")
			s.await(s.claim(c.claim), `"phase":"Bound"`, `"volumeName":"`+s.namespace)
			s.silent(atOnce)
		})
	}
}

func TestAClaimCannotGetAnotherTeamsVolume(t *testing.T) {
	owner := newScene(t)
	owner.release()
	s := scene{t, owner.cluster, testkit.Namespace(t)}
	s.apply(claimOn("data", owner.namespace, "ReadWriteOnce"))
	finding := s.only(s.claim("data"))
	s.is(finding, audit.Warning, "VolumeNotAvailable")
	if strings.Contains(fmt.Sprint(finding), owner.namespace+"/") {
		t.Errorf("it names the other team's claim: %+v", finding)
	}

	// Nor does it take the owner's fix away.
	owner.apply(claimOn("data", "$NS", "ReadWriteOnce"))
	own := owner.only(owner.volume(), owner.claim("data"))
	owner.foundInDump(own)
	owner.fix(own, "rebind")
	owner.await(owner.claim("data"), `"phase":"Bound"`)
}

func TestAClaimWaitsForARemovedNode(t *testing.T) {
	s := newScene(t)
	first, claim := s.addNode("a"), s.claim("data")
	s.apply(`
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: $NS}
provisioner: disk.acme.test
volumeBindingMode: WaitForFirstConsumer`, claimOn("data", "", "ReadWriteOnce"))
	s.silent(atOnce)
	s.apply(podWith("db", "app", "", "data"))
	s.await(claim, `selected-node":"`+first.Ref.Name)
	s.silent(atOnce)

	first.Kill()
	s.delete(first.Ref)
	second := s.addNode("b")
	finding := s.only(claim, s.ref("v1", "Pod", "db"))
	s.is(finding, audit.Warning, "SelectedNodeRemoved", "reschedule medium")
	s.foundInDump(finding)
	fix := s.fix(finding, "reschedule")
	s.await(claim, `selected-node":"`+second.Ref.Name)
	s.awaitResult(fix, "has no volume yet")
	s.apply(csiVolume("$NS", "ReadWriteOnce", "claimRef: {namespace: $NS, name: data}"))
	s.awaitResult(fix, "")
}

func tiedTo(key, value string) string {
	return fmt.Sprintf("nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: "+
		"In, values: [%s]}]}]}}",
		key, value)
}

func TestALocalVolumeOnARemovedNode(t *testing.T) {
	s := newScene(t)
	node, pod := s.addNode("a"), s.ref("v1", "Pod", "db")
	s.apply(csiVolume("$NS", "ReadWriteOnce", tiedTo("kubernetes.io/hostname", "$NS-a")),
		claimOn("data", "$NS", "ReadWriteOnce"),
		csiVolume("$NS-zonal", "ReadWriteOnce", tiedTo("topology.kubernetes.io/zone", "empty")),
		claimOn("zonal", "$NS-zonal", "ReadWriteOnce"), podWith("zonal", "app", "", "zonal"))
	s.await(s.volume(), `"phase":"Bound"`)
	node.Kill()
	s.delete(node.Ref)
	s.await(s.ref("v1", "Pod", "zonal"), "Unschedulable")
	s.silent(atOnce)

	s.apply(podWith("db", "app", "", "data"))
	s.await(pod, `"status":"False","type":"PodScheduled"`) // The reason differs between versions.
	finding := s.only(s.claim("data"), pod)
	s.is(finding, audit.Warning, "VolumeNodeRemoved")
	s.foundInDump(finding)
	s.followAdvice(finding, "kubectl delete persistentvolumeclaim")
	s.followAdvice(finding, "kubectl delete pod")
	s.awaitSilent()
}

func TestAClaimCannotGrow(t *testing.T) {
	s := newScene(t)
	claim := s.claim("data")
	s.apply(`
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: $NS}
provisioner: disk.acme.test
allowVolumeExpansion: true`, csiVolume("$NS", "ReadWriteOnce", ""), claimOn("data", "$NS", "ReadWriteOnce"))
	s.await(claim, `"phase":"Bound"`)
	s.merge(claim, `{"spec":{"resources":{"requests":{"storage":"100Ti"}}}}`)
	s.setStatus(claim, `{"allocatedResources":{"storage":"100Ti"},
		"allocatedResourceStatuses":{"storage":"NodeResizePending"},
		"conditions":[{"type":"FileSystemResizePending","status":"True"}]}`)
	s.silent(atOnce)

	s.setStatus(claim, `{"allocatedResourceStatuses":{"storage":"ControllerResizeInfeasible"},
		"conditions":[{"type":"ControllerResizeError","status":"True","message":"the largest disk has 64 TiB"}]}`)
	if !strings.Contains(s.kubectl("get", "persistentvolumeclaim", "data", "--output", "json"), "allocatedResourceStatuses") {
		// Before Kubernetes 1.32 the server drops that field, and nothing shows that the error will last.
		s.silent(atOnce)
		return
	}
	finding := s.only(claim)
	s.is(finding, audit.Warning, "ResizeInfeasible", "lower-request medium")
	s.says(finding.Evidence, "the largest disk has 64 TiB")
	s.foundInDump(finding)
	fix := s.fix(finding, "lower-request")
	s.awaitResult(fix, "has 1Gi of the 2Gi")
	s.setStatus(claim, `{"capacity":{"storage":"2Gi"},"allocatedResourceStatuses":null,"conditions":null}`)
	s.awaitResult(fix, "")
}
