package trace

import (
	"slices"
	"sync"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helm/drift"
)

// departure is a place where the cluster does not have what the chart renders.
type departure struct {
	drift.Effect
	why string
}

func (t *tracer) departuresOf(ref audit.Ref) ([]departure, error) {
	find, _ := t.departures.LoadOrStore(ref, sync.OnceValues(func() ([]departure, error) { return t.findDepartures(ref) }))
	return find.(func() ([]departure, error))()
}

// findDepartures goes from the rendering to the stored manifest, and from that to
// the cluster. Whatever an audit would excuse counts too: it still overrides a value.
func (t *tracer) findDepartures(ref audit.Ref) ([]departure, error) {
	rendered, stored, schema := t.rendered[ref], t.stored[ref], t.cluster.schema(ref)
	if rendered == nil {
		return nil, nil
	}
	var all []departure
	for _, e := range drift.Effects(schema, rendered, stored) {
		if !slices.ContainsFunc(t.random[ref], e.Within) && !slices.ContainsFunc(t.noise[ref], e.Within) {
			all = append(all, departure{e, "differs in the manifest that Helm stored; a post-renderer, another chart or another state of the cluster would explain that"})
		}
	}
	if stored == nil {
		return all, nil
	}
	live, err := t.cluster.get(ref)
	if err != nil {
		return nil, err
	}
	if live == nil {
		return append(all, departure{drift.Effects(schema, stored, nil)[0], "does not exist"}), nil
	}
	if _, err := t.cluster.schemaOrError(ref); err != nil {
		return nil, err
	}
	for _, d := range t.release.Pair(stored, live).Compare(schema) {
		all = append(all, departure{d.Effect(), t.explain(d)})
	}
	return all, nil
}

func (t *tracer) explain(d drift.Difference) string {
	switch {
	case !t.deployed && d.Manager.Name == "":
		return "is not as this unfinished revision has it"
	case d.Excuse != "":
		return "differs: " + d.Excuse
	case d.Pruned:
		return "is not in the kind's schema, so the server drops it"
	case d.Cause == drift.Mismerged:
		return "was lost in Helm's merge"
	case d.Type == audit.Missing:
		return "is missing"
	case d.Manager.Name != "":
		return "was " + string(d.Type) + " by " + d.Manager.Name
	}
	return "was " + string(d.Type)
}
