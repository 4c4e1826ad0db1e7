package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// group keeps one finding per root cause and lists what each holds up. It never
// alters an action. Its work is linear in the suspects, the waits and the blocks
// that it lists, apart from sorting.
//
// Nothing that is overdue goes unsaid: it is a finding, or it is listed under
// one that is at least as severe. So a root is reported early if something
// overdue waits for it and for no other finding, and a suspect that opted out is
// no root for others.
func (r *Report) group(suspects []Suspect, waits []Wait) {
	suspects = slices.DeleteFunc(slices.Clone(suspects), func(s Suspect) bool { return s.OptedOut })
	backdate(suspects)
	slices.SortFunc(suspects, func(a, b Suspect) int { return worstFirst(a.Finding, b.Finding) })
	graph := newWaitGraph(suspects, waits)
	for _, suspect := range suspects {
		n := graph.at(suspect.Object)
		if overruled := suspect.Generic && !n.speaker.Generic; !overruled && suspect.due(r.Time) && r.Scope.holds(n.ref) {
			n.overdue = true
		}
	}
	roots := graph.within(r.Scope, graph.roots())
	reported := graph.toReport(roots, r.Time)

	r.Findings = []Finding{}
	for _, root := range roots {
		if waiter, report := reported[root]; report {
			r.Findings = append(r.Findings, root.finding(waiter))
		} else {
			r.UnderThreshold++
		}
	}
	slices.SortFunc(r.Findings, worstFirst)
	r.withhold(suspects, graph)
}

// backdate ages a suspect from a generic one on its object, if that is older, so
// that a condition which keeps changing cannot hide an old deletion. Its own
// threshold still holds: its check knows how long the work may take.
func backdate(suspects []Suspect) {
	generic := map[objectKey]time.Time{}
	for _, suspect := range suspects {
		if suspect.Generic {
			generic[suspect.Object.key()] = suspect.Since
		}
	}
	for i, suspect := range suspects {
		if since, ok := generic[suspect.Object.key()]; ok && since.Before(suspect.Since) {
			suspects[i].Since = since
		}
	}
}

// withhold lists every suspect that is no finding, under the worst finding that covers it.
func (r *Report) withhold(suspects []Suspect, graph waitGraph) {
	under := map[*node]string{}
	for _, finding := range r.Findings {
		under[graph.at(finding.Object)] = finding.ID
		for _, blocked := range finding.Blocks {
			n := graph.at(blocked)
			under[n] = cmp.Or(under[n], finding.ID)
		}
	}
	for _, suspect := range suspects {
		if id := under[graph.at(suspect.Object)]; id != suspect.ID {
			r.Withheld = append(r.Withheld, Withheld{ID: suspect.ID, Instance: suspect.Instance, Under: id})
		}
	}
}

func (s Suspect) due(now time.Time) bool {
	return s.Threshold == 0 || now.Sub(s.Since) >= s.Threshold
}

func worstFirst(a, b Finding) int {
	return cmp.Or(cmp.Compare(b.Severity.Rank(), a.Severity.Rank()), a.Since.Compare(b.Since),
		compareRefs(a.Object, b.Object), cmp.Compare(a.Check, b.Check))
}

// toReport picks the roots that are due, and then the oldest root of each overdue
// object that those leave out. It maps the latter to that object.
func (g waitGraph) toReport(roots []*node, now time.Time) map[*node]*node {
	reported := map[*node]*node{}
	covered := visited{}
	var young []*node
	for _, root := range roots {
		if root.overdue || root.speaker.due(now) {
			reported[root] = nil
			covered.flood(root, holdsUp)
		} else {
			young = append(young, root)
		}
	}
	slices.SortStableFunc(young, func(a, b *node) int { return a.speaker.Since.Compare(b.speaker.Since) })
	for _, root := range young {
		overdue := slices.DeleteFunc(covered.flood(root, holdsUp), func(n *node) bool { return !n.overdue })
		if len(overdue) > 0 {
			reported[root] = slices.MinFunc(overdue, func(a, b *node) int { return worstFirst(a.speaker.Finding, b.speaker.Finding) })
		}
	}
	return reported
}

// finding completes a root's finding. waiter is why it is reported early, if it is.
func (n *node) finding(waiter *node) Finding {
	finding := n.speaker.Finding
	finding.Blocks = []Ref{}
	for _, blocked := range (visited{}).flood(n, holdsUp)[1:] {
		finding.Blocks = append(finding.Blocks, blocked.ref)
		if blocked.overdue && blocked.speaker.Severity.Rank() > finding.Severity.Rank() {
			finding.Severity = blocked.speaker.Severity
		}
	}
	slices.SortFunc(finding.Blocks, compareRefs)
	if waiter != nil {
		finding.Evidence = append(slices.Clip(finding.Evidence),
			fmt.Sprintf("It is reported before its own threshold because it holds up %s, which is overdue.", waiter.ref))
	}
	return finding
}
