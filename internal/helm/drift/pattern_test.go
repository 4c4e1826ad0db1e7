package drift

import (
	"slices"
	"testing"
)

func TestPatterns(t *testing.T) {
	ports := &Schema{ListType: "map", ListKeys: []string{"port", "protocol"}}
	port := Path{{field: "spec"}, {field: "ports"}, itemStep(ports, map[string]any{"port": int64(53), "protocol": "UDP"}, 1), {field: "name"}}
	note := Path{{field: "metadata"}, {field: "annotations"}, {field: "a.io/b"}}
	odd := Path{{field: "tags"}, itemStep(&Schema{ListType: "set"}, `x, "y"]`, 0)}
	for _, c := range []struct {
		written string
		path    Path
		covers  bool
	}{
		{port.String(), port, true}, {note.String(), note, true}, {odd.String(), odd, true},
		{".spec", port, true}, {"spec.ports", port, true}, {".spec.ports[*].name", port, true}, {".spec.ports[1]", port, true},
		{".spec.ports[ protocol = UDP, port='53' ]", port, true}, {"/spec/ports/1/name", port, true},
		{" .x ,\r\n service/web: .spec,", port, true},
		{".metadata.annotations.a.io/b", note, true}, {".metadata.annotations['a.io/b']", note, true}, {"/metadata/annotations/a.io~1b", note, true},
		{".spec.port", port, false}, {".spec.ports[port=54]", port, false}, {".spec.ports[0]", port, false}, {".spec.ports.name", port, false},
		{"Secret:.spec", port, false}, {"Service/api:.spec", port, false}, {".spec.ports[*].name.more", port, false}, {".spec", nil, false},
		{".metadata.annotations.a", note, false}, {"", port, false},
	} {
		patterns, err := ParsePatterns(c.written)
		if got := slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Covers("Service", "web", c.path) }); err != nil || got != c.covers {
			t.Errorf("%q on %s: %t, %v", c.written, c.path, got, err)
		}
	}
	for _, bad := range []string{".", ".spec..x", ".spec.ports[", ".spec.ports[]", ".spec.ports[port]", "Service:", "/spec//x", ".a .b", `.a["b]`} {
		if _, err := ParsePatterns(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
