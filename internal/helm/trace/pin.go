package trace

import (
	"maps"
	"slices"
	"text/template/parse"

	"helm.sh/helm/v3/pkg/chart"
)

// The seeds are years, so that they also stand for the time.
const firstSeed, secondSeed = "2001", "2002"

// standIn returns what to call in place of a function whose result changes from
// one rendering to the next, or nothing. It takes the same arguments.
func standIn(function, seed string) string {
	switch function {
	case "randAlphaNum", "randAlpha", "randAscii", "randBytes", "shuffle", "htpasswd", "bcrypt", "encryptAES", "genPrivateKey", "ago":
		return `print "r` + seed + `"`
	case "randNumeric":
		return `print "` + seed + `"`
	case "randInt":
		return map[string]string{firstSeed: "min", secondSeed: "max"}[seed]
	case "uuidv4":
		return `(print "u` + seed + `")`
	case "now":
		return `(toDate "2006" "` + seed + `")`
	case "genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey":
		return `dict "Cert" "c` + seed + `" "Key" "k` + seed + `"`
	}
	return ""
}

// pinned returns a copy of the chart that renders the same every time. Helm's
// engine takes no functions of ours, so the calls are replaced in the source.
func pinned(original *chart.Chart, seed string) *chart.Chart {
	c := cloneChart(original)
	c.Templates = nil
	for _, template := range original.Templates {
		if template != nil {
			c.Templates = append(c.Templates, &chart.File{Name: template.Name, Data: pinCalls(template.Data, seed)})
		}
	}
	c.SetDependencies()
	for _, subchart := range original.Dependencies() {
		c.AddDependency(pinned(subchart, seed))
	}
	return c
}

func pinCalls(source []byte, seed string) []byte {
	tree, trees := parse.New(""), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(string(source), "", "", trees); err != nil {
		return source // Rendering reports it.
	}
	calls := map[parse.Pos]string{}
	for _, defined := range trees {
		findCalls(calls, defined.Root)
	}
	source = slices.Clone(source)
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(calls))) {
		if replacement := standIn(calls[at], seed); replacement != "" {
			source = slices.Replace(source, int(at), int(at)+len(calls[at]), []byte(replacement)...)
		}
	}
	return source
}

// findCalls notes the position of every function's name.
func findCalls(calls map[parse.Pos]string, nodes ...parse.Node) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *parse.IdentifierNode:
			calls[node.Pos] = node.Ident
		case *parse.ListNode:
			if node != nil {
				findCalls(calls, node.Nodes...)
			}
		case *parse.PipeNode:
			for i := 0; node != nil && i < len(node.Cmds); i++ {
				findCalls(calls, node.Cmds[i].Args...)
			}
		case *parse.ActionNode:
			findCalls(calls, node.Pipe)
		case *parse.TemplateNode:
			findCalls(calls, node.Pipe)
		case *parse.ChainNode:
			findCalls(calls, node.Node)
		case *parse.IfNode:
			findCalls(calls, node.Pipe, node.List, node.ElseList)
		case *parse.RangeNode:
			findCalls(calls, node.Pipe, node.List, node.ElseList)
		case *parse.WithNode:
			findCalls(calls, node.Pipe, node.List, node.ElseList)
		}
	}
}
