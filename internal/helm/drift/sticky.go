package drift

import (
	"cmp"
	"maps"
	"slices"

	"github.com/unjam/unjam/audit"
)

// stickyField is a live value that the server keeps when a manifest drops it, however
// well the upgrade went, because it stores the value elsewhere than Helm wrote it.
type stickyField struct {
	path       Path
	want, live any
	wrote      func(earlier earlierForm) bool
}

const (
	accountField    = "serviceAccountName"
	oldAccountField = "serviceAccount"

	// KeepPolicy is the annotation by which a chart asks Helm never to delete an object.
	KeepPolicy = "helm.sh/resource-policy"
)

// isSticky reports whether the path is for stickyFields to judge.
func (p *Pair) isSticky(path Path) bool {
	return p.isSecret() && path.Under("data") || p.runsPods() && path.back(0).field == accountField
}

func (p *Pair) isSecret() bool { return p.kind.Group == "" && p.kind.Kind == secretKind }

// stickyFields returns those that are live and not declared. It needs no schema.
func (p *Pair) stickyFields() []stickyField {
	var all []stickyField
	switch kind := p.kind.GroupKind().String(); {
	case p.runsPods():
		all = p.stickyAccount()
	case p.isSecret():
		all = p.stickyKeys()
	case kind == "Service":
		all = p.stickyHeadless()
	case kind == "NetworkPolicy.networking.k8s.io":
		all = p.stickyEgress()
	}
	return slices.DeleteFunc(all, func(s stickyField) bool { return p.owners.other(s.path) != nil })
}

// stickyAccount: the server copies serviceAccountName to the deprecated serviceAccount,
// and copies it back once the first is empty.
func (p *Pair) stickyAccount() []stickyField {
	pod := fieldPath("spec", "template", "spec")
	if p.kind.Kind == "CronJob" {
		pod = slices.Concat(fieldPath("spec", "jobTemplate"), pod)
	}
	account := func(object map[string]any) string {
		spec := asMap(fieldAt(object, pod))
		return cmp.Or(asString(spec[accountField]), asString(spec[oldAccountField]))
	}
	want, live := account(p.want), account(p.live)
	if cmp.Or(want, "default") == cmp.Or(live, "default") || asString(asMap(fieldAt(p.want, pod))[accountField]) != "" {
		return nil
	}
	s := stickyField{
		path: append(pod, step{field: accountField}), live: live,
		wrote: func(e earlierForm) bool { return live != "" && account(e.fields) == live },
	}
	if want != "" {
		s.want = want
	}
	return []stickyField{s}
}

// stickyKeys: what Helm writes as stringData is stored as data. Dropping such a key
// leaves its value, or an empty one.
func (p *Pair) stickyKeys() (all []stickyField) {
	want, live := asMap(p.want["data"]), asMap(p.live["data"])
	for _, key := range slices.Sorted(maps.Keys(live)) {
		if _, declared := want[key]; declared || p.owners.other(fieldPath("stringData", key)) != nil {
			continue
		}
		all = append(all, stickyField{path: fieldPath("data", key), live: live[key], wrote: func(e earlierForm) bool {
			old, declared := asMap(e.fields["data"])[key]
			return declared && (isZero(live[key]) || p.sameScalar(&Schema{Format: "byte"}, asString(old), live[key]))
		}})
	}
	return all
}

// stickyHeadless: the server fills in an empty clusterIP from the stored Service.
func (p *Pair) stickyHeadless() []stickyField {
	path := fieldPath("spec", "clusterIP")
	if fieldAt(p.live, path) != "None" || !isZero(fieldAt(p.want, path)) || !isZero(asMap(p.want["spec"])["clusterIPs"]) {
		return nil
	}
	return []stickyField{{path: path, live: "None", wrote: func(e earlierForm) bool { return e.at(path) == "None" }}}
}

// stickyEgress: the server adds Egress to policyTypes for a policy with egress rules.
// Once the rules are gone, that blocks all outgoing traffic.
func (p *Pair) stickyEgress() []stickyField {
	types, rules := fieldPath("spec", "policyTypes"), fieldPath("spec", "egress")
	limitsEgress := func(object map[string]any) bool {
		return slices.Contains(asList(fieldAt(object, types)), "Egress") || !isZero(fieldAt(object, rules))
	}
	if !limitsEgress(p.live) || limitsEgress(p.want) || !isZero(fieldAt(p.want, types)) {
		return nil
	}
	return []stickyField{{
		path: types, live: fieldAt(p.live, types), wrote: func(e earlierForm) bool { return limitsEgress(e.fields) },
	}}
}

// leftoverSticky reports the sticky fields that an earlier revision wrote.
func (w *walk) leftoverSticky() {
	for _, s := range w.stickyFields() {
		d := Difference{Type: audit.Added, Cause: LeftBehind, Revision: w.leftBy(s.wrote), want: s.want, live: s.live}
		if s.want != nil {
			d.Type = audit.Changed
		}
		if w.isSecret() && fieldAt(w.want, fieldPath("metadata", "annotations", KeepPolicy)) == "keep" {
			d.Excuse = "the chart keeps this Secret on purpose, with " + KeepPolicy
		}
		if d.Revision > 0 {
			d.Manager.Name = w.HelmManager()
			w.report(place{path: s.path}, d)
		}
	}
}

// alsoRemoved returns the removal without which the server would undo that of d.
func (p *Pair) alsoRemoved(d Difference) (Difference, bool) {
	if !p.runsPods() || d.Path.back(0).field != accountField || !isZero(d.want) {
		return Difference{}, false
	}
	alias := append(slices.Clone(d.Path[:len(d.Path)-1]), step{field: oldAccountField})
	return Difference{Path: alias, Type: audit.Added}, isZero(fieldAt(p.want, alias)) && fieldAt(p.live, alias) != nil
}

func fieldPath(fields ...string) (path Path) {
	for _, name := range fields {
		path = append(path, step{field: name})
	}
	return path
}

// fieldAt follows a path that goes through no list.
func fieldAt(value any, path Path) any {
	for _, s := range path {
		value = asMap(value)[s.field]
	}
	return value
}
