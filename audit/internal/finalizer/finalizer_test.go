package finalizer

import (
	"encoding/json"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/internal/cluster"
)

var widgets = cluster.Resource{GroupVersionKind: schema.GroupVersionKind{Group: "acme.test", Version: "v1", Kind: "Widget"}, Plural: "widgets"}

func TestRemoveTakesEveryCopyOfOneNameAndNoOther(t *testing.T) {
	object := &metav1.ObjectMeta{Name: "w", UID: "u", ResourceVersion: "7", Finalizers: []string{"a.test/x", "b.test/y", "a.test/x"}}

	step, ok := Remove(widgets, object, "a.test/x")

	want := `[{"op":"test","path":"/metadata/finalizers/2","value":"a.test/x"},{"op":"remove","path":"/metadata/finalizers/2"},` +
		`{"op":"test","path":"/metadata/finalizers/0","value":"a.test/x"},{"op":"remove","path":"/metadata/finalizers/0"}]`
	if !ok || string(step.Body) != want || step.UID != "u" || step.ResourceVersion != "7" || step.Resource != "widgets" {
		t.Errorf("the step is %+v with body %s", step, step.Body)
	}
	if _, ok := Remove(widgets, object, "c.test/absent"); ok {
		t.Error("removed a finalizer that is not there")
	}
}

func TestProtectiveFinalizersAreNeverRemoved(t *testing.T) {
	for _, name := range []string{
		"kubernetes", "kubernetes.io/pvc-protection", "kubernetes.io/pv-protection", "customresourcecleanup.apiextensions.k8s.io",
		"foregroundDeletion", "orphan", "cnrm.cloud.google.com/deletion-defender", "in-use.crossplane.io",
	} {
		if _, ok := Remove(widgets, &metav1.ObjectMeta{Finalizers: []string{name}}, name); ok {
			t.Errorf("%s can be removed", name)
		}
	}
}

func TestWhose(t *testing.T) {
	var object metav1.ObjectMeta
	if err := json.Unmarshal([]byte(`{"managedFields":[
		{"manager":"other","fieldsV1":{"f:metadata":{"f:finalizers":{"v:\"acme.test/x-2\"":{}}}}},
		{"manager":"acme","fieldsV1":{"f:metadata":{"f:finalizers":{".":{},"v:\"acme.test/x\"":{}}}}}]}`), &object); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"acme.test/x": `the program that writes as "acme"`,
		"acme.test/y": "",
		"resources-finalizer.argocd.argoproj.io/background": "Argo CD",
		"finalizers.s3.services.k8s.aws/Bucket":             "an AWS controller (ACK)",
	} {
		if got := Whose(&object, name); got != want {
			t.Errorf("%s belongs to %q, want %q", name, got, want)
		}
	}
}

func TestGuess(t *testing.T) {
	var cluster []candidate
	for _, spec := range []struct{ name, image, rest string }{
		{"redis-cache", "redis:7", `,"replicas":1},"status":{"readyReplicas":1}`},
		{"ops", "quay.io/opstree/redis-operator:v1", `,"replicas":1}`},
		{"shop", "registry.initech.com/shop:1", `},"status":{"readyReplicas":1}`},
		{"argocd-application-controller", "quay.io/argoproj/argocd:v3", `,"replicas":0}`},
		{"ack-sqs", "public.ecr.aws/aws-controllers-k8s/sqs-controller:1", `}`},
		{"ack-s3", "public.ecr.aws/aws-controllers-k8s/s3-controller:1", `},"status":{"readyReplicas":1}`},
	} {
		var w workload
		data := `{"metadata":{"name":"` + spec.name + `"},"spec":{"template":{"spec":{"containers":[{"image":"` + spec.image + `"}]}}` + spec.rest + `}`
		if err := json.Unmarshal([]byte(data), &w); err != nil {
			t.Fatal(err)
		}
		cluster = append(cluster, w.candidate("Deployment"))
	}
	for _, c := range []struct {
		name, finalizer, manager string
		partial                  bool
		want                     State
		says                     string
	}{
		{name: "the operator is preferred to what it operates", finalizer: "redis.opstreelabs.in/finalizer", want: Down, says: "Deployment ops has no ready pod"},
		{name: "scaled down", finalizer: "resources-finalizer.argocd.argoproj.io", want: Down, says: "scaled to zero"},
		{name: "one of a family, running", finalizer: "finalizers.s3.services.k8s.aws/Bucket", want: Running, says: "ack-s3"},
		{name: "one of a family, down", finalizer: "finalizers.sqs.services.k8s.aws/Queue", want: Down, says: "ack-sqs"},
		{name: "by field manager", finalizer: "x.io/y", manager: "shop", want: Running, says: "shop"},
		{name: "a registry's host is no clue", finalizer: "initech.com/cleanup", want: NotFound},
		{name: "absence from a partial list proves nothing", finalizer: "initech.com/cleanup", partial: true, want: Unknown},
		{name: "nothing to go by", finalizer: "finalizer.k8s.io/x", manager: "manager", want: Unknown},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := guess(newClues(Lookup(c.finalizer), "", c.finalizer, c.manager), cluster, !c.partial)
			if got.State != c.want || !strings.Contains(got.Evidence, c.says) {
				t.Errorf("guessed %+v, want state %d and %q", got, c.want, c.says)
			}
		})
	}
}
