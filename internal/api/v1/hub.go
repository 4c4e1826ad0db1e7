package v1

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Click is a click that the hub has stored for a member, in that member's namespace.
// The member deletes it once its own gate has stored or refused it.
//
// +kubebuilder:object:root=true
// +kubebuilder:validation:XValidation:rule="self.spec == oldSelf.spec",message="a Click cannot be changed"
// +kubebuilder:printcolumn:name="User",type=string,JSONPath=`.spec.actor.name`
// +kubebuilder:printcolumn:name="Button",type=string,JSONPath=`.spec.actionID`
// +kubebuilder:printcolumn:name="Clicked",type=date,JSONPath=`.spec.time`
type Click struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// +kubebuilder:validation:Required
	Spec ClickSpec `json:"spec"`
}

// ClickSpec is one press of one button, by somebody whom Slack vouches for.
type ClickSpec struct {
	Actor    Actor  `json:"actor"`
	ActionID string `json:"actionID"`
	Value    string `json:"value"`
	// Time is Slack's.
	Time Time `json:"time"`
	// Channel and ResponseURL say where to answer.
	Channel     string `json:"channel,omitempty"`
	ResponseURL string `json:"responseURL,omitempty"`
}

// Name is the same for each delivery of one click. Names sort by the time of the click.
func (s ClickSpec) Name() string {
	return fmt.Sprintf("%017d-%s", s.Time.UnixMicro(), Hash([]string{s.Actor.ID, s.ActionID, s.Value}))
}

// Prepare fills in what is derived, just before a write.
func (*Click) Prepare() {}

// DeepCopyObject implements runtime.Object.
func (c *Click) DeepCopyObject() runtime.Object { return Copy(c) }

// Member is a cluster that takes its clicks from the hub. It has the cluster's name.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Critical",type=integer,JSONPath=`.status.critical`
// +kubebuilder:printcolumn:name="Warning",type=integer,JSONPath=`.status.warning`
// +kubebuilder:printcolumn:name="Audited",type=date,JSONPath=`.status.auditedAt`
// +kubebuilder:printcolumn:name="Seen",type=date,JSONPath=`.status.seenAt`
type Member struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   MemberSpec   `json:"spec"`
	Status MemberStatus `json:"status,omitzero"`
}

// MemberSpec is what the hub knows. The member cannot write it.
type MemberSpec struct {
	// ExpiresAt is when the member's kubeconfig stops working, if it ever does.
	ExpiresAt Time `json:"expiresAt,omitzero"`
	// TellingQuietAt is when a hub last began to say that the member has gone quiet.
	TellingQuietAt Time `json:"tellingQuietAt,omitzero"`
	// ToldQuietSince is the SeenAt for which that has been said.
	ToldQuietSince Time `json:"toldQuietSince,omitzero"`
}

// MemberStatus is what the member reports. Its schema admits only what this type can decode,
// so that one member cannot break the list of all.
type MemberStatus struct {
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$`
	SeenAt Time `json:"seenAt,omitzero"`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$`
	AuditedAt Time `json:"auditedAt,omitzero"`

	// The open findings and the gaps are those of the latest audit.
	Critical Count `json:"critical"`
	Warning  Count `json:"warning"`
	Info     Count `json:"info"`
	Gaps     Count `json:"gaps"`
}

// Count is a number that a member reports.
//
// +kubebuilder:validation:Minimum=0
// +kubebuilder:validation:Maximum=1000000000
type Count int

// Prepare fills in what is derived, just before a write.
func (*Member) Prepare() {}

// DeepCopyObject implements runtime.Object.
func (m *Member) DeepCopyObject() runtime.Object { return Copy(m) }
