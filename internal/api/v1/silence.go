package v1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// LongestSilence is how long after its creation a Silence ends, whatever it says.
const LongestSilence = 30 * 24 * time.Hour

// MaxSilenceReason is the most characters that a Silence's reason may have.
const MaxSilenceReason = 300

// Silence stops posts, reminders and alerts for its own namespace. One in an
// installation's state namespace stops them for the whole cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Silence struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// +required
	Spec SilenceSpec `json:"spec"`
}

// SilenceSpec is untrusted: a team writes it.
type SilenceSpec struct {
	// Until is text, so that one team's unreadable time cannot fail the list of all Silences.
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$`
	// +required
	Until string `json:"until"`
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:Pattern=`\S`
	// +required
	Reason string `json:"reason"`
	// By is who the writer says that they are.
	// +kubebuilder:validation:MaxLength=300
	By string `json:"by,omitempty"`
	// NamespaceOnly keeps a Silence in the state namespace from covering the whole cluster.
	NamespaceOnly bool `json:"namespaceOnly,omitempty"`
}

// Prepare fills in what is derived, just before a write.
func (*Silence) Prepare() {}

// DeepCopyObject implements runtime.Object.
func (s *Silence) DeepCopyObject() runtime.Object { return Copy(s) }

// End returns when it ends, which is the zero time if it is being deleted or its time cannot be read.
func (s *Silence) End() time.Time {
	until, err := time.Parse(time.RFC3339, s.Spec.Until)
	if err != nil || s.DeletionTimestamp != nil {
		return time.Time{}
	}
	if limit := s.CreationTimestamp.Add(LongestSilence); until.After(limit) {
		return limit
	}
	return until
}

// Covers returns the namespace that it quiets, which is empty for the whole cluster.
func (s *Silence) Covers(stateNamespace string) string {
	if s.Namespace == stateNamespace && !s.Spec.NamespaceOnly {
		return ""
	}
	return s.Namespace
}

// LoggedSilence is the longest Silence of one namespace, as the log last told of it.
type LoggedSilence struct {
	// Covers is empty for the whole cluster.
	Covers string    `json:"covers,omitempty"`
	Name   string    `json:"name"`
	UID    types.UID `json:"uid"`
	Until  Time      `json:"until"`
}
