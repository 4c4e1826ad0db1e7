package helm

import (
	"cmp"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helm/drift"
	"github.com/unjam/unjam/internal/text"
)

// Dangers and effects are the rest of a sentence whose subject is the object, so
// that one sentence can serve many objects.

const chosenByRecord = " Whoever can edit the release's record chose what is written."

// danger says why any write to the object may give the record's author more than
// they have, or nothing.
func (o *object) danger() string {
	switch {
	case o.Namespace != o.release.Namespace:
		return "is outside the release's namespace." + chosenByRecord
	case o.GroupKind().Group == rbacv1.GroupName:
		return "grants rights." + chosenByRecord
	}
	return ""
}

func (o *object) patchDanger(pair *drift.Pair, live *unstructured.Unstructured) string {
	if _, name := drift.ClaimedBy(live); name == "" && pair.HelmManager() == "" {
		return cmp.Or(o.danger(), "has no trace of Helm and may be someone else's. The release takes it over, so an uninstall would delete it.")
	}
	return o.danger()
}

func (o *object) creationDanger() string {
	if kind := o.GroupKind().String(); kind == "Job.batch" || kind == "Pod" {
		return cmp.Or(o.danger(), "runs again, even if it had finished.")
	}
	return o.danger()
}

func (o *object) creationEffects() []string {
	switch o.GroupKind().String() {
	case "Service":
		return []string{"gets new addresses, unless the chart fixes them."}
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps":
		return []string{"starts its pods."}
	case "CronJob.batch":
		return []string{"runs on its schedule again."}
	case "Secret":
		return []string{fmt.Sprintf("gets the values of revision %d, without any later rotation.", o.release.Revision)}
	case "NetworkPolicy.networking.k8s.io":
		return []string{networkEffect}
	}
	if o.hasController() {
		return []string{"comes back, and whatever controls it acts on that."}
	}
	return nil
}

const networkEffect = "takes effect at once, and may block traffic that flows now."

func (o *object) hasController() bool {
	return !slices.Contains([]string{"", "apps", "batch", rbacv1.GroupName}, o.GroupKind().Group)
}

// patchEffects say what restarts, or what does not although one might expect it to.
func (o *object) patchEffects(pair *drift.Pair, live *unstructured.Unstructured, differences []drift.Difference) []string {
	index := func(fields ...string) int {
		return slices.IndexFunc(differences, func(d drift.Difference) bool { return d.Path.Under(fields...) })
	}
	spec := func(field string) bool { return index("spec", field) >= 0 }
	is := func(value string, fields ...string) bool {
		found, _, _ := unstructured.NestedString(live.Object, fields...)
		return found == value
	}
	var effects []string
	say := func(applies bool, effect string) {
		if applies {
			effects = append(effects, effect)
		}
	}
	switch kind := o.GroupKind().String(); kind {
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps":
		lazy := kind == "ReplicaSet.apps" || is("OnDelete", "spec", "updateStrategy", "type") && !spec("updateStrategy")
		say(spec("template") && lazy, "changes its pods only as they are deleted.")
		say(spec("template") && !lazy, "restarts its pods.")
		say(spec("template") && (is("Recreate", "spec", "strategy", "type") || spec("strategy")), "may stop all its pods before it starts new ones.")
		say(spec("paused") || spec("updateStrategy"), "may now roll out a change that was held back, which restarts its pods.")
		say(spec("replicas") && is("Delete", "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") || spec("persistentVolumeClaimRetentionPolicy"),
			"may delete the volume claims of pods that it scales away, and their data.")
	case "CronJob.batch", "Job.batch":
		say(spec("suspend"), "is suspended or resumed; resuming may start a run at once.")
	case "Service":
		say(spec("type"), "changes its type, which can release its load balancer and node ports.")
		say(spec("selector"), "sends its traffic to other pods.")
		say(slices.ContainsFunc(differences, func(d drift.Difference) bool { return d.Path.Under("spec", "ports") && d.Type != audit.Missing }),
			"loses or changes a port, which can cut off its clients.")
	case "ConfigMap", "Secret":
		say(index("data") >= 0 || index("binaryData") >= 0, "changes under running pods; those that read it only at start keep the old content until they restart.")
	case "NetworkPolicy.networking.k8s.io":
		say(index("spec") >= 0, networkEffect)
	default:
		say(o.hasController() && index("spec") >= 0, "changes, and whatever controls it acts on that.")
	}
	if i := index("spec", "replicas"); i >= 0 {
		shown := pair.Show(differences[i])
		say(true, fmt.Sprintf("scales from %s to %s.", cmp.Or(shown.Live, "its default"), cmp.Or(shown.Want, "its default")))
	}
	return effects
}

// sayings gathers the objects that each thing is said of, in the order first said.
type sayings struct {
	order   []string
	objects map[string][]audit.Ref
}

func (s *sayings) add(object audit.Ref, said ...string) {
	if s.objects == nil {
		s.objects = map[string][]audit.Ref{}
	}
	for _, words := range said {
		if words == "" {
			continue
		}
		if s.objects[words] == nil {
			s.order = append(s.order, words)
		}
		s.objects[words] = append(s.objects[words], object)
	}
}

func (s *sayings) sentences() (all []string) {
	for _, words := range s.order {
		subject := text.List(s.objects[words], 3)
		if len(s.objects[words]) > 1 {
			subject = "Each of " + subject
		}
		all = append(all, subject+" "+words)
	}
	return all
}

// consequenceBudget keeps an action's consequences readable in one message.
const consequenceBudget = 1200

// within keeps the leading sentences that fit, and counts the rest.
func within(budget int, sentences []string) []string {
	for i, sentence := range sentences {
		if budget -= len(sentence); budget < 0 && i > 0 {
			return append(sentences[:i:i], fmt.Sprintf("And %d more of the like; the finding's changes list them all.", len(sentences)-i))
		}
	}
	return sentences
}
