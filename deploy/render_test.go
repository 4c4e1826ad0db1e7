// Package deploy tests what the chart renders. The tests in e2e install it.
package deploy

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

const (
	namespace = "ops"
	withSlack = "slack: {channel: C0OPS}\n"
)

func template(t *testing.T, values string, flags ...string) (string, error) {
	t.Helper()
	return templateOf(t, testenv.Helm3, "chart", values, flags...)
}

func templateOf(t *testing.T, helm testenv.Tool, chart, values string, flags ...string) (string, error) {
	t.Helper()
	args := []string{"template", chart, "--name-template", "unjam", "--namespace", namespace, "--values", "-"}
	return run(t, helm, values, append(args, flags...)...)
}

// run returns what Helm printed, or its errors if it failed.
func run(t *testing.T, helm testenv.Tool, input string, args ...string) (string, error) {
	t.Helper()
	testkit.Check(t, testenv.Need(helm))
	cmd := exec.CommandContext(t.Context(), helm.Path(), args...)
	cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir()}, strings.NewReader(input)
	output, err := cmd.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed {
		output = failure.Stderr
	}
	return string(output), err
}

func render(t *testing.T, values string, flags ...string) []unstructured.Unstructured {
	t.Helper()
	return renderOf(t, testenv.Helm3, "chart", values, flags...)
}

func renderOf(t *testing.T, helm testenv.Tool, chart, values string, flags ...string) (objects []unstructured.Unstructured) {
	t.Helper()
	manifest, err := templateOf(t, helm, chart, values, flags...)
	if err != nil {
		t.Fatalf("%v\n%s", err, manifest)
	}
	for documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object unstructured.Unstructured
		err := documents.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		testkit.Check(t, err)
		objects = append(objects, object)
	}
}

// all returns the objects of a kind. A field that the kind does not have fails the test.
func all[T any](t *testing.T, objects []unstructured.Unstructured, kind string) (found []T) {
	t.Helper()
	for _, object := range objects {
		if object.GetKind() == kind {
			var typed T
			testkit.Check(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &typed, true))
			found = append(found, typed)
		}
	}
	return found
}

func same(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestGeneratedFilesAreFresh(t *testing.T) {
	testkit.Check(t, testenv.Need(testenv.Helm3))
	fresh := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "../hack/manifests.sh", fresh).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	contents := func(folder string) map[string]string {
		files := map[string]string{}
		for _, entry := range testkit.Must(os.ReadDir(folder))(t) {
			files[entry.Name()] = string(testkit.Must(os.ReadFile(filepath.Join(folder, entry.Name())))(t))
		}
		return files
	}
	for _, folder := range []string{"chart/crds", "manifests"} {
		same(t, folder+" is stale; run `make generate`", contents(filepath.Join(fresh, folder)), contents(folder))
	}
}
