package helm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/compressed"
	"github.com/unjam/unjam/internal/helm/release"
	"github.com/unjam/unjam/internal/text"
)

// maxReuseDepth is how many revisions back a chain of reused values is followed.
const maxReuseDepth = 10

// reuse follows a release's history back. An upgrade with --reuse-values stores,
// as the new chart's defaults, the previous defaults merged with the previous
// user values; each further such upgrade carries them on.
type reuse struct {
	// defaults and version are those of the oldest revision reached so far.
	defaults compressed.Bytes
	version  string
	// below is the revision under which the search goes on, or zero. depth is how many it has visited.
	below, depth int
	// likely says that some user value is, or became, a stored default. Without
	// that, only the previous revision is read.
	likely bool

	// from is the chart version whose defaults were carried into another.
	from string
	// proven says that user values were seen to turn into defaults, which two
	// chart versions with equal defaults would not explain.
	proven bool
	// readBefore are the values that the templates of that version read.
	readBefore sets.Set[string]
	// unset are the values that only the new templates read, and that have no default.
	unset []string
}

// found is also true without proof, where a new version has new values and yet the
// old defaults. A release that had no values of its own leaves no other sign.
func (u *reuse) found() bool { return u != nil && u.from != "" && (u.proven || len(u.unset) > 0) }

func isSuperseded(h release.Header) bool { return h.Label == release.Superseded }

func suspectReuse(record *release.Record, history release.History) *reuse {
	if _, upgraded := history.Find(isSuperseded); !upgraded {
		return nil
	}
	return &reuse{
		defaults: record.Defaults(), version: record.Chart.Metadata.Version, below: record.Revision,
		likely: sharesLeaf(record.Config, record.Chart.Values),
	}
}

// findReusedValues reads one more revision of every suspect in each round.
func (e *run) findReusedValues(ctx context.Context, releases []*auditedRelease) {
	for e.visitSuspects(ctx, releases, nextToVisit, (*auditedRelease).stepBack) {
	}
	confirmed := func(r *auditedRelease) (release.Header, bool) { return r.Header, r.reuse.from != "" }
	e.visitSuspects(ctx, releases, confirmed, (*auditedRelease).findUnset)
}

func nextToVisit(r *auditedRelease) (next release.Header, more bool) {
	u := r.reuse
	next, more = r.history.Find(func(h release.Header) bool { return isSuperseded(h) && h.Revision < u.below })
	if more = more && u.depth < maxReuseDepth && !u.proven; more {
		u.below, u.depth = next.Revision, u.depth+1
	}
	return next, more
}

// visitSuspects loads the record that pick chooses for each suspect. It reports
// whether it read any.
func (e *run) visitSuspects(ctx context.Context, releases []*auditedRelease, pick func(*auditedRelease) (release.Header, bool), visit func(*auditedRelease, *release.Record)) bool {
	var headers []release.Header
	suspects := map[release.ID]*auditedRelease{}
	for _, r := range releases {
		if r.reuse == nil {
			continue
		}
		if header, picked := pick(r); picked {
			headers, suspects[r.ID] = append(headers, header), r
		}
	}
	err := release.Load(ctx, e.src, headers, func(h release.Header, record *release.Record, err error) {
		if err != nil {
			suspects[h.ID].reuse = nil
			e.gap(h.ID, err.Error())
			return
		}
		visit(suspects[h.ID], record)
	})
	e.recordsUnread(err)
	return len(headers) > 0 && err == nil
}

// stepBack ends the search unless the previous revision explains the defaults.
func (r *auditedRelease) stepBack(previous *release.Record) {
	u := r.reuse
	defaults := u.defaults.Bytes()
	// Most searches end here, without decoding the defaults whole: no value became one.
	if len(mergedLeaves(nil, previous.Config)) > 0 && !sharesLeaf(previous.Config, defaults) {
		u.below = 0
		return
	}
	merged := mergedLeaves(previous.Chart.Values, previous.Config)
	if !r.explains(merged, mergedLeaves(defaults, nil)) {
		u.below = 0
		return
	}
	if version := previous.Chart.Metadata.Version; version != u.version {
		u.from, u.version, u.readBefore = version, version, valuesRead(previous)
	}
	carried := !maps.Equal(merged, mergedLeaves(previous.Chart.Values, nil))
	// Reuse that came after the change of version dropped nothing.
	u.proven, u.likely, u.defaults = carried && u.from != "", u.likely || carried, previous.Defaults()
	if !u.likely {
		u.below = 0
	}
}

// explains reports whether the previous revision's merged values are the later one's defaults.
func (r *auditedRelease) explains(merged, defaults leaves) bool {
	// Helm adds subcharts' defaults under these keys either way.
	subcharts := sets.New("global")
	for _, subchart := range r.Chart.Metadata.Dependencies {
		subcharts.Insert(subchart.Name, subchart.Alias)
	}
	maps.DeleteFunc(defaults, func(path, _ string) bool {
		top, _, _ := strings.Cut(path, ".")
		return merged[path] == "" && subcharts.Has(top)
	})
	return maps.Equal(merged, defaults)
}

func (r *auditedRelease) findUnset(current *release.Record) {
	set := mergedLeaves(current.Chart.Values, current.Config)
	r.reuse.unset = slices.DeleteFunc(sets.List(valuesRead(current).Difference(r.reuse.readBefore)), set.reaches)
}

func reusedValues(r *auditedRelease) audit.Finding {
	if !r.reuse.found() {
		return audit.Finding{}
	}
	version, from := text.Clip(r.Chart.Metadata.Version, 80), text.Clip(r.reuse.from, 80)
	f := audit.Finding{
		Reason: reasonReusedValues, Severity: audit.Info, Since: r.Info.LastDeployed.Time,
		Summary: fmt.Sprintf("Helm release %s was upgraded with --reuse-values, so chart %s runs with the defaults of %s.", r.Name, version, from),
		Evidence: []string{
			fmt.Sprintf("%s stores the earlier defaults and values in place of its own defaults. Any that are new or changed in %s were dropped.", r.describe(), version),
		},
		Advice: []string{
			"Upgrade again, with your chart in place of CHART. This keeps your values and takes the new defaults: " +
				r.helm("upgrade", "CHART", "--version", version, "--reset-then-reuse-values"),
			r.traceAdvice(),
		},
	}
	if !r.reuse.proven {
		f.Summary = fmt.Sprintf("Helm release %s may have been upgraded with --reuse-values: chart %s runs with the "+
			"same defaults as %s.", r.Name, version, from)
		f.Evidence = []string{"Either the two versions have the same defaults, or the new ones were dropped. The record cannot tell which."}
	}
	if unset := r.reuse.unset; len(unset) > 0 {
		if r.reuse.proven {
			f.Severity = audit.Warning
		}
		f.Evidence = append(f.Evidence, fmt.Sprintf("The new templates read %s, which nothing sets.", text.List(unset, 5)))
	}
	return f
}
