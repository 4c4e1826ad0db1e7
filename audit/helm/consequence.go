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

// effect is one thing that a write does to an object.
type effect struct {
	// fact names it in the action's basis, and stays the same when the words change.
	fact string
	// words are the rest of a sentence whose subject is the object, so that one
	// sentence can serve many objects.
	words string
}

const chosenByRecord = " Whoever can edit the release's record chose what is written."

// danger says why any write to the object may give the record's author more than
// they have, or nothing.
func (o *object) danger() effect {
	switch {
	case o.foreign():
		return effect{"foreign", "is outside the release's namespace." + chosenByRecord}
	case o.GroupKind().Group == rbacv1.GroupName:
		return effect{"rbac", "grants rights." + chosenByRecord}
	}
	return effect{}
}

func (o *object) patchDanger(c *comparison) effect {
	if _, name := drift.ClaimedBy(c.live); name == "" && c.HelmManager() == "" {
		return cmp.Or(o.danger(), effect{"adopts", "has no trace of Helm and may be someone else's. " +
			"The release takes it over, so an uninstall would delete it."})
	}
	return o.danger()
}

func (o *object) creationDanger() effect {
	if kind := o.GroupKind().String(); kind == "Job.batch" || kind == "Pod" {
		return cmp.Or(o.danger(), effect{"reruns", "runs again, even if it had finished."})
	}
	return o.danger()
}

var networkEffect = effect{"network", "takes effect at once, and may block traffic that flows now."}

func (o *object) creationEffects() []effect {
	switch o.GroupKind().String() {
	case "Service":
		return []effect{{"addresses", "gets new addresses, unless the chart sets them."}}
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps":
		return []effect{{"starts", "starts its pods."}}
	case "CronJob.batch":
		return []effect{{"schedules", "runs on its schedule again."}}
	case "Secret":
		return []effect{{"unrotated", fmt.Sprintf("gets the values of revision %d, and any newer credentials "+
			"are not in it.",
			o.release.Revision)}}
	case "NetworkPolicy.networking.k8s.io":
		return []effect{networkEffect}
	}
	if o.hasController() {
		return []effect{{"controller", "comes back, and whatever controls it acts on that."}}
	}
	return nil
}

func (o *object) removalEffects() []effect {
	switch o.GroupKind().String() {
	case "Deployment.apps", "DaemonSet.apps", "CronJob.batch":
		return []effect{{"stops", "stops its pods."}}
	case "Service", "Ingress.networking.k8s.io":
		return []effect{{"unreachable", "stops taking traffic, and gives up its addresses."}}
	case "NetworkPolicy.networking.k8s.io":
		return []effect{{"network", "stops applying at once, which may open or block traffic."}}
	case "ConfigMap", "ServiceAccount":
		return []effect{{"needed", "may still be named by a pod, which then cannot start again."}}
	}
	return nil
}

func (o *object) hasController() bool {
	return !slices.Contains([]string{"", "apps", "batch", rbacv1.GroupName}, o.GroupKind().Group)
}

// patch is what a remedy changes in a live object.
type patch struct {
	live        *unstructured.Unstructured
	differences []drift.Difference
}

func (p patch) has(matches func(drift.Difference) bool) bool {
	return slices.ContainsFunc(p.differences, matches)
}

func (p patch) touches(fields ...string) bool {
	return p.has(func(d drift.Difference) bool { return d.Path.Under(fields...) })
}

func (p patch) spec(field string) bool { return p.touches("spec", field) }

func (p patch) liveIs(want any, fields ...string) bool {
	found, _, _ := unstructured.NestedFieldNoCopy(p.live.Object, fields...)
	return found == want
}

func (p patch) liveNumber(fields ...string) int64 {
	found, _, _ := unstructured.NestedInt64(p.live.Object, fields...)
	return found
}

// patchEffects say what restarts, or what does not although one might expect it to.
func (o *object) patchEffects(c *comparison, differences []drift.Difference) (effects []effect) {
	p := patch{c.live, differences}
	say := func(applies bool, fact, words string) {
		if applies {
			effects = append(effects, effect{fact, words})
		}
	}
	say(p.has(func(d drift.Difference) bool { return d.CameBack }), "came-back",
		"was repaired in the same way before, and lost that part again.")
	switch o.GroupKind().String() {
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps":
		if p.spec("template") {
			effects = append(effects, p.rollout())
		}
		say(p.spec("template") && (p.liveIs("Recreate", "spec", "strategy", "type") || p.spec("strategy")), "recreates",
			"may stop all its pods before it starts new ones.")
		say(p.touches("spec", "template", "spec", "serviceAccountName"), "account",
			"runs its new pods as another ServiceAccount, with that account's rights.")
		say(p.spec("paused") || p.spec("updateStrategy"), "resumes",
			"may now roll out a change that was held back, which restarts its pods.")
		const retention = "persistentVolumeClaimRetentionPolicy"
		say(p.spec("replicas") && p.liveIs("Delete", "spec", retention, "whenScaled") || p.spec(retention), "deletes-claims",
			"may delete the volume claims of pods that it scales away, and their data.")
	case "CronJob.batch", "Job.batch":
		say(p.spec("suspend"), "suspends", "is suspended or resumed; resuming may start a run at once.")
	case "Service":
		say(p.spec("type"), "type", "changes its type, which can release its load balancer and node ports.")
		say(p.spec("selector"), "selector", "sends its traffic to other pods.")
		say(p.has(func(d drift.Difference) bool { return d.Path.Under("spec", "ports") && d.Type != audit.Missing }), "ports",
			"loses or changes a port, which can cut off its clients.")
	case "ConfigMap", "Secret":
		say(p.touches("data") || p.touches("binaryData"), "content",
			"changes under running pods; those that read it only at start keep the old content until they restart.")
		say(p.has(func(d drift.Difference) bool { return !d.Path.Under("metadata") && d.Type == audit.Added }), "keys",
			"loses a key; a pod that names that key cannot start again.")
	case "NetworkPolicy.networking.k8s.io":
		say(p.touches("spec"), networkEffect.fact, networkEffect.words)
	default:
		say(o.hasController() && p.touches("spec"), "controller", "changes, and whatever controls it acts on that.")
	}
	for _, d := range differences {
		if d.Path.Under("spec", "replicas") {
			shown := c.Show(d)
			say(true, "scales", fmt.Sprintf("scales from %s to %s.", cmp.Or(shown.Live, "its default"),
				cmp.Or(shown.Want, "its default")))
		}
	}
	return effects
}

// rollout says what a workload's controller does about a changed pod template.
func (p patch) rollout() effect {
	kind, partition := p.live.GetKind(), p.liveNumber("spec", "updateStrategy", "rollingUpdate", "partition")
	switch {
	case kind == "ReplicaSet", p.liveIs("OnDelete", "spec", "updateStrategy", "type") && !p.spec("updateStrategy"):
		return effect{"on-delete", "changes its pods only as they are deleted."}
	case p.liveIs(true, "spec", "paused") && !p.spec("paused"):
		return effect{"paused", "is paused, so its pods change only when it is resumed."}
	case p.liveIs(int64(0), "spec", "replicas") && !p.spec("replicas"):
		return effect{"no-pods", "is scaled to 0, so no pod restarts."}
	case kind == "StatefulSet" && !p.liveIs("Parallel", "spec", "podManagementPolicy") &&
		p.liveNumber("status", "readyReplicas") < p.liveNumber("status", "replicas"):
		// https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#forced-rollback
		return effect{"unready", "has a pod that is not ready. Kubernetes replaces none of its pods until that one " +
			"is ready or is deleted, so delete a broken pod after this fix."}
	case partition > 0 && !p.spec("updateStrategy"):
		return effect{
			fmt.Sprint("partition ", partition), fmt.Sprintf("restarts only its pods numbered %d and higher.", partition),
		}
	}
	return effect{"restarts", "restarts its pods, except any that already match the chart."}
}

// effectsByObject gathers the objects that have each effect, in the order first met.
type effectsByObject struct {
	order   []effect
	objects map[effect][]audit.Ref
}

func (s *effectsByObject) add(object audit.Ref, effects ...effect) {
	if s.objects == nil {
		s.objects = map[effect][]audit.Ref{}
	}
	for _, e := range effects {
		if e.words == "" {
			continue
		}
		if s.objects[e] == nil {
			s.order = append(s.order, e)
		}
		s.objects[e] = append(s.objects[e], object)
	}
}

func (s *effectsByObject) sentences() (all []string) {
	for _, e := range s.order {
		subject := text.List(s.objects[e], 3)
		if len(s.objects[e]) > 1 {
			subject = "Each of " + subject
		}
		all = append(all, subject+" "+e.words)
	}
	return all
}

// consequenceBudget keeps an action's consequences readable in one message.
const consequenceBudget = 1200

// within keeps the leading sentences that fit, and counts the rest.
func within(budget int, sentences []string) []string {
	for i, sentence := range sentences {
		if budget -= len(sentence); budget < 0 && i > 0 {
			return append(sentences[:i:i],
				fmt.Sprintf("And %d more like these; the finding's changes list them all.", len(sentences)-i))
		}
	}
	return sentences
}
