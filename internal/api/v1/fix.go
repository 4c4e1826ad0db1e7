package v1

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/policy"
)

// FindingLabel holds the finding's ID on its Fixes and Records.
const FindingLabel = "unjam.io/finding"

// Fix is one attempt at one action on one occurrence of a finding. It holds no
// patch: the gate derives that from the live cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=fixes,categories=unjam
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action.name`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.object.kind`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="Approver",type=string,JSONPath=`.status.approvals[0].actor.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Outcome",type=string,priority=1,JSONPath=`.status.outcome`
type Fix struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="what was approved cannot be changed"
	// +required
	Spec   FixSpec   `json:"spec"`
	Status FixStatus `json:"status"`
}

// Prepare fills in what is derived, just before a write.
func (f *Fix) Prepare() {
	metav1.SetMetaDataLabel(&f.ObjectMeta, FindingLabel, f.Spec.Finding)
}

// FixSpec is what was approved.
type FixSpec struct {
	Finding    string    `json:"finding"`
	Occurrence string    `json:"occurrence"`
	Check      string    `json:"check"`
	Reason     string    `json:"reason"`
	Object     audit.Ref `json:"object"`
	// Action is as it was shown to the approvers.
	Action audit.Action `json:"action"`
	// Attempt counts from 1, and rises when a fix that ended is approved afresh.
	Attempt int `json:"attempt"`
}

// Name is the same for every click on one button, so that creating the Fix stores the click once.
func (s FixSpec) Name() string {
	return fmt.Sprintf("%s-%s-%s-%d", s.Finding, s.Occurrence, s.Action.Digest, s.Attempt)
}

// Phase is how far a Fix has come.
type Phase string

const (
	// Pending needs more approvers.
	Pending Phase = "Pending"
	// Approved waits to be re-checked.
	Approved Phase = "Approved"
	// Applying has stored its intent, and may have written.
	Applying Phase = "Applying"
	// Applied made every write.
	Applied Phase = "Applied"
	// Failed did not make every write, and knows which it made.
	Failed Phase = "Failed"
	// Unknown cannot tell whether one of its writes landed.
	Unknown Phase = "Unknown"
	// Refused ended before any intent, and changed nothing.
	Refused Phase = "Refused"
)

// FixStatus is the progress of a Fix.
type FixStatus struct {
	Phase     Phase      `json:"phase"`
	Approvals []Approval `json:"approvals"`
	// Terminal marks a fix that runs with the rights of a person at a terminal.
	// A server may close it, but never carries it out.
	Terminal bool  `json:"terminal,omitempty"`
	Claim    Claim `json:"claim,omitzero"`
	// Retries counts the times that the cluster could not be asked.
	Retries int `json:"stumbles,omitempty"`

	// StartedAt is when the intent was stored.
	StartedAt Time   `json:"startedAt,omitzero"`
	Steps     []Step `json:"steps,omitempty"`
	// IntentSeal shows that a server derived the steps.
	IntentSeal string `json:"intentSeal,omitempty"`

	FinishedAt Time `json:"finishedAt,omitzero"`
	// Outcome says how it ended, in a sentence or two.
	Outcome string `json:"outcome,omitempty"`
	// Cleared says that a re-check found nothing wrong any more.
	Cleared bool `json:"cleared,omitempty"`
	// Outdated says that a re-check no longer offered the action as it was approved.
	Outdated bool `json:"outdated,omitempty"`

	Outbox Outbox `json:"outbox,omitzero"`
}

// Approval is one person's yes.
type Approval struct {
	Actor Actor `json:"actor"`
	Time  Time  `json:"time"`
	// Seal shows that a server received it from Slack.
	Seal string `json:"seal,omitempty"`
}

// StepState is what is known of a write.
type StepState string

const (
	// Planned has not landed.
	Planned StepState = "planned"
	// Sent may have landed.
	Sent StepState = "sent"
	// Done has landed.
	Done StepState = "done"
)

// Step describes one write and keeps its guards, but not its payload.
type Step struct {
	State           StepState  `json:"state"`
	Description     string     `json:"description"`
	Verb            audit.Verb `json:"verb"`
	Object          audit.Ref  `json:"object"`
	Resource        string     `json:"resource"`
	UID             types.UID  `json:"uid,omitempty"`
	ResourceVersion string     `json:"resourceVersion,omitempty"`
	HandOverTo      string     `json:"handOverTo,omitempty"`
	// Resent says that it was sent by a worker that never saw the answer.
	Resent bool `json:"resent,omitempty"`
	// Earlier holds the non-secret values that it overwrites or removes.
	Earlier []string `json:"earlier,omitempty"`
}

// Finished reports whether the Fix has its outcome.
func (f *Fix) Finished() bool { return !f.Status.FinishedAt.IsZero() }

// Wrote reports whether any of its steps has landed, or may have.
func (f *Fix) Wrote() bool {
	return slices.ContainsFunc(f.Status.Steps, func(s Step) bool { return s.State != Planned })
}

// Approvers returns everyone who approved, in order.
func (f *Fix) Approvers() []Actor {
	var actors []Actor
	for _, approval := range f.Status.Approvals {
		actors = append(actors, approval.Actor)
	}
	return actors
}

// Entry begins a log entry about the Fix, in the name of its last approver.
func (f *Fix) Entry(event Event) Entry {
	action := f.Spec.Action
	entry := Entry{
		Event: event, Finding: f.Spec.Finding, Occurrence: f.Spec.Occurrence, Reason: f.Spec.Reason, Object: f.Spec.Object,
		Action: action.Name, Risk: action.Risk, Digest: action.Digest, ExternalID: action.ExternalID,
		Fix: f.Spec.Name(), Approvers: f.Approvers(), Steps: f.Status.Steps,
	}
	if count := len(entry.Approvers); count > 0 {
		entry.Actor = entry.Approvers[count-1]
	}
	return entry
}

// Fixes is a list of Fixes, oldest first.
type Fixes []*Fix

// Of returns the Fixes of one occurrence.
func (fixes Fixes) Of(o Occurrence) Fixes {
	return fixes.where(func(f *Fix) bool { return f.Spec.Finding == o.Report.ID && f.Spec.Occurrence == o.ID })
}

// For returns the attempts at one action.
func (fixes Fixes) For(action audit.Action) Fixes {
	return fixes.where(func(f *Fix) bool { return f.Spec.Action.Digest == action.Digest })
}

// Attempt returns the number of the attempt under way, or else of the next.
func (fixes Fixes) Attempt() int {
	attempt := 1
	for _, fix := range fixes.where((*Fix).Finished) {
		attempt = max(attempt, fix.Spec.Attempt+1)
	}
	return attempt
}

// Exhausted reports whether the attempts have used up the day's allowance.
func (fixes Fixes) Exhausted(now time.Time) bool {
	return len(fixes.where(func(f *Fix) bool { return now.Sub(f.Status.FinishedAt.Time) < 24*time.Hour })) >= policy.MaxAttempts
}

// Cleared returns the Fix after which nothing was wrong any more, or nil.
func (fixes Fixes) Cleared() *Fix {
	if cleared := fixes.where(func(f *Fix) bool { return f.Status.Cleared }); len(cleared) > 0 {
		return cleared[0]
	}
	return nil
}

func (fixes Fixes) where(keep func(*Fix) bool) (kept Fixes) {
	for _, fix := range fixes {
		if keep(fix) {
			kept = append(kept, fix)
		}
	}
	return kept
}

// Began is when the first approval was given.
func (f *Fix) Began() time.Time {
	if len(f.Status.Approvals) == 0 {
		return f.CreationTimestamp.Time
	}
	return f.Status.Approvals[0].Time.Time
}
