package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var secrets = cluster.Query{Kind: schema.GroupKind{Kind: "Secret"}}

func TestDeniedNamespaceIsAFailureBesideWhatWasRead(t *testing.T) {
	l, ctx := testkit.ControlPlane(t), t.Context()
	mine, theirs := testkit.Namespace(t), testkit.Namespace(t)
	testkit.Check(t, l.Apply(ctx, mine, "apiVersion: v1\nkind: Secret\nmetadata: {name: one}"))
	user := testkit.Must(l.User(ctx, "tenant", mine, testenv.ListEverything))(t)
	src := testkit.Must(cluster.Open(ctx, testkit.Must(cluster.Connect(user.Config))(t), []string{theirs, mine}))(t)

	got, err := cluster.All[corev1.Secret](ctx, src, secrets)

	if len(got) != 1 || got[0].Name != "one" || got[0].Kind != "Secret" {
		t.Errorf("read %v, want the one Secret with its kind set", got)
	}
	if failures := cluster.Failures(err); len(failures) != 1 || failures[0].Namespace != theirs || failures[0].Why() != cluster.Denied {
		t.Errorf("failures are %v, want a denial in %s", failures, theirs)
	}
}

func TestMetadataLeavesOutTheLastAppliedSecret(t *testing.T) {
	l, ctx, namespace := testkit.ControlPlane(t), t.Context(), testkit.Namespace(t)
	testkit.Check(t, l.Apply(ctx, namespace, `
apiVersion: v1
kind: Secret
metadata:
  name: db
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"hunter2"}}'}`))
	src := testkit.Must(cluster.Open(ctx, testkit.Reader(t), []string{namespace}))(t)

	got := testkit.Must(cluster.All[cluster.Metadata](ctx, src, secrets))(t)

	if len(got) != 1 || strings.Contains(fmt.Sprint(got[0].Annotations), "hunter2") {
		t.Errorf("read %v, want one Secret without its value", got)
	}
}

func TestFieldsNarrowAList(t *testing.T) {
	l, ctx, namespace := testkit.ControlPlane(t), t.Context(), testkit.Namespace(t)
	const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: %s}\ntype: acme.test/%[1]s\n"
	testkit.Check(t, l.Apply(ctx, namespace, fmt.Sprintf(secret, "a")+fmt.Sprintf(secret, "b")))
	src := testkit.Must(cluster.Open(ctx, testkit.Reader(t), []string{namespace}))(t)

	for name, want := range map[string]int{"": 1, "a": 1, "b": 0} {
		query := cluster.Query{Kind: secrets.Kind, Name: name, Fields: "type=acme.test/a"}
		if got := testkit.Must(cluster.All[cluster.Metadata](ctx, src, query))(t); len(got) != want {
			t.Errorf("with name %q it read %d Secrets, want %d", name, len(got), want)
		}
	}
}
