package dump_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/dump"
)

func TestAnObjectPastALimitIsAGapBesideTheOthers(t *testing.T) {
	const big = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: big\n  namespace: shop\n"
	numbers := "[" + strings.Repeat("1,", 300_000) + "1]"
	aliased := func(size int) string {
		return "a: &a " + strings.Repeat("x", size) + "\nb: [" + strings.Repeat("*a,", 300) + "]\n"
	}
	asItem := func(indent, object string) string {
		list := strings.Replace(podsAsYAML, "kind: List", "- "+strings.ReplaceAll(strings.TrimSpace(object), "\n", "\n  ")+"\nkind: List", 1)
		return strings.NewReplacer("\n- ", "\n"+indent+"- ", "\n  ", "\n  "+indent).Replace(list)
	}
	for name, c := range map[string]struct{ content, gap, why string }{
		"aliases":           {podsAsYAML + "---\n" + big + aliased(1<<20), "shop/big", "aliases make it larger than 8 MiB"},
		"aliases in a list": {asItem("", big+aliased(1<<16)), "shop/big", "aliases make it larger than 8 MiB"},
		"an indented list":  {asItem("  ", big+aliased(1<<20)), "shop/big", "line 11 is not read"},
		"numbers":           {big + "a: " + numbers + "\n---\n" + podsAsYAML, "shop/big", "more than 250000 values"},
		"flow style":        {podsAsYAML + "---\n{a: " + numbers + "}", "/", "more than 250000 values"},
		"numbers in JSON":   {podA + podB + strings.Replace(podA, `"a",`, `"big", "x": `+numbers+",", 1), "shop/big", "250000 values"},
		"a long name":       {podA + podB + strings.Replace(podA, `"a"`, `"`+strings.Repeat("a", 600_000)+`"`, 1), "/", "its name is longer"},
	} {
		t.Run(name, func(t *testing.T) {
			pods, err := cluster.All[cluster.Metadata](t.Context(), open(t, c.content), cluster.Query{Kind: podKind})
			gaps := cluster.Failures(err)
			if len(pods) != 2 || len(gaps) != 1 || gaps[0].Namespace+"/"+gaps[0].Name != c.gap || !strings.Contains(gaps[0].Why(), c.why) {
				t.Errorf("read %d pods, with gaps %+v", len(pods), gaps)
			}
		})
	}
}

func TestALargeListInFlowStyleIsReadItemByItem(t *testing.T) {
	var items strings.Builder
	for i := range 9 {
		fmt.Fprintf(&items, `{ # a comment ], "
    apiVersion: "v1", kind: Pod, metadata: {name: p%d}, plain: it's, single: 'a''], b', items: [1, 2],
    double: "\"], \\", large: "%s",
  }, `, i, strings.Repeat("x", 1<<20))
	}
	for name, content := range map[string]string{
		"kyaml":    "---\n{\n  apiVersion: \"v1\",\n  items: [" + items.String() + "],\n  kind: \"List\",\n}\n",
		"in block": "apiVersion: v1\nitems: [" + items.String() + "]\nkind: List\n",
	} {
		pods, err := cluster.All[cluster.Metadata](t.Context(), open(t, content), cluster.Query{Kind: podKind})
		if len(pods) != 9 || err != nil {
			t.Errorf("%s: read %d pods, with error %v", name, len(pods), err)
		}
	}
}

func TestManyAliasedObjectsEndInAGap(t *testing.T) {
	var content strings.Builder
	for i := range 10 {
		fmt.Fprintf(&content, "---\napiVersion: v1\nkind: Pod\nmetadata: {name: p%d}\na: &a %s\nb: [%s]\n",
			i, strings.Repeat("x", 1<<16), strings.Repeat("*a,", 100))
	}
	pods, err := cluster.All[cluster.Metadata](t.Context(), open(t, content.String()), cluster.Query{Kind: podKind})
	if len(pods)+len(cluster.Failures(err)) != 10 || err == nil || !strings.Contains(err.Error(), "times as large") {
		t.Errorf("read %d pods, with error %v", len(pods), err)
	}
}

func TestAnObjectOfTheWrongShapeIsAGapBesideTheOthers(t *testing.T) {
	type pod struct {
		Status struct {
			Phase string `json:"phase"`
		} `json:"status"`
	}
	pods, err := cluster.All[pod](t.Context(), open(t, strings.Replace(podsAsYAML, "Failed", "[]", 1)), cluster.Query{Kind: podKind})
	if gaps := cluster.Failures(err); len(pods) != 1 || len(gaps) != 1 || gaps[0].Name != "a" {
		t.Errorf("read %d pods, with error %v", len(pods), err)
	}
}

// FuzzLoad wants every input to load or be refused, and what loads to be listable.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		podsAsYAML, podsAsYAML + podsAsYAML, podA + podB, "[" + podA + "]", "\xff\xfe{\x00}\x00",
		`{"kind": "PodList", "apiVersion": "v1", "metadata": {"continue": "a"}, "items": [{"metadata": {"name": "a"}}]}`,
		podA + "\n==== START logs for container c of pod a ====\nlog\n==== END logs for container c of pod a ====\n" + podB,
		"---\napiVersion: v1\nkind: Pod\nmetadata: &m {name: a}\nspec: {<<: *m}\n",
		"apiVersion: v1\nitems:\n  - kind: Pod\n    metadata:\n      name: a\n    a: " + strings.Repeat("[", 201) + strings.Repeat("]", 201),
		"---\n{items: [{a: " + strings.Repeat("[", 201) + strings.Repeat("]", 201) + "}, " + podA + "], kind: List}",
		"apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n" +
			"spec: {group: a, scope: Namespaced, names: {kind: A, plural: as}, versions: [{name: v1}]}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		reader, _, err := dump.Load([]string{"-"}, strings.NewReader(content))
		if err != nil {
			if len(err.Error()) > 300 {
				t.Errorf("the error is long enough to be quoting the file: %s", err)
			}
			return
		}
		src, err := cluster.Open(t.Context(), reader, nil)
		if err != nil {
			t.Fatal(err)
		}
		resources, _ := src.Resources()
		for _, resource := range resources {
			_ = cluster.Each(t.Context(), src, cluster.Query{Kind: resource.GroupKind()}, func(object *cluster.Metadata) {
				if object.Name == "" || len(object.Name) > 512 {
					t.Errorf("a %s is named %q", resource.Kind, object.Name)
				}
			})
		}
	})
}
