// Package admission finds the webhook configuration behind an API server's error.
package admission

import (
	"context"
	"regexp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
)

// Kinds are the two kinds of webhook configuration.
var Kinds = []schema.GroupKind{
	{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"},
	{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"},
}

// Helm quotes an error once more, which escapes its quotes.
var failedCall = regexp.MustCompile(`failed calling webhook \\*"([a-z0-9.-]{1,253})\\*"`)

// FailedWebhook returns the name of the webhook that did not answer, or "" if the
// message is about something else, such as a webhook that answered no.
func FailedWebhook(message string) string {
	if match := failedCall.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

type configuration struct {
	metav1.ObjectMeta `json:"metadata"`
	Webhooks          []hook `json:"webhooks"`
}

type hook struct {
	Name string `json:"name"`
}

// Waits returns a wait on each configuration with the webhook that the message says
// did not answer. The deletions check reports those that are still down.
//
// It lists each kind at most once in an audit, and only for such a message. A list
// that fails is no gap, because the waiter is then reported by itself.
func Waits(ctx context.Context, src *cluster.Source, waiter audit.Ref, message string) (waits []audit.Wait) {
	name := FailedWebhook(message)
	if name == "" {
		return nil
	}
	for _, kind := range Kinds {
		configurations, _ := cluster.Shared[configuration](ctx, src, cluster.Query{Kind: kind})
		for _, c := range configurations {
			if slices.Contains(c.Webhooks, hook{name}) {
				on := audit.Ref{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind.Kind, Name: c.Name}
				waits = append(waits, audit.Wait{Waiter: waiter, On: on})
			}
		}
	}
	return waits
}
