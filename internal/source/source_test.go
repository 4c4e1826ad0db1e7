package source_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/internal/lab"
	"github.com/unjam/unjam/internal/lab/labtest"
	"github.com/unjam/unjam/internal/source"
)

func TestMain(m *testing.M) { labtest.Main(m) }

var secrets = source.Query{Kind: schema.GroupKind{Kind: "Secret"}}

func TestDeniedNamespaceIsAFailureBesideWhatWasRead(t *testing.T) {
	l, ctx := labtest.Lab(t), t.Context()
	mine, theirs := labtest.Namespace(t), labtest.Namespace(t)
	labtest.Check(t, l.Apply(ctx, mine, "apiVersion: v1\nkind: Secret\nmetadata: {name: one}"))
	user := labtest.Must(l.User(ctx, "tenant", mine, lab.ListEverything))(t)
	src := labtest.Must(source.Open(ctx, labtest.Must(source.Connect(user.Config))(t), []string{theirs, mine}))(t)

	got, err := source.All[corev1.Secret](ctx, src, secrets)

	if len(got) != 1 || got[0].Name != "one" || got[0].Kind != "Secret" {
		t.Errorf("read %v, want the one Secret with its kind set", got)
	}
	if failures := source.Failures(err); len(failures) != 1 || failures[0].Namespace != theirs || failures[0].Why() != source.Denied {
		t.Errorf("failures are %v, want a denial in %s", failures, theirs)
	}
}

func TestMetadataLeavesOutTheLastAppliedSecret(t *testing.T) {
	l, ctx, namespace := labtest.Lab(t), t.Context(), labtest.Namespace(t)
	labtest.Check(t, l.Apply(ctx, namespace, `
apiVersion: v1
kind: Secret
metadata:
  name: db
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"hunter2"}}'}`))
	src := labtest.Must(source.Open(ctx, labtest.Reader(t), []string{namespace}))(t)

	got := labtest.Must(source.All[source.Metadata](ctx, src, secrets))(t)

	if len(got) != 1 || strings.Contains(fmt.Sprint(got[0].Annotations), "hunter2") {
		t.Errorf("read %v, want one Secret without its value", got)
	}
}
