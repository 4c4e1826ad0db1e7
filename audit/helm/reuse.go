package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helmrecord"
	"github.com/unjam/unjam/internal/text"
)

// maxReuseDepth is how many revisions back a chain of reused values is followed.
const maxReuseDepth = 10

// reuse follows a release's history back. An upgrade with --reuse-values stores,
// as the new chart's defaults, the previous defaults merged with the previous
// user values; each further such upgrade carries them on.
type reuse struct {
	// defaults and version are those of the oldest revision reached so far.
	defaults leaves
	version  string
	// subcharts are the keys under which Helm adds subcharts' defaults either way.
	subcharts sets.Set[string]
	// earlier are the revisions yet to be visited, the newest first.
	earlier helmrecord.History

	// from is the chart version whose defaults were carried into another.
	from string
	// proven says that user values were seen to turn into defaults, which two
	// chart versions with equal defaults would not explain.
	proven bool
	// unset are the values that only the new templates read, and that have no default.
	unset []string
}

func (u *reuse) found() bool { return u != nil && u.from != "" && u.proven }

// suspectReuse returns nil unless some user value is also a stored default. That
// spares most releases the reading of their history.
func suspectReuse(record *helmrecord.Record, history helmrecord.History) *reuse {
	earlier := slices.DeleteFunc(slices.Clone(history), func(h helmrecord.Header) bool { return h.Label != helmrecord.Superseded })
	config := flatten(record.Config)
	if len(earlier) == 0 || len(config) == 0 {
		return nil
	}
	defaults := flatten(record.Chart.Values)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(config)), func(path string) bool { return defaults[path] == config[path] }) {
		return nil
	}
	u := &reuse{defaults: defaults, version: record.Chart.Metadata.Version, earlier: earlier[:min(len(earlier), maxReuseDepth)], subcharts: sets.New("global")}
	for _, subchart := range record.Chart.Metadata.Dependencies {
		u.subcharts.Insert(subchart.Name, subchart.Alias)
	}
	for path := range valuesRead(record) {
		if !defaults.reaches(path) && !config.reaches(path) {
			u.unset = append(u.unset, path)
		}
	}
	return u
}

// findReusedValues reads one more revision of every suspect in each round.
func (e *exam) findReusedValues(ctx context.Context, releases []*release) {
	for {
		var next []helmrecord.Header
		following := map[helmrecord.ID]*release{}
		for _, r := range releases {
			if u := r.reuse; u != nil && len(u.earlier) > 0 && !u.found() {
				next, following[r.ID] = append(next, u.earlier[0]), r
				u.earlier = u.earlier[1:]
			}
		}
		if len(next) == 0 {
			return
		}
		err := helmrecord.Load(ctx, e.src, next, func(h helmrecord.Header, previous *helmrecord.Record, err error) {
			if r := following[h.ID]; err != nil || !r.reuse.stepBack(previous) {
				r.reuse = nil
			}
			if err != nil {
				e.gap(h.ID, err.Error())
			}
		})
		if err != nil {
			e.recordsUnread(err)
			return
		}
	}
}

// stepBack reports whether the previous revision explains the defaults.
func (u *reuse) stepBack(previous *helmrecord.Record) bool {
	defaults := flatten(previous.Chart.Values)
	merged := mergedLeaves(previous.Chart.Values, previous.Config)
	for path, value := range merged {
		if u.defaults[path] != value {
			return false
		}
	}
	for path := range u.defaults {
		if top, _, _ := strings.Cut(path, "."); merged[path] == "" && !u.subcharts.Has(top) {
			return false
		}
	}
	u.proven = u.proven || !maps.Equal(merged, defaults)
	if version := previous.Chart.Metadata.Version; version != u.version {
		read := valuesRead(previous)
		u.from, u.version, u.unset = version, version, slices.DeleteFunc(u.unset, read.Has)
	}
	u.defaults = defaults
	return true
}

func reusedValues(r *release) audit.Finding {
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
			"Upgrade once more, with your chart's reference for CHART. This keeps your values and takes the new defaults: " +
				r.helm("upgrade", "CHART", "--version", version, "--reset-then-reuse-values"),
			r.traceAdvice(),
		},
	}
	if unset := slices.Sorted(slices.Values(r.reuse.unset)); len(unset) > 0 {
		f.Severity = audit.Warning
		f.Evidence = append(f.Evidence, fmt.Sprintf("The new templates read %s, which nothing sets.", text.List(unset, 5)))
	}
	return f
}

var valueReference = regexp.MustCompile(`\.Values\.(\w+(?:\.\w+)*)`)

// valuesRead returns the paths of the values that the chart's templates name.
func valuesRead(record *helmrecord.Record) sets.Set[string] {
	paths := sets.New[string]()
	for _, template := range record.Templates() {
		for _, match := range valueReference.FindAllSubmatch(template, -1) {
			paths.Insert(string(match[1]))
		}
	}
	return paths
}

// leaves holds each scalar and list of a values document as JSON, by dotted path.
type leaves map[string]string

func flatten(document json.RawMessage) leaves { return mergedLeaves(document, nil) }

// mergedLeaves lays user values over defaults as Helm does: null deletes.
func mergedLeaves(defaults, config json.RawMessage) leaves {
	var under, over map[string]any
	_, _ = json.Unmarshal(defaults, &under), json.Unmarshal(config, &over) // An absent document has no leaves.
	all := leaves{}
	all.add("", under, over)
	return all
}

func (l leaves) add(prefix string, under, over map[string]any) {
	both := map[string]any{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	for key, value := range both {
		if _, isMap := value.(map[string]any); isMap {
			lower, _ := under[key].(map[string]any)
			upper, _ := over[key].(map[string]any)
			l.add(prefix+key+".", lower, upper)
		} else if value != nil {
			data, _ := json.Marshal(value) // It was decoded from JSON.
			l[prefix+key] = string(data)
		}
	}
}

// reaches reports whether something is set at the path or below it.
func (l leaves) reaches(path string) bool {
	if l[path] != "" {
		return true
	}
	for leaf := range l {
		if strings.HasPrefix(leaf, path) && leaf[len(path)] == '.' {
			return true
		}
	}
	return false
}
