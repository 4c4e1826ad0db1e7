package drift

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestWhatIsShown(t *testing.T) {
	keyed := func(key string) *Schema { return &Schema{ListType: "map", ListKeys: []string{key}} }
	root := &Schema{KeepsUnknown: true, Properties: map[string]*Schema{"env": keyed("name"), "flags": {ListType: "set"}, "tokens": {ListType: "set"}}}
	// shown compares the body with itself, X being "other" in the manifest and "tangerine" live.
	shown := func(kind, body string) (all string) {
		object := func(value string) *unstructured.Unstructured {
			u := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte("apiVersion: v1\nkind: "+kind+"\n"+strings.ReplaceAll(body, "X", value)), u); err != nil {
				t.Fatal(err)
			}
			return u
		}
		pair := Release{Values: []byte(`{"db":{"password":"other-1","user":"other-2"}}`)}.Pair(object("other"), object("tangerine"))
		for _, d := range pair.Compare(root) {
			all += fmt.Sprint(d.Path, pair.Show(d))
		}
		if !strings.Contains(all, "tangerine") && !pair.Confidential() {
			t.Errorf("%s is hidden, but a patch of it would be printed", body)
		}
		if all == "" {
			t.Fatalf("%s has no difference", body)
		}
		return all
	}
	for _, body := range []string{
		"data: {password: X}", "data: {tls.key: X}", "data: {key: X}", "data: {DB_PASS: X}", "data: {secrets: X}", "data: {apikey: X}", "binaryData: {a: X}",
		`data: {app.conf: "a\nX"}`, "data: {url: 'postgres://u:X@db'}", `data: {json: '{"token": "X"}'}`, "data: {hook: 'https://hooks.slack.com/services/X'}",
		"env: [{name: AWS_SECRET_ACCESS_KEY, value: X}]", "env: [{name: MYSQL_PWD, value: X}]", "env: [{name: SENTRY_DSN, value: X}]",
		"env: [{name: ENCRYPTIONKEY, value: X}]", "env: [{name: PGPASS, value: X}]", "env: [{name: OPTS, value: -Ddb.password=X}]",
		"args: [--api-key=X]", "args: [--token, X]", "args: [sh, -c, 'login --password X']", "flags: [--password=X]",
		"headers: [{name: Authorization, value: X}]", "spec: {auth: {user: X}}", "spec: {clientSecret: X}", "spec: {signingKey: X}", "spec: {secret: X}",
		"tokens: [X]", "list: [{env: {PGPASS: X}}]", "list: [{key: password, value: X}]", `data: {a: '[{"name":"DB_PASSWORD","value":"X"}]'}`,
		"env: [{name: DATABASE, value: X-1}]", "args: [-pX-1]",
	} {
		if all := shown("ConfigMap", body); strings.Contains(all, "tangerine") || strings.Contains(all, "other") {
			t.Errorf("%s shows %s", body, all)
		}
	}
	if all := shown("Secret", "data: {a: X}\nmetadata: {annotations: {a: X}}"); strings.Contains(all, "tangerine") {
		t.Errorf("a Secret shows %s", all)
	}
	for _, body := range []string{
		"image: X", "env: [{name: USER, value: X-2}]", "data: {mode: X}", "env: [{name: LOG_LEVEL, value: X}]", "args: [--level=X]", "tolerations: [{key: X}]",
		"env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: X}}}]", "volumes: [{secret: {secretName: X}}]", "affinity: {topologyKey: X}",
	} {
		if all := shown("ConfigMap", body); !strings.Contains(all, "tangerine") {
			t.Errorf("%s hides too much: %s", body, all)
		}
	}
}
