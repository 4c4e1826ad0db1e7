package audit

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// group keeps one finding per root cause and lists what each holds up. It never
// alters an action.
func (r *Report) group(suspects []Suspect, waits []Wait) {
	slices.SortFunc(suspects, func(a, b Suspect) int { return worstFirst(a.Finding, b.Finding) })
	graph := newWaitGraph(waits)
	speaker := speakers(suspects)

	r.Findings = []Finding{}
	under := map[objectKey]string{}
	roots := map[objectKey]bool{}
	for _, suspect := range suspects {
		key := suspect.Object.key()
		if speaker[key].ID != suspect.ID || !graph.isRoot(key, speaker) {
			continue
		}
		roots[key] = true
		blocks := graph.heldUpBy(key)
		if suspect.OptedOut || !r.Scope.holds(suspect.Object) && !slices.ContainsFunc(blocks, r.Scope.holds) {
			continue
		}
		if !suspect.due(r.Time) {
			r.UnderThreshold++
			r.Withheld = append(r.Withheld, Withheld{ID: suspect.ID, Instance: suspect.Instance})
			continue
		}
		suspect.Blocks = blocks
		r.Findings = append(r.Findings, suspect.Finding)
		under[key] = suspect.ID
		for _, blocked := range blocks {
			under[blocked.key()] = cmp.Or(under[blocked.key()], suspect.ID)
		}
	}
	for _, suspect := range suspects {
		key := suspect.Object.key()
		if !suspect.OptedOut && (!roots[key] || speaker[key].ID != suspect.ID) {
			r.Withheld = append(r.Withheld, Withheld{ID: suspect.ID, Instance: suspect.Instance, Under: under[key]})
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

// speakers picks, for each object, the one suspect that speaks for it: the worst
// that is not generic.
func speakers(worstFirst []Suspect) map[objectKey]Suspect {
	chosen := map[objectKey]Suspect{}
	for _, suspect := range worstFirst {
		key := suspect.Object.key()
		if earlier, taken := chosen[key]; !taken || earlier.Generic && !suspect.Generic {
			chosen[key] = suspect
		}
	}
	return chosen
}

type waitGraph struct {
	waitsOn, holdsUp map[objectKey][]Ref
}

func newWaitGraph(waits []Wait) waitGraph {
	graph := waitGraph{waitsOn: map[objectKey][]Ref{}, holdsUp: map[objectKey][]Ref{}}
	for _, wait := range waits {
		waiter, on := wait.Waiter.key(), wait.On.key()
		graph.waitsOn[waiter] = append(graph.waitsOn[waiter], wait.On)
		graph.holdsUp[on] = append(graph.holdsUp[on], wait.Waiter)
	}
	return graph
}

// isRoot reports whether the object waits on no other suspect. Of suspects that
// wait on each other in a cycle, the worst is the root.
func (g waitGraph) isRoot(key objectKey, suspects map[objectKey]Suspect) bool {
	var heldUp map[objectKey]Ref
	for cause := range reach(g.waitsOn, key) {
		other, suspected := suspects[cause]
		if !suspected {
			continue
		}
		if heldUp == nil {
			heldUp = reach(g.holdsUp, key)
		}
		if _, cycle := heldUp[cause]; !cycle || worstFirst(other.Finding, suspects[key].Finding) < 0 {
			return false
		}
	}
	return true
}

func (g waitGraph) heldUpBy(key objectKey) []Ref {
	return orEmpty(slices.SortedFunc(maps.Values(reach(g.holdsUp, key)), compareRefs))
}

// reach returns every other object that the edges lead to from start.
func reach(edges map[objectKey][]Ref, start objectKey) map[objectKey]Ref {
	reached := map[objectKey]Ref{}
	for queue := []objectKey{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range edges[queue[0]] {
			key := next.key()
			if _, seen := reached[key]; !seen && key != start {
				reached[key] = next
				queue = append(queue, key)
			}
		}
	}
	return reached
}
