package drift

import (
	"slices"

	"github.com/unjam/unjam/audit"
)

// undeclared judges a live part that the manifest does not mention. Defaults and
// what admission adds have no owner but Helm, so only others' fields count.
func (w *walk) undeclared(at place, live any) {
	switch fields, items := asMap(live), asList(live); {
	case live == nil:
	case at.schema != nil && at.schema.Default != nil && !isZero(at.schema.Default) && w.isDefault(at, live):
	case w.leftoverField(at, live):
	case len(items) > 0 && at.schema.associative():
		w.items(at, nil, items)
	case len(fields) > 0 && !at.schema.atomicMap():
		before := len(w.found)
		w.fields(at, nil, fields)
		w.collapse(at, live, before)
	default:
		other := w.owners.other(at.owned())
		if other != nil && !w.owners.helmOwns(at.owned()) && (at.retyped || !w.isDefault(at, live)) {
			w.report(at, added(*other, live))
		}
	}
}

func added(by Manager, live any) Difference {
	return Difference{Type: audit.Added, Cause: Edited, Manager: by, live: live, additive: true}
}

// collapse reports a struct that one manager added, such as a probe, as one
// difference: removing it field by field would leave an invalid rest.
func (w *walk) collapse(at place, live any, before int) {
	inside := w.found[before:]
	if len(inside) == 0 || !at.schema.isStruct() || at.path.back(0).field == "metadata" {
		return
	}
	author := inside[0].Manager
	mixed := slices.ContainsFunc(inside, func(d Difference) bool {
		return d.Manager.Name != author.Name || d.Excuse != "" || d.Path.inMetadata()
	})
	shared := slices.ContainsFunc(w.owners, func(m *Manager) bool {
		return m.Name != author.Name && m.node(at.path) != nil
	})
	if mixed || shared || author.isHelm || !author.applies && !author.owns(at.path) {
		return
	}
	w.found = w.found[:before]
	w.report(at, added(author, live))
}

// extraItem judges an undeclared item of an associative list. Built-in kinds
// default none, so even one that Helm owns needs explaining.
func (w *walk) extraItem(at place, live any) {
	d := added(Manager{}, live)
	switch helm, other := w.owners.helmOwner(at.owned()), w.owners.other(at.owned()); {
	case asMap(live) != nil && isZero(live):
		return // A null in the manifest's list is stored as an empty item.
	case helm != nil && at.twinned:
		d.Manager, d.Cause = *helm, Mismerged
	case helm != nil:
		d.Manager, d.Cause = *helm, LeftBehind
		d.Revision = w.leftBy(func(e earlierForm) bool { return e.at(at.path) != nil })
		if d.Revision == 0 && !w.runsPods() {
			d.Excuse = "Helm itself wrote it, as a default or for a revision that is not stored"
		}
	case other != nil:
		d.Manager = *other
	case len(w.owners) > 0:
		d.Excuse = "admission added it"
	}
	w.report(at, d)
}
