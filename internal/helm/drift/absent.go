package drift

import "github.com/unjam/unjam/audit"

// absence is why a declared part is not live. A greater one is worse.
type absence int

const (
	neverStored absence = iota
	removedByAdmission
	gone
)

// absent judges a declared part that the live object lacks.
func (w *walk) absent(at place, want any, siblings []step) {
	d := Difference{Type: audit.Missing, Cause: Lost, want: want, siblings: siblings}
	switch w.whyAbsent(at, want) {
	case neverStored:
		return
	case removedByAdmission:
		d.Excuse = "the server or admission dropped it from Helm's own write"
	case gone:
		if at.twinned {
			d.Cause = Mismerged
		}
	}
	w.report(at, d)
}

// whyAbsent asks of each leaf, because Helm goes on owning the zero values that
// the server dropped even after the part around them is removed.
func (w *walk) whyAbsent(at place, want any) absence {
	worst := neverStored
	switch fields, items := asMap(want), asList(want); {
	case len(fields) > 0 && !at.schema.atomicMap():
		for name, value := range fields {
			if !at.schema.prunes(name) {
				worst = max(worst, w.whyAbsent(at.field(name, nil), value))
			}
		}
	case len(items) > 0 && at.schema.associative():
		for i, item := range items {
			worst = max(worst, w.whyAbsent(at.item(itemStep(at.schema, item, i)), item))
		}
	case want == nil, isZero(want) && (!isScalar(want) || !w.keepsZero(at)):
	case at.ownedAt == 0 && w.owners.helmOwns(at.path):
		worst = removedByAdmission
	default:
		worst = gone
	}
	return worst
}

// pruned reports a declared field that the kind does not have.
func (w *walk) pruned(at place, want any) {
	if !isZero(want) {
		w.report(at, Difference{
			Type: audit.Missing, Cause: Lost, want: want, Pruned: true,
			Obstacle: "the kind's schema has no such field, so the server drops it; correct the chart or update the CRD",
		})
	}
}
