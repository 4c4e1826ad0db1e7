package controllers

import (
	"fmt"
	"testing"

	"github.com/unjam/unjam/audit"
)

func TestFinishedJobHoldsItsClaim(t *testing.T) {
	s := newScene(t)
	s.apply(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: $NS}
spec:
  {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data},
   claimRef: {namespace: $NS, name: data}}`, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], volumeName: $NS, resources: {requests: {storage: 1Gi}}}`, `
apiVersion: batch/v1
kind: Job
metadata: {name: import}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: app}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`)
	s.await(s.ref("batch/v1", "Job", "import"), `"type":"Complete"`)
	s.silent(atOnce)

	claim := s.ref("v1", "PersistentVolumeClaim", "data")
	s.delete(claim)
	finding := s.only(s.ref("v1", "Pod", s.kubectl("get", "pods", "-o", "jsonpath={.items[0].metadata.name}")), claim)
	s.is(finding, audit.Warning, "FinishedPodHoldsClaim", "delete-leftover medium")
	s.says(finding.Evidence, fmt.Sprintf("the data of volume %s is kept", s.namespace))
	s.fix(finding, "delete-leftover")
	s.awaitGone(claim)
	s.awaitSilent()
}

func TestPodsThatNeverStartAreNotStuck(t *testing.T) {
	s := newScene(t)
	for image, state := range map[string]string{
		"broken": "ImagePullBackOff", "creating": "ContainerCreating", "crashing": "CrashLoopBackOff", "app": `"podIP"`,
	} {
		s.apply(fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: {containers: [{name: app, image: "+
			"%[1]s}]}", image))
		s.await(s.ref("v1", "Pod", image), state)
	}
	s.silent(atOnce)
}
