package audit

import (
	"strconv"

	"k8s.io/apimachinery/pkg/types"
)

// Risk says what an action can cost.
type Risk string

const (
	// Low cannot hurt.
	Low Risk = "low"
	// Medium restarts or frees something.
	Medium Risk = "medium"
	// High can destroy, orphan or overwrite something.
	High Risk = "high"
)

// Action is a fix, as data. Only its name, risk, digest and consequences are
// ever printed or stored; the gate derives the rest again from the live cluster.
type Action struct {
	Name string `json:"name"`
	Risk Risk   `json:"risk"`
	// Digest changes when anything changes that makes the action right.
	Digest string `json:"digest"`
	// Consequences say what restarts, what is deleted next, and what is orphaned
	// or overwritten. The gravest comes first: a confirm dialog has room for
	// about 250 characters. They name the object and its direct dependents only.
	Consequences []string `json:"consequences"`
	// ExternalID names the resource outside the cluster that is affected, if any.
	ExternalID string `json:"externalID,omitempty"`

	// Basis holds whatever makes the action right and is in neither its
	// consequences nor its steps' descriptions, such as a lock's ID or a
	// revision. A confidential value is represented by the resourceVersion of the
	// object that holds it.
	Basis []string `json:"-"`
	Steps []Step   `json:"-"`
}

// Verb is the kind of write that a step makes.
type Verb string

// The writes that a step can make.
const (
	Create Verb = "create"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)

// Step is one write to one object. An action has at most one step per object.
type Step struct {
	Verb   Verb
	Object Ref
	// Resource is the plural name of the object's kind in the API.
	Resource string
	// UID and ResourceVersion guard a patch or delete: the server refuses the
	// write unless the object is still the one that the check saw.
	UID             types.UID
	ResourceVersion string
	// Body is the object to create as JSON, or a JSON patch (RFC 6902).
	Body []byte
	// HandOverTo names a field manager. It becomes the owner of the fields
	// written, so that its next server-side apply meets no conflict.
	HandOverTo string
	// Confidential marks a body or object that may hold a secret value. Neither
	// the body nor the text of an API error about it is then shown.
	Confidential bool

	// Description says what the step does, without secret values. With the
	// action's Basis it must determine Body, which is not part of the digest.
	Description string
	// Earlier holds the non-secret values that the step overwrites or removes,
	// for reversing it by hand.
	Earlier []string
}

// digest leaves out resource versions, which status updates move.
func (a Action) digest(findingID string) string {
	parts := []string{
		findingID, a.Name, string(a.Risk), a.ExternalID,
		fingerprint(a.Consequences...), fingerprint(a.Basis...), strconv.Itoa(len(a.Steps)),
	}
	for _, step := range a.Steps {
		parts = append(parts, string(step.Verb), ID("", step.Object), string(step.UID), step.HandOverTo, step.Description)
	}
	return fingerprint(parts...)[:20]
}
