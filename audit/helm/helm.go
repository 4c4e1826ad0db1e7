// Package helm finds Helm releases that are stuck, and those whose live objects
// have drifted from the manifest that Helm stored.
package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/helm/release"
)

// Options are the check's settings. A zero age reports at once.
type Options struct {
	// PendingAge is how long a release may be pending or uninstalling.
	PendingAge time.Duration
	// DriftAge is the quiet time after a release's last deploy.
	DriftAge time.Duration
	// IgnorePaths are never reported as drift. Each is written as findings show
	// it, after an optional kind and name: "Deployment/web:.spec.replicas".
	IgnorePaths []string
}

// New returns the check named "helm". It fails on a path that it cannot read.
func New(opts Options) (audit.Check, error) {
	ignored, err := drift.ParsePatterns(opts.IgnorePaths...)
	if err != nil {
		return nil, err
	}
	return &check{pendingAge: opts.PendingAge, driftAge: opts.DriftAge, ignored: ignored}, nil
}

type check struct {
	pendingAge, driftAge time.Duration
	ignored              []drift.Pattern
	parser               drift.Parser
}

func (*check) Name() string { return "helm" }

func (c *check) Examine(ctx context.Context, in audit.Input) audit.Result {
	e := &exam{check: c, src: in.Source, focused: in.Focus != nil, schemas: drift.Schemas{Fetch: in.Source.OpenAPI, Parser: &c.parser}}
	var name string
	if e.focused {
		name = in.Focus.Name
	}
	releases := e.readReleases(ctx, name)
	deployed := slices.DeleteFunc(slices.Clone(releases), func(r *auditedRelease) bool { return r.Info.Status != release.Deployed })
	var history sync.WaitGroup
	history.Go(func() { e.findReusedValues(ctx, deployed) })
	e.compareAll(ctx, deployed)
	history.Wait()
	e.conclude(ctx, releases)
	return e.result
}

// exam is one run of the check.
type exam struct {
	*check
	src     *cluster.Source
	focused bool
	schemas drift.Schemas

	mu     sync.Mutex
	result audit.Result
}

// conclude judges each release, and drops the verdict on any that Helm has
// touched since its record was read.
func (e *exam) conclude(ctx context.Context, releases []*auditedRelease) {
	suspects := map[release.ID]audit.Suspect{}
	var judged []release.Header
	for _, r := range releases {
		e.result.SetAside = append(e.result.SetAside, r.setAside()...)
		unread := r.uncompared || slices.ContainsFunc(r.objects, func(o *object) bool { return !o.judged })
		switch suspect, found := e.judge(r); {
		case e.focused && unread && r.Info.Status == release.Deployed && suspect.Reason != reasonDrift:
			// A lesser verdict would pass for proof that the drift is gone.
			e.gap(r.ID, "some of its objects cannot be read")
		case found:
			suspects[r.ID] = suspect
			judged = append(judged, r.Header)
		}
	}
	if len(judged) == 0 {
		return
	}
	changed, err := release.Changed(ctx, e.src, judged)
	e.recordsUnread(err)
	for _, h := range judged {
		if !changed[h.ID] {
			e.result.Suspects = append(e.result.Suspects, suspects[h.ID])
		} else if err == nil {
			e.changedMeanwhile(h.ID)
		}
	}
}

func (e *exam) changedMeanwhile(id release.ID) {
	e.result.SetAside = append(e.result.SetAside, audit.SetAside{Object: id.Ref(), Why: "Helm changed the release during the audit", Undecided: true})
}

// gap records that a release could not be judged. An empty field of id means all.
func (e *exam) gap(id release.ID, why string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	kind := id.Ref().GroupKind()
	e.result.Gaps = append(e.result.Gaps, audit.Gap{Group: kind.Group, Kind: kind.Kind, Namespace: id.Namespace, Name: id.Name, Why: why})
}

func (e *exam) recordsUnread(err error) {
	for _, failure := range cluster.Failures(err) {
		e.gap(release.ID{Namespace: failure.Namespace}, fmt.Sprintf("records in %ss: %s", failure.Kind, failure.Why()))
	}
}

func (e *exam) unread(errs ...error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.result.Unread(errors.Join(errs...))
}
