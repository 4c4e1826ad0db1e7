package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// release is the chart, installed. The lab has no kubelet, so start stands in for one.
type release struct {
	site
	helm testenv.Tool
}

// installRelease puts the chart into a namespace that admits only restricted pods.
func installRelease(s site, helm testenv.Tool, namespace, values string) release {
	s.t.Helper()
	s.namespace = namespace
	s.apply(fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}", namespace))
	file := filepath.Join(s.t.TempDir(), "values.yaml")
	testkit.Check(s.t, os.WriteFile(file, []byte(values), 0o600))
	r := release{site: s, helm: helm}
	r.tool(helm, "install", "unjam", filepath.Join(testenv.Root(), "deploy/chart"), "--create-namespace", "--values", file)
	return r
}

func (r release) uninstall() { r.tool(r.helm, "uninstall", "unjam") }

func (r release) tool(tool testenv.Tool, args ...string) string {
	r.t.Helper()
	return testkit.Must(r.ControlPlane.Run(r.t.Context(), tool, append(args, "--namespace", r.namespace)...))(r.t)
}

func typed[T any](t *testing.T, object map[string]any) (value T) {
	t.Helper()
	testkit.Check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object, &value))
	return value
}

func stored[T any](r release, kind, name string) T {
	r.t.Helper()
	return typed[T](r.t, testkit.Must(r.Get(r.t.Context(), audit.Ref{APIVersion: "v1", Kind: kind, Namespace: r.namespace, Name: name}))(r.t).Object)
}

// pod waits for a controller to make a pod, which the API server must have admitted.
func (r release) pod(component string) (pod corev1.Pod) {
	r.t.Helper()
	pods := r.Client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(r.namespace)
	testkit.Eventually(r.t, func(ctx context.Context) error {
		list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/component=" + component})
		if err != nil {
			return err
		}
		if len(list.Items) == 0 {
			return fmt.Errorf("there is no %s pod", component)
		}
		pod = typed[corev1.Pod](r.t, list.Items[0].Object)
		return nil
	})
	return pod
}

// scheduled has the CronJob controller believe that it missed a slot.
func (r release) scheduled() corev1.Pod {
	r.t.Helper()
	r.tool(testenv.Kubectl, "patch", "cronjob/unjam-audit", "--subresource=status", "--type=merge",
		"--patch", fmt.Sprintf(`{"status": {"lastScheduleTime": %q}}`, time.Now().Add(-time.Hour).Format(time.RFC3339)))
	return r.pod("audit")
}

// doctors returns the pods of `helm test`, once the API server would admit them.
func (r release) doctors() (pods []corev1.Pod) {
	r.t.Helper()
	hooks := r.tool(r.helm, "get", "hooks", "unjam")
	r.apply(hooks)
	for _, document := range strings.Split(hooks, "---\n")[1:] {
		var pod corev1.Pod
		testkit.Check(r.t, yaml.UnmarshalStrict([]byte(document), &pod))
		pods = append(pods, pod)
	}
	return pods
}

// container is a pod's process, ready to be run.
type container struct {
	site
	account testenv.Identity
	args    []string
}

// start gives the pod's process its environment, files and token, and nothing else.
func (r release) start(pod corev1.Pod) container {
	r.t.Helper()
	spec := pod.Spec.Containers[0]
	c := container{site: r.with(), args: spec.Args}
	c.account = testkit.Must(r.ServiceAccount(r.t.Context(), r.namespace, pod.Spec.ServiceAccountName))(r.t)
	c.Settings = nil
	mounts := r.mount(pod)
	for _, from := range spec.EnvFrom {
		for name, value := range stored[corev1.ConfigMap](r, "ConfigMap", from.ConfigMapRef.Name).Data {
			c.Settings = append(c.Settings, name+"="+mounts.Replace(value))
		}
	}
	for _, variable := range spec.Env {
		if variable.ValueFrom == nil {
			c.Settings = append(c.Settings, variable.Name+"="+mounts.Replace(variable.Value))
			continue
		}
		key := variable.ValueFrom.SecretKeyRef
		c.Settings = append(c.Settings, variable.Name+"="+string(stored[corev1.Secret](r, "Secret", key.Name).Data[key.Key]))
	}
	return c
}

// mount writes the pod's volumes to disk, and returns what turns a path in the pod into one here.
func (r release) mount(pod corev1.Pod) *strings.Replacer {
	var paths []string
	for i, volume := range pod.Spec.Volumes {
		folder := r.t.TempDir()
		files := map[string][]byte{}
		if volume.Secret == nil {
			files = stored[corev1.ConfigMap](r, "ConfigMap", volume.ConfigMap.Name).BinaryData
		} else {
			item := volume.Secret.Items[0]
			files[item.Path] = stored[corev1.Secret](r, "Secret", volume.Secret.SecretName).Data[item.Key]
		}
		for name, content := range files {
			testkit.Check(r.t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
		}
		paths = append(paths, pod.Spec.Containers[0].VolumeMounts[i].MountPath, folder)
	}
	return strings.NewReplacer(paths...)
}

// finish runs the process to a good end, and returns its output.
func (c container) finish(more ...string) string {
	c.t.Helper()
	return c.run(0, c.account, append(c.args[:len(c.args):len(c.args)], more...)...).Stdout
}
