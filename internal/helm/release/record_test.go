package release

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	const release = `{"info":{"status":"deployed","deleted":""},"manifest":"m"}`
	packed := func(content []byte) string {
		stored, err := pack(content)
		if err != nil {
			t.Fatal(err)
		}
		return string(stored)
	}
	// Gzip members follow each other as one stream, so this unpacks to 1 GiB.
	member, _ := base64.StdEncoding.DecodeString(packed(make([]byte, 1<<20)))
	bomb := base64.StdEncoding.EncodeToString(bytes.Repeat(member, 1024))

	for name, c := range map[string]struct {
		stored string
		want   error
	}{
		"compressed":     {packed([]byte(release)), nil},
		"not compressed": {base64.StdEncoding.EncodeToString([]byte(release)), nil},
		"empty":          {"", errNotJSON},
		"not base64":     {"%", errNotBase64},
		"cut short":      {packed([]byte(release))[:40], errNotGzip},
		"no status":      {packed([]byte(`{}`)), errNotJSON},
		"too large":      {bomb, errTooLarge},
	} {
		record, err := decodeRecord(Header{ID: ID{Namespace: "ns"}}, []byte(c.stored))
		if !errors.Is(err, c.want) || err == nil && (record.Manifest != "m" || record.TargetNamespace != "ns") {
			t.Errorf("%s: got %+v and %v, want %v", name, record, err, c.want)
		}
	}
}

func TestDocuments(t *testing.T) {
	const a, b = "apiVersion: v1\nkind: A\nmetadata: {name: a}\n", "apiVersion: v1\nkind: B\nmetadata: {name: b}\n"
	laughs := "l0: &l0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	for name, c := range map[string]struct {
		manifest, want string
		fails          bool
	}{
		"comments and blanks":     {manifest: "---\n# Source: x\n---\n\n--- # x\n" + a + "---\n" + b, want: "A/a B/b"},
		"Windows line ends":       {manifest: strings.ReplaceAll(a+"---\n"+b, "\n", "\r\n"), want: "A/a B/b"},
		"byte order mark":         {manifest: "\ufeff" + a, want: "A/a"},
		"JSON":                    {manifest: "# Source: x\n" + `{"apiVersion":"v1","kind":"A","metadata":{"name":"a"}}`, want: "A/a"},
		"repeated key":            {manifest: a + "metadata: {name: last}", want: "A/last"},
		"separator in a string":   {manifest: a + "data: |\n  ---\n  x\n", want: "A/a"},
		"typed list":              {manifest: "apiVersion: v1\nkind: AList\nitems: [{metadata: {name: a}}]", want: "A/a"},
		"empty list":              {manifest: "apiVersion: v1\nkind: List\nitems:\n"},
		"kind that ends in List":  {manifest: "apiVersion: x/v1\nkind: AllowList\nmetadata: {name: a}", want: "AllowList/a"},
		"one broken document":     {manifest: a + "---\n: [\n---\n" + b, want: "A/a B/b", fails: true},
		"no kind":                 {manifest: "a: b\n---\n" + b, want: "B/b", fails: true},
		"aliases that blow it up": {manifest: a + laughs + "---\n" + b, want: "B/b", fails: true},
	} {
		documents, err := Documents(c.manifest)
		var got []string
		for _, d := range documents {
			got = append(got, d.Object().GetKind()+"/"+d.Name)
		}
		if strings.Join(got, " ") != c.want || (err != nil) != c.fails {
			t.Errorf("%s: got %v and %v", name, got, err)
		}
	}
}
