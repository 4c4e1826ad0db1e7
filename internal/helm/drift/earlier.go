package drift

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
)

// Earlier is an object as an earlier revision declared it.
type Earlier struct {
	Revision    int
	Object      *unstructured.Unstructured
	Credentials Credentials
}

// NeedsHistory reports whether Compare met something that an earlier revision may
// have left. Compare says more about it after Recall.
func (p *Pair) NeedsHistory() bool { return p.unexplained }

// Recall gives later comparisons the object's earlier forms, the newest first.
func (p *Pair) Recall(earlier []Earlier) {
	for _, e := range earlier {
		fields := withoutServerFields(e.Object.Object)
		foldStringData(fields)
		p.earlier = append(p.earlier, earlierForm{e.Revision, fields, map[string]itemIndex{}})
		p.release.Credentials = p.release.Credentials.With(e.Credentials)
	}
}

type earlierForm struct {
	revision int
	fields   map[string]any
	// indexes holds the items of each list met so far, by its path.
	indexes map[string]itemIndex
}

func (e earlierForm) at(path Path) any {
	var value any = e.fields
	for i, s := range path {
		if !s.isItem() {
			value = asMap(value)[s.field]
			continue
		}
		list := path[:i].identity()
		if _, known := e.indexes[list]; !known {
			e.indexes[list] = indexItems(s.list, asList(value))
		}
		j, found := e.indexes[list].last[s.id]
		if !found {
			return nil
		}
		value = asList(value)[j]
	}
	return value
}

// leftBy returns the newest earlier revision that explains a live part, or 0.
func (p *Pair) leftBy(explains func(earlierForm) bool) int {
	p.unexplained = true
	if i := slices.IndexFunc(p.earlier, explains); i >= 0 {
		return p.earlier[i].revision
	}
	return 0
}

// mayKeepAnyField reports whether Helm can have lost track of what it wrote. A
// client-side upgrade removes only what the last good revision declared. A
// server-side one removes only what it wrote under the same manager's name.
func (p *Pair) mayKeepAnyField() bool {
	helms := 0
	for _, m := range p.owners {
		if m.isHelm {
			helms++
		}
	}
	return p.release.Unfinished || p.release.ServerSide && helms > 1
}

// onlyHelmWrote returns the manager of a part that Helm wrote and nobody else did.
// Without managedFields that is assumed, and the manager has no name.
func (p *Pair) onlyHelmWrote(path Path) (helm Manager, only bool) {
	only = len(p.owners) == 0
	for _, m := range p.owners {
		switch {
		case m.node(path) == nil:
		case !m.isHelm:
			return Manager{}, false
		default:
			helm, only = *m, true
		}
	}
	return helm, only
}

// leftoverField reports an undeclared field, or a whole struct, that an earlier revision wrote.
func (w *walk) leftoverField(at place, live any) bool {
	keyByKey := at.schema.associative() || isOpenMap(at) && !at.schema.atomicMap()
	if !w.mayKeepAnyField() || keyByKey || w.isSticky(at.path) || strings.HasPrefix(at.path.back(0).field, ownPrefix) {
		return false
	}
	helm, only := w.onlyHelmWrote(at.owned())
	if !only || w.isDefault(at, live) {
		return false
	}
	revision := w.leftBy(func(e earlierForm) bool {
		old := e.at(at.path)
		return old != nil && (isScalar(old) || !isZero(old)) && w.holds(at, old, live)
	})
	if revision > 0 {
		w.report(at, Difference{Type: audit.Added, Cause: LeftBehind, Revision: revision, Manager: helm, live: live})
	}
	return revision > 0
}

// leftoverValue reports a declared value that is still as an earlier revision had it.
// Helm 3 patches a custom resource with the difference between two manifests, and never
// looks at the live one. For other kinds it does, but leaves the keys that it does not know.
func (w *walk) leftoverValue(at place, want, live any, intact bool) bool {
	if !w.mayKeepAnyField() || !intact && (w.builtIn() || w.release.ServerSide) {
		return false
	}
	helm, only := w.onlyHelmWrote(at.owned())
	if !only || intact && !w.hasExtras(at, want, live) {
		return false
	}
	revision := w.leftBy(func(e earlierForm) bool {
		old := e.at(at.path)
		return old != nil && w.holds(at, old, live) && !w.hasExtras(at, old, live)
	})
	if revision > 0 {
		w.report(at, Difference{
			Type: audit.Changed, Cause: LeftBehind, Revision: revision, Manager: helm, want: want, live: live,
		})
	}
	return revision > 0
}
