package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/unjam/unjam/internal/lab"
	"github.com/unjam/unjam/internal/lab/labtest"
	"github.com/unjam/unjam/internal/trace"
)

// tracing runs unjam trace as a user who may only list.
type tracing struct {
	lab  *lab.Lab
	user lab.Identity
}

func (tr tracing) run(t *testing.T, args ...string) (string, error) {
	var out bytes.Buffer
	log.SetOutput(&out)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	root := newRoot()
	root.SetOut(&out)
	root.SetArgs(append([]string{"trace", "--kubeconfig", tr.user.Kubeconfig}, args...))
	err := root.ExecuteContext(t.Context())
	if strings.Contains(out.String(), "tangerine") {
		t.Errorf("a value was printed:\n%s", &out)
	}
	return out.String(), err
}

func (tr tracing) want(t *testing.T, verdicts map[string]string, args ...string) {
	t.Helper()
	var report trace.Report
	labtest.Check(t, json.Unmarshal([]byte(labtest.Must(tr.run(t, append(args, "-o", "json")...))(t)), &report))
	got := map[string]string{}
	for _, value := range report.Values {
		got[value.Path] = strings.TrimSpace(string(value.Verdict) + " " + value.Suggestion)
	}
	if diff := cmp.Diff(verdicts, got); diff != "" {
		t.Errorf("verdicts (-want +got):\n%s\n%+v", diff, report)
	}
}

func (tr tracing) wantError(t *testing.T, phrase string, args ...string) {
	t.Helper()
	if _, err := tr.run(t, args...); err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("trace %v: want an error with %q, got %v", args, phrase, err)
	}
}

func (tr tracing) do(t *testing.T, tool lab.Tool, command string) {
	t.Helper()
	labtest.Must(tr.lab.Run(t.Context(), tool, strings.Fields(command)...))(t)
}

func TestTrace(t *testing.T) {
	labtest.Check(t, lab.Need(lab.Helm3, lab.Helm4, lab.Kubectl))
	l := labtest.Must(lab.Start(t.Context()))(t)
	t.Cleanup(func() { labtest.Check(t, l.Stop()) })
	tr := tracing{l, labtest.Must(l.User(t.Context(), "tracer", "", lab.ListEverything))(t)}

	t.Run("every verdict", func(t *testing.T) {
		tr.do(t, lab.Helm3, "install shop testdata/shop --set password=tangerine")
		tr.do(t, lab.Helm3, "upgrade shop testdata/shop --set password=tangerine,firstPassword=tangerine,http3.enabled=true,metrics.enabled=false,"+
			"replicaCount=1,image.tag=tangerine,image.repository=shop,logLevel=debug,workers=2,env[0].name=A,env[0].value=tangerine,greeting=tangerine,"+
			"replicacount=2,tag=2,resource.limits.cpu=1,resources.requests.cpu=100m,ingress.host=tangerine,colour=red,podLabels=tangerine")
		tr.do(t, lab.Kubectl, `patch deployment shop -p {"spec":{"template":{"spec":{"containers":[`+
			`{"name":"shop","args":["--log=warn","--workers=2"],"env":[{"name":"A","value":"b"}]}]}}}}`)
		tr.want(t, map[string]string{
			"password": "live", "replicaCount": "live", "image.tag": "live", "image.repository": "live", "workers": "live",
			"resources.requests.cpu": "live", "metrics.enabled": "live", "greeting": "hook-only",
			"http3.enabled": "not-live", "logLevel": "not-live", "env": "not-live",
			"replicacount": "no-effect replicaCount", "tag": "no-effect image.tag", "resource.limits.cpu": "no-effect resources.limits.cpu",
			"ingress.host": "no-effect", "firstPassword": "no-effect", "colour": "no-effect", "podLabels": "no-effect",
		}, "shop")

		out := labtest.Must(tr.run(t, "shop", "-n", "default"))(t)
		t.Log(out)
		for _, line := range []string{
			"tag: the chart has no such key. Did you mean image.tag?",
			"Service default/shop .spec.ports[port=443,protocol=UDP] was lost in Helm's merge",
			"containers[name=shop].args was changed by kubectl-patch",
		} {
			if !strings.Contains(out, line) {
				t.Errorf("the output lacks %q", line)
			}
		}
	})

	t.Run("subcharts", func(t *testing.T) {
		mall := filepath.Join(l.Dir, "mall")
		labtest.Check(t, os.CopyFS(filepath.Join(mall, "charts", "shop"), os.DirFS("testdata/shop")))
		labtest.Check(t, os.WriteFile(filepath.Join(mall, "Chart.yaml"), []byte("apiVersion: v2\nname: mall\nversion: 1.0.0\n"+
			"dependencies: [{name: shop, version: 1.0.0, alias: store, condition: store.enabled}]"), 0o600))
		tr.do(t, lab.Helm4, "install mall "+mall+" --set store.enabled=true,store.password=tangerine,store.replicaCount=2,workers=3")
		tr.wantError(t, "pass --chart", "mall")
		tr.wantError(t, "--chart is shop, but the release runs mall", "mall", "--chart", "testdata/shop")
		tr.do(t, lab.Kubectl, "delete secret mall")
		tr.want(t, map[string]string{
			"store.enabled": "not-live", "store.password": "not-live", "store.replicaCount": "live", "workers": "no-effect store.workers",
		}, "mall", "--chart", mall)
	})

	t.Run("bad input", func(t *testing.T) {
		tr.wantError(t, `no Helm release named "shop"`, "shop", "-n", "kube-system")
		tr.wantError(t, `no Helm release named "a,b"`, "a,b")
		tr.wantError(t, "the name of one Helm release")
		tr.wantError(t, "--chart:", "shop", "--chart", "testdata/absent")
	})
}
