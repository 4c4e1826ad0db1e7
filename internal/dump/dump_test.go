package dump_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/dump"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

var (
	podKind = schema.GroupKind{Kind: "Pod"}
	secrets = cluster.Query{Kind: schema.GroupKind{Kind: "Secret"}}
)

const (
	podsAsYAML = `apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: b, namespace: shop, labels: {app: web}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: a, namespace: shop}
  status: {phase: Failed}
kind: List
`
	podA = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "shop"}}`
	podB = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b", "namespace": "shop"}}`
)

// padding makes a document large enough to be read item by item.
var padding = "#" + strings.Repeat(" ", 1<<20) + "\n"

func open(t *testing.T, stdin string, paths ...string) *cluster.Source {
	t.Helper()
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	reader, _, err := dump.Load(paths, strings.NewReader(stdin))
	testkit.Check(t, err)
	return testkit.Must(cluster.Open(t.Context(), reader, nil))(t)
}

func podNames(t *testing.T, src *cluster.Source, q cluster.Query) string {
	t.Helper()
	q.Kind = podKind
	var names string
	testkit.Check(t, cluster.Each(t.Context(), src, q, func(pod *corev1.Pod) { names += pod.Name }))
	return names
}

func utf16(order unicode.Endianness, s string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	return encoded
}

func TestDumpInEveryFormThatPeopleSave(t *testing.T) {
	const bare = "apiVersion: v1\nkind: Pod\nmetadata: {name: NAME, namespace: shop}\n"
	a, b := strings.Replace(bare, "NAME", "a", 1), strings.Replace(bare, "NAME", "b", 1)
	crlf := strings.ReplaceAll(podsAsYAML, "\n", "\r\n")
	for name, content := range map[string]string{
		"kubectl's YAML":       podsAsYAML,
		"kubectl's JSON":       `{"apiVersion": "v1", "items": [` + podB + "," + podA + `], "kind": "List"}`,
		"raw list":             `{"kind": "PodList", "apiVersion": "v1", "items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}`,
		"documents":            "# pods\n---\n" + a + "--- # next\n\n---\n" + b + "...\n",
		"appended YAML":        a + b,
		"appended JSON":        podA + "\n" + podB,
		"JSON array":           "[" + podA + "," + podB + "]",
		"flow style":           "---\n" + podA + "\n---\n" + podB,
		"repeated":             podsAsYAML + podsAsYAML,
		"large list":           padding + crlf,
		"large list, indented": padding + strings.NewReplacer("\n- ", "\n  - ", "\n  ", "\n    ").Replace(podsAsYAML),
		"with logs": podA + "\n==== START logs for container c of pod shop/a ====\n\x00{\n" + strings.Replace(podA, `"a"`, `"c"`, 1) +
			"==== END logs for container c of pod shop/a ====\r\n" + podB,
		"CRLF":            crlf,
		"byte order mark": "\ufeff" + podsAsYAML,
		"UTF-16LE":        utf16(unicode.LittleEndian, crlf),
		"UTF-16BE JSON":   utf16(unicode.BigEndian, podA+podB),
		"Windows-1252":    "# caf\xe9\n" + podsAsYAML,
	} {
		t.Run(name, func(t *testing.T) {
			if got := podNames(t, open(t, content), cluster.Query{}); got != "ab" {
				t.Errorf("read pods %q, want a and b", got)
			}
		})
	}
}

func TestDumpSelectsAsAServerWould(t *testing.T) {
	src := open(t, podsAsYAML)
	for query, want := range map[cluster.Query]string{
		{Name: "a"}: "a", {Namespace: "blog"}: "", {Namespace: "shop"}: "ab", {Labels: "app in (web)"}: "b", {Labels: "!app"}: "a",
	} {
		if got := podNames(t, src, query); got != want {
			t.Errorf("%+v selects %q, want %q", query, got, want)
		}
	}
}

func TestNewerCopyOfAnObjectWins(t *testing.T) {
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "resourceVersion": "VERSION"}}`
	older, newer := strings.Replace(pod, "VERSION", "99", 1), strings.Replace(pod, "VERSION", "100", 1)
	for _, dump := range []string{older + newer, newer + older} {
		pods := testkit.Must(cluster.All[cluster.Metadata](t.Context(), open(t, dump), cluster.Query{Kind: podKind}))(t)
		if len(pods) != 1 || pods[0].ResourceVersion != "100" {
			t.Errorf("read %v", pods)
		}
	}
}

func TestWhatADumpLacksIsUnknown(t *testing.T) {
	src := open(t, podsAsYAML)
	if _, err := cluster.All[cluster.Metadata](t.Context(), src, secrets); !errors.Is(err, cluster.ErrNotInDump) {
		t.Errorf("listing Secrets gives %v", err)
	}
	if resources, err := src.Resources(); len(resources) != 1 || resources[0].Plural != "pods" || len(cluster.Failures(err)) != 1 {
		t.Errorf("it serves %v with error %v, want pods and one failure for all the rest", resources, err)
	}
	if _, err := src.OpenAPI(t.Context(), corev1.SchemeGroupVersion); err == nil || !strings.Contains(err.Error(), "live cluster") {
		t.Errorf("asking for a schema gives %v", err)
	}
}

func TestWhereADumpProvesAbsence(t *testing.T) {
	const empty = `{"kind": "PodList", "apiVersion": "v1", "items": []}`
	for name, c := range map[string]struct {
		dump                string
		inShop, inTheOthers bool
	}{
		"single objects":         {podA + podB, false, false},
		"list of one namespace":  {podsAsYAML, true, false},
		"list of all namespaces": {strings.Replace(podsAsYAML, "shop", "blog", 1), true, true},
		"list by label":          {strings.Replace(podsAsYAML, "name: a,", "name: a, labels: {app: web},", 1), false, false},
		"first page":             {podsAsYAML + "metadata: {continue: abc}", false, false},
		"empty list":             {empty, true, true},
		"empty lists":            {empty + empty, false, false},
		"empty list of no kind":  {`{"kind": "List", "apiVersion": "v1", "items": []}`, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			src := open(t, c.dump)
			got := []bool{src.Proves(podKind, "shop"), src.Proves(podKind, "other"), src.Proves(podKind, ""), src.Proves(secrets.Kind, "shop")}
			if want := []bool{c.inShop, c.inTheOthers, c.inTheOthers, false}; !slices.Equal(got, want) {
				t.Errorf("for pods in shop, elsewhere and everywhere, and for Secrets: %v, want %v", got, want)
			}
		})
	}
}

func TestAListOfNodesIsCompleteUnlessTheyShareALabelOfTheirOwn(t *testing.T) {
	const nodes = "apiVersion: v1\nkind: NodeList\nitems: [{metadata: {name: a, labels: {LABEL: b}}}]"
	for label, want := range map[string]bool{"kubernetes.io/os": true, "node-role.kubernetes.io/worker": false, "pool": false} {
		if got := open(t, strings.Replace(nodes, "LABEL", label, 1)).Proves(schema.GroupKind{Kind: "Node"}, ""); got != want {
			t.Errorf("with label %s, complete is %t", label, got)
		}
	}
}

func TestBrokenDumpIsNamedWithItsCauseAndNeverQuoted(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
	for _, c := range []struct{ content, cause string }{
		{"", "no Kubernetes objects"},
		{"NAME READY\nhunter2 1/1\n", "no Kubernetes objects"},
		{secret + "---\n" + secret + "data: {a: hunter2\n", "line 8: not valid YAML"},
		{secret + "data: *hunter2\n", "not valid YAML"},
		{secret + "data: !!int hunter2\n", "not valid YAML"},
		{secret + "data: {[hunter2]: a}\n", "not valid YAML"},
		{secret + "hunter2: a\nhunter2: b\n", "line 5: a key is repeated"},
		{secret + "---\npassword: hunter2\n", "document at line 4: it is not a Kubernetes object"},
		{strings.Replace(secret, "db", "db, creationTimestamp: hunter2", 1), "a time in its metadata"},
		{strings.Replace(secret, "db", "db, finalizers: hunter2", 1), "metadata.finalizers has a value of the wrong type"},
		{strings.Replace(secret, "db", "db, namespace: 'hunter2 '", 1), "metadata.namespace may hold only"},
		{strings.Replace(secret, "Secret", "hunter2.", 1), "its kind is not one word"},
		{strings.Replace(podsAsYAML, "List", "list", 1), "does not end in List"},
		{"```yaml\n" + secret, "line 1: not valid YAML: found character"},
		{padding + strings.Replace(podsAsYAML, "{phase: Failed}", "a: hunter2", 1), "line 11: not valid YAML"},
		{padding + podsAsYAML + "kind: hunter2", "line 13: a key is repeated"},
		{strings.TrimSuffix(podsAsYAML, "kind: List\n"), "cut short"},
		{podA + "\n\n" + `{"a": hunter2}`, "line 3: not valid JSON"},
		{podA + `{"a": "hunter2`, "cut short"},
		{`{"apiVersion": "v1", "kind": "List", "items": [` + podA + `, "hunter2"]}`, "item 2"},
		{`{"apiVersion": "v1", "kind": "Status", "message": "hunter2"}`, "an error message from the API server"},
		{"\x1f\x8b\x08\x00hunter2", "it is an archive: unpack it"},
		{"PK\x03\x04hunter2", "it is an archive: unpack it"},
		{strings.Repeat("\x00", 257) + "ustar\x0000hunter2", "it is an archive: unpack it"},
		{"a\x00hunter2", "not text"},
		{podA + "\n==== START logs for container a of pod shop/a ====\nhunter2", "cut short in a pod's log"},
		{strings.Repeat("[", 20_000), "not valid JSON"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			_, _, err := dump.Load([]string{"-"}, strings.NewReader(c.content))
			if err == nil || !strings.HasPrefix(err.Error(), "standard input: ") || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the error is %q", err)
			}
		})
	}
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		testkit.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestOtherFilesInAFolderAreNamedAndPassedOver(t *testing.T) {
	files := map[string]string{
		"namespaces/shop/core/pods.YAML": podsAsYAML,
		"namespaces/shop/pods/a/a.json":  podA,
		"namespaces/shop/pods/a/a.log":   "started",
		"etcd/members.json":              `[{"id": 1}]`,
		"etcd/health.json":               "connection refused: {",
		"empty.yaml":                     "",
		"kubeconfig.yaml":                "apiVersion: v1\nkind: Config\nusers: []",
		".git/HEAD":                      "ref",
	}
	dir := folder(t, files)
	testkit.Check(t, os.Symlink(dir, filepath.Join(dir, "loop")))

	_, passedOver, err := dump.Load([]string{dir}, nil)

	testkit.Check(t, err)
	want := ".git empty.yaml etcd/health.json etcd/members.json kubeconfig.yaml loop namespaces/shop/pods/a/a.log"
	if got := strings.ReplaceAll(strings.Join(passedOver, " "), dir+"/", ""); got != want {
		t.Errorf("passed over %q, want %q", got, want)
	}
	if got := podNames(t, open(t, "", dir), cluster.Query{}); got != "ab" {
		t.Errorf("read pods %q", got)
	}
}

func TestEveryUnusablePathIsReported(t *testing.T) {
	dir := folder(t, map[string]string{"good.yaml": podsAsYAML, "cut.json": podA[:40], "huge.json": ""})
	testkit.Check(t, os.Truncate(filepath.Join(dir, "huge.json"), 257<<20))
	_, _, err := dump.Load([]string{dir, "missing.yaml"}, nil)
	for _, want := range []string{"cut.json: the JSON is cut short", "huge.json: it is larger than 256 MiB", "missing.yaml: no such file"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %q, want one with %q", err, want)
		}
	}
	if _, _, err := dump.Load([]string{folder(t, map[string]string{"notes.txt": ""})}, nil); err == nil {
		t.Error("a folder without objects loads as a healthy cluster")
	}
}
