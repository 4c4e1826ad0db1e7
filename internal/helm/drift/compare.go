package drift

import (
	"maps"
	"slices"

	"github.com/unjam/unjam/audit"
)

// MaxDifferences is how many differences one object may have.
const MaxDifferences = 10_000

// Compare returns every difference that is more than a default or a matter of
// spelling, each with its cause and, if it is not drift, its excuse. A result
// longer than MaxDifferences is incomplete, and must not be used.
func (p *Pair) Compare(root *Schema) []Difference {
	w := walk{Pair: p}
	w.declared(place{schema: root}, p.want, p.live)
	if w.leftoverSticky(); len(w.found) > MaxDifferences {
		return w.found
	}
	for i := range w.found {
		d := &w.found[i]
		p.maskKeys(d.Path)
		if d.Excuse == "" {
			d.Excuse = p.excuse(*d)
		}
		if d.Obstacle == "" {
			d.Obstacle = p.obstacle(*d)
		}
	}
	entangle(w.found)
	p.markComebacks(w.found)
	return w.found
}

type walk struct {
	*Pair
	found []Difference
	// stored is the manifest as the server's Go types would keep it, once needed.
	stored map[string]any
}

// place is where in the object the walk stands.
type place struct {
	path   Path
	schema *Schema
	// parent is the live map that holds this part.
	parent map[string]any
	// ownedAt, if set, is the length of the path at which ownership stops: the
	// server tracks items that repeat a key as one.
	ownedAt int
	// twinned marks an item, and all in it, that shares its merge key with another.
	twinned bool
	// retyped marks what stands beside a type that was changed.
	retyped bool
	frozen  bool
}

func (at place) field(name string, parent map[string]any) place {
	at.path = append(slices.Clip(at.path), step{field: name})
	at.schema, at.parent = at.schema.field(name), parent
	at.frozen = at.frozen || at.schema.frozen()
	return at
}

func (at place) item(s step) place {
	at.path = append(slices.Clip(at.path), s)
	at.schema = at.schema.item()
	at.frozen = at.frozen || at.schema.frozen()
	return at
}

func (at place) owned() Path {
	if at.ownedAt > 0 {
		return at.path[:at.ownedAt]
	}
	return at.path
}

func (w *walk) report(at place, d Difference) {
	if len(w.found) > MaxDifferences {
		return
	}
	d.Path, d.schema = at.path, at.schema
	if at.frozen && d.Obstacle == "" {
		d.Obstacle = immutable
	}
	w.found = append(w.found, d)
}

// declared compares a part that the manifest may or may not mention.
func (w *walk) declared(at place, want, live any) {
	wantMap, wantsMap := want.(map[string]any)
	wantList, wantsList := want.([]any)
	switch {
	case want == nil:
		w.undeclared(at, live)
	case wantsList && at.schema.associative():
		w.items(at, wantList, asList(live))
	case wantsMap && !at.schema.atomicMap() && (asMap(live) != nil || live == nil && isOpenMap(at)):
		w.fields(at, wantMap, asMap(live))
	case live == nil:
		w.absent(at, want, nil)
	default:
		w.leaf(at, want, live)
	}
}

// isOpenMap reports whether the keys here are the user's own, and so are
// reported one by one.
func isOpenMap(at place) bool {
	return at.schema != nil && at.schema.Additional.schema != nil || at.path.back(0).field == "metadata"
}

func (w *walk) fields(at place, want, live map[string]any) {
	wantedType := asString(want["type"])
	retyped := wantedType != "" && wantedType != asString(live["type"])
	for _, name := range slices.Sorted(maps.Keys(want)) {
		next := at.field(name, live)
		value, present := live[name]
		switch {
		case value == nil && at.schema.prunes(name):
			w.pruned(next, want[name])
		case value == nil && present && isZero(want[name]):
		default:
			w.declared(next, want[name], value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(live)) {
		if _, mentioned := want[name]; !mentioned {
			next := at.field(name, live)
			next.retyped = at.retyped || retyped && name == "rollingUpdate"
			w.undeclared(next, live[name])
		}
	}
}

// items matches by key. Of items that repeat a key the last one counts, as it
// does for a container's environment.
func (w *walk) items(at place, want, live []any) {
	wanted, present := indexItems(at.schema, want), indexItems(at.schema, live)
	twins := twinKeys(at.schema, slices.Concat(wanted.steps, present.steps))
	merged := w.release.Upgraded && !w.release.ServerSide
	enter := func(s step) place {
		next := at.item(s)
		repeated := wanted.count[s.id] > 1 || present.count[s.id] > 1
		next.twinned = at.twinned || merged && (repeated || twins[compact(s.keyField(at.schema.MergeKey))])
		if present.count[s.id] > 1 && at.ownedAt == 0 {
			next.ownedAt = len(next.path)
		}
		return next
	}
	for i, s := range wanted.steps {
		if wanted.last[s.id] != i {
			continue
		}
		if j, found := present.last[s.id]; found {
			w.declared(enter(s), want[i], live[j])
		} else {
			w.absent(enter(s), want[i], wanted.steps)
		}
	}
	for j, s := range present.steps {
		if wanted.count[s.id] == 0 && present.last[s.id] == j {
			w.extraItem(enter(s), live[j])
		}
	}
	w.order(at, want, wanted, present)
}

type itemIndex struct {
	steps       []step
	last, count map[string]int
}

func indexItems(list *Schema, items []any) itemIndex {
	index := itemIndex{last: map[string]int{}, count: map[string]int{}}
	for i, item := range items {
		s := itemStep(list, item, i)
		index.steps = append(index.steps, s)
		index.last[s.id] = i
		index.count[s.id]++
	}
	return index
}

// twinKeys returns the merge keys that stand for more than one item. A strategic
// merge, which knows only that key, cannot tell such items apart.
func twinKeys(list *Schema, steps []step) map[string]bool {
	if list.MergeKey == "" || len(list.keys()) < 2 {
		return nil
	}
	twins, first := map[string]bool{}, map[string]string{}
	for _, s := range steps {
		key := compact(s.keyField(list.MergeKey))
		if id, seen := first[key]; !seen {
			first[key] = s.id
		} else if id != s.id {
			twins[key] = true
		}
	}
	return twins
}

// leaf compares a scalar, or a list or map that has one owner as a whole.
func (w *walk) leaf(at place, want, live any) {
	intact := w.holds(at, want, live)
	other := w.owners.other(at.owned())
	if w.leftoverValue(at, want, live, intact) || intact && (other == nil || !w.hasExtras(at, want, live)) {
		return
	}
	unset := isZero(want) && !w.keepsZero(at)
	if unset && (other == nil && len(w.owners) > 0 || w.isDefault(at, live)) {
		return
	}
	additive := intact || want == "" || unset && !isScalar(want)
	d := Difference{Type: audit.Changed, Cause: Edited, want: want, live: live, additive: additive}
	d.Excuse = w.orderExcuse(at, want, live, other)
	_, plainText := w.stringData[at.path.back(0).field]
	switch helm := w.owners.helmOwner(at.owned()); {
	case other != nil:
		d.Manager, d.Conflicts = *other, w.release.ServerSide && !plainText
	case helm != nil && at.twinned:
		d.Manager, d.Cause = *helm, Mismerged
	case helm != nil, plainText && w.owners.helmOwns(Path{{field: "stringData"}, at.path.back(0)}):
		d.Excuse = "admission changed it in Helm's own write"
	}
	w.report(at, d)
}
