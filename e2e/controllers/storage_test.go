package controllers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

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

func (s scene) claim(name string) audit.Ref { return s.Ref("v1", "PersistentVolumeClaim", name) }

func (s scene) volume() audit.Ref {
	return audit.Ref{APIVersion: "v1", Kind: "PersistentVolume", Name: s.Namespace}
}

func (s scene) setStatus(object audit.Ref, status string) {
	s.Helper()
	s.Kubectl("patch", object.Kind, object.Name, "--subresource=status", "--type=merge", "--patch",
		`{"status":`+status+`}`)
}

// attach answers the attachment that Kubernetes makes for the scene's volume on the node.
func (s scene) attach(node string) audit.Ref {
	s.Helper()
	made := attachmentRef(fmt.Sprintf("csi-%x", sha256.Sum256([]byte(s.Namespace+"disk.acme.test"+node))))
	s.AwaitText(made)
	s.Merge(made, attacherFinalizer)
	s.setStatus(made, `{"attached":true}`)
	s.AwaitText(audit.Ref{APIVersion: "v1", Kind: "Node", Name: node}, "disk.acme.test^"+s.Namespace)
	return made
}

func (s scene) finishDetach(attachment audit.Ref) {
	s.Helper()
	s.Merge(attachment, `{"metadata":{"finalizers":null}}`)
}

func TestAnAttachmentToARemovedNode(t *testing.T) {
	s := newScene(t)
	stale := attachmentRef(s.Namespace)
	s.Apply(csiVolume("$NS", "ReadWriteOnce", ""), claimOn("data", "$NS", "ReadWriteOnce"), attachmentTo("removed"))
	s.Merge(stale, attacherFinalizer)
	s.AwaitText(s.volume(), `"phase":"Bound"`)
	s.Silent()

	s.Apply(podWith("db", "creating", testenv.SharedNode, "data"))
	finding := s.Only(stale, s.Ref("v1", "Pod", "db"))
	s.Is(finding, audit.Warning, "AttachedToRemovedNode", "detach high")
	s.byDefault().Silent()
	s.foundInDump(finding)

	fix := s.fix(finding, "detach")
	s.Is(s.Only(stale, s.Ref("v1", "Pod", "db")), audit.Warning, "DetachPending")
	s.Delete(s.Ref("v1", "Pod", "db"))
	s.awaitResult(fix, "has not yet detached")
	s.finishDetach(stale)
	s.awaitResult(fix, "")
}

func TestASharedVolumeMayStayAttachedElsewhere(t *testing.T) {
	s := newScene(t)
	s.Apply(csiVolume("$NS", "ReadWriteMany", ""), claimOn("data", "$NS", "ReadWriteMany"), attachmentTo("removed"),
		podWith("db", "creating", testenv.SharedNode, "data"))
	s.AwaitText(s.volume(), `"phase":"Bound"`)
	s.Checking(nodesAndStorage...).Silent() // The pod never starts, which is a finding of its own after a while.
}

func TestADetachThatFailsHoldsAPodAndThenTheVolume(t *testing.T) {
	s := newScene(t)
	node := s.addNode("a").Ref.Name
	s.Apply(csiVolume("$NS", "ReadWriteOnce", ""), claimOn("data", "$NS", "ReadWriteOnce"),
		podWith("old", "app", node, "data"))
	held := s.attach(node)
	s.Merge(s.volume(), attacherFinalizer)
	s.Silent()

	s.Delete(s.Ref("v1", "Pod", "old"))
	s.AwaitText(held, "deletionTimestamp")
	s.setStatus(held, `{"detachError":{"message":"rpc error: the disk is busy"}}`)
	s.Apply(podWith("new", "creating", testenv.SharedNode, "data"))
	finding := s.Only(held, s.Ref("v1", "Pod", "new"))
	s.Is(finding, audit.Warning, "DetachFailing")
	s.Says(finding.Evidence, "the disk is busy")

	s.Delete(s.Ref("v1", "Pod", "new"), s.claim("data"), s.volume())
	s.AwaitText(s.volume(), `"finalizers":["external-attacher/disk-acme-test"]`)
	var found []audit.Finding
	for _, f := range testkit.Audit(t, s.Checks).Findings {
		if f.Object == held || f.Object == s.volume() {
			found = append(found, f)
		}
	}
	if len(found) != 1 || found[0].Object != held || fmt.Sprint(found[0].Blocks) != fmt.Sprint([]audit.Ref{s.volume()}) {
		t.Fatalf("want one finding, on the attachment and blocking the volume, got %+v", found)
	}
	deletions := s.CheckOf(audit.Finding{Check: "deletions"})
	for _, object := range []audit.Ref{held, s.volume()} {
		alone := testkit.Must(audit.Recheck(t.Context(), testkit.Reader(t), deletions, object))(t)
		s.Is(alone, audit.Warning, "FinalizerPending")
		s.Says(alone.Evidence, "the disk is busy")
	}

	s.finishDetach(held)
	s.Is(testkit.Must(audit.Recheck(t.Context(), testkit.Reader(t), deletions, s.volume()))(t),
		audit.Warning, "FinalizerPending", "remove-finalizer high")
}

// release leaves the scene's volume Released by a claim named data.
func (s scene) release() {
	s.Helper()
	s.Apply(csiVolume("$NS", "ReadWriteOnce", ""), claimOn("data", "$NS", "ReadWriteOnce"))
	s.AwaitText(s.claim("data"), `"phase":"Bound"`)
	s.Delete(s.claim("data"))
	s.AwaitText(s.volume(), `"phase":"Released"`)
}

func TestAReleasedVolumeBlocksAClaim(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ claim, volume string }{
		"made again": {"data", "$NS"}, "under a new name": {"restored", "$NS"}, "matched by class": {"data", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.release()
			s.Silent()
			s.Apply(claimOn(c.claim, c.volume, "ReadWriteOnce"), podWith("db", "app", "", c.claim))
			finding := s.Only(s.volume(), s.claim(c.claim), s.Ref("v1", "Pod", "db"))
			s.Is(finding, audit.Warning, "ReleasedVolumeBlocksClaim", "rebind medium")
			fix := s.fix(finding, "rebind")
			s.awaitResult(fix, "")
			s.AwaitText(s.claim(c.claim), `"phase":"Bound"`, `"volumeName":"`+s.Namespace)
			s.Checking(nodesAndStorage...).Silent() // The pod has no node.
		})
	}
}

func TestAClaimCannotGetAnotherTeamsVolume(t *testing.T) {
	owner := newScene(t)
	owner.release()
	s := another(t)
	s.Apply(claimOn("data", owner.Namespace, "ReadWriteOnce"))
	finding := s.Only(s.claim("data"))
	s.Is(finding, audit.Warning, "VolumeNotAvailable")
	if strings.Contains(fmt.Sprint(finding), owner.Namespace+"/") {
		t.Errorf("it names the other team's claim: %+v", finding)
	}

	// Nor does it take the owner's fix away.
	owner.Apply(claimOn("data", "$NS", "ReadWriteOnce"))
	own := owner.Only(owner.volume(), owner.claim("data"))
	owner.foundInDump(own)
	owner.fix(own, "rebind")
	owner.AwaitText(owner.claim("data"), `"phase":"Bound"`)
}

func TestAClaimWaitsForARemovedNode(t *testing.T) {
	s := newScene(t)
	first, claim := s.addNode("a"), s.claim("data")
	s.Apply("apiVersion: storage.k8s.io/v1\nkind: CSIDriver\nmetadata: {name: $NS.acme.test}", `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: $NS}
provisioner: $NS.acme.test
volumeBindingMode: WaitForFirstConsumer`, claimOn("data", "", "ReadWriteOnce"))
	s.Silent()
	s.Apply(podWith("db", "app", "", "data"))
	s.AwaitText(claim, `selected-node":"`+first.Ref.Name)
	s.Checking(nodesAndStorage...).Silent()

	first.Kill()
	s.Delete(first.Ref)
	second := s.addNode("b")
	finding := s.Only(claim, s.Ref("v1", "Pod", "db"))
	s.Is(finding, audit.Warning, "SelectedNodeRemoved", "reschedule medium")
	s.foundInDump(finding)
	fix := s.fix(finding, "reschedule")
	// The scheduler can miss the change, and then tries again only after 5 minutes or at the claim's next change.
	s.Eventually(time.Second, func(context.Context) error {
		if node := s.Get(claim).GetAnnotations()["volume.kubernetes.io/selected-node"]; node != second.Ref.Name {
			s.Merge(claim, fmt.Sprintf(`{"metadata":{"annotations":{"acme.test/touched":"%d"}}}`, time.Now().UnixNano()))
			return fmt.Errorf("the selected node is %q", node)
		}
		return nil
	})
	s.awaitResult(fix, "has no volume yet")
	s.Apply(csiVolume("$NS", "ReadWriteOnce", "claimRef: {namespace: $NS, name: data}"))
	s.awaitResult(fix, "")
}

func tiedTo(key, value string) string {
	return fmt.Sprintf("nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: "+
		"In, values: [%s]}]}]}}",
		key, value)
}

func TestALocalVolumeOnARemovedNode(t *testing.T) {
	s := newScene(t)
	node, pod := s.addNode("a"), s.Ref("v1", "Pod", "db")
	s.Apply(csiVolume("$NS", "ReadWriteOnce", tiedTo("kubernetes.io/hostname", "$NS-a")),
		claimOn("data", "$NS", "ReadWriteOnce"),
		csiVolume("$NS-zonal", "ReadWriteOnce", tiedTo("topology.kubernetes.io/zone", "empty")),
		claimOn("zonal", "$NS-zonal", "ReadWriteOnce"), podWith("zonal", "app", "", "zonal"))
	// The controller binds a claim after its volume, and each pair in its own time.
	s.AwaitText(s.claim("data"), `"phase":"Bound"`)
	s.AwaitText(s.claim("zonal"), `"phase":"Bound"`)
	node.Kill()
	s.Delete(node.Ref)
	// A zone can get a node again, so the volume is not lost. Only its pod is stuck.
	zonal := s.Ref("v1", "Pod", "zonal")
	s.Is(s.Only(zonal), audit.Warning, "PodsNotStarting")
	s.Delete(zonal)
	s.AwaitGone(zonal)
	s.Silent()

	s.Apply(podWith("db", "app", "", "data"))
	s.AwaitText(pod, `"status":"False","type":"PodScheduled"`) // The reason differs between versions.
	finding := s.Only(s.claim("data"), pod)
	s.Is(finding, audit.Warning, "VolumeNodeRemoved")
	s.foundInDump(finding)
	s.followAdvice(finding, "kubectl delete persistentvolumeclaim")
	s.followAdvice(finding, "kubectl delete pod")
	s.AwaitEnd(finding)
}

func TestAClaimCannotGrow(t *testing.T) {
	s := newScene(t)
	claim := s.claim("data")
	s.Apply(`
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: $NS}
provisioner: disk.acme.test
allowVolumeExpansion: true`, csiVolume("$NS", "ReadWriteOnce", ""), claimOn("data", "$NS", "ReadWriteOnce"))
	s.AwaitText(claim, `"phase":"Bound"`)
	s.Merge(claim, `{"spec":{"resources":{"requests":{"storage":"100Ti"}}}}`)
	s.setStatus(claim, `{"allocatedResources":{"storage":"100Ti"},
		"allocatedResourceStatuses":{"storage":"NodeResizePending"},
		"conditions":[{"type":"FileSystemResizePending","status":"True"}]}`)
	s.Silent()

	s.setStatus(claim, `{"allocatedResourceStatuses":{"storage":"ControllerResizeInfeasible"},
		"conditions":[{"type":"ControllerResizeError","status":"True","message":"the largest disk has 64 TiB"}]}`)
	if !strings.Contains(s.Kubectl("get", "persistentvolumeclaim", "data", "--output", "json"), "allocatedResourceStatuses") {
		// Before Kubernetes 1.32 the server drops that field, and nothing shows that the error will last.
		s.Silent()
		return
	}
	finding := s.Only(claim)
	s.Is(finding, audit.Warning, "ResizeInfeasible", "lower-request medium")
	s.Says(finding.Evidence, "the largest disk has 64 TiB")
	s.foundInDump(finding)
	fix := s.fix(finding, "lower-request")
	s.awaitResult(fix, "has 1Gi of the 2Gi")
	s.setStatus(claim, `{"capacity":{"storage":"2Gi"},"allocatedResourceStatuses":null,"conditions":null}`)
	s.awaitResult(fix, "")
}
