package lease

import (
	"cmp"
	"fmt"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
	"github.com/unjam/unjam/internal/kube/jsonpatch"
	"github.com/unjam/unjam/internal/text"
)

// holderStatus is what is known of the process that took a lock.
type holderStatus int

const (
	// elsewhere is no pod of the cluster, as far as can be seen.
	elsewhere holderStatus = iota
	// unsearched may be a running pod: the pods could not be read.
	unsearched
	running
	ended
)

type holder struct {
	status   holderStatus
	pod      audit.Ref
	evidence string
}

// findHolder assumes the worst when several pods go by the holder's name.
func (l lock) findHolder(around related) holder {
	if l.info.Who == "" {
		return holder{evidence: "The lock's annotation is missing, garbled or about another lock, so its holder is unknown."}
	}
	pods := around.pods[l.host()]
	for _, p := range pods {
		if p.runsSince(l.takenBy()) {
			return holder{running, p.ref(), fmt.Sprintf("The holder may be alive: %s has been running since before the lock was taken.", p.ref())}
		}
	}
	switch {
	case len(pods) > 0 && pods[0].finished():
		return holder{ended, pods[0].ref(), fmt.Sprintf("The holder is dead: %s has finished.", pods[0].ref())}
	case len(pods) > 0:
		return holder{ended, pods[0].ref(), fmt.Sprintf("The holder is dead: %s has restarted since the lock was taken.", pods[0].ref())}
	case l.host() != "" && around.podsUnread:
		return holder{status: unsearched, evidence: "Whether the holder is alive is unknown: not every pod could be read."}
	}
	return holder{evidence: "Whether the holder is alive is unknown: no pod was found by its name. It may be a laptop, a CI runner or a pod that was deleted."}
}

func (l lock) judge(around related) audit.Finding {
	since, dated := l.taken()
	by, state := l.findHolder(around), around.states.Presence(l.state())
	finding := audit.Finding{
		Reason: "TerraformLockHeld", Severity: audit.Critical, Since: since, Object: l.target.Object,
		Instance: cmp.Or(l.holder, string(l.target.UID)),
		Summary:  fmt.Sprintf("Terraform state %s is locked by %s", l.state().Name, l.who()),
		Evidence: []string{l.describe(), dated, by.evidence},
		Advice:   l.advise(by, state),
		Actions:  []audit.Action{l.unlock(by, state)},
	}
	if l.operation() != "" {
		finding.Summary += " for " + l.operation()
	}
	switch state {
	case cluster.Absent:
		finding.Summary += ", and its state Secret is missing"
		finding.Evidence = append(finding.Evidence, fmt.Sprintf(
			"The state Secret %s does not exist. Without it init and even force-unlock fail, and after unlocking the next apply tries to create everything again.", l.state()))
	case cluster.Unknown:
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("Whether the state Secret %s exists is unknown.", l.state()))
	}
	finding.Summary += "."
	return finding
}

func (l lock) describe() string {
	if l.holder == "" {
		return "The lock's ID is empty, which Terraform still takes for locked."
	}
	sentence := "The lock's ID is " + text.Clip(l.holder, nameLimit)
	if l.info.Version != "" {
		sentence += ", from Terraform or OpenTofu " + text.Clip(l.info.Version, nameLimit)
	}
	return sentence + "."
}

func (l lock) advise(by holder, state cluster.Presence) (advice []string) {
	if state == cluster.Absent {
		advice = append(advice, fmt.Sprintf("Restore Secret %s from a backup before you unlock, unless this state was empty.", l.state()))
	}
	switch by.status {
	case running:
		advice = append(advice, "See whether the run is still working, and stop it before you unlock: "+
			text.Command("kubectl", "logs", "--namespace", by.pod.Namespace, by.pod.Name, "--all-containers", "--tail=50"))
	case elsewhere, unsearched:
		advice = append(advice, fmt.Sprintf("Make sure that the run by %s has ended before you unlock.", l.who()))
	}
	if !l.onlyReads() {
		advice = append(advice, "Run a plan before the next apply: a killed run can leave what it created out of the state.")
	}
	return advice
}

func (l lock) risk(by holder, state cluster.Presence) audit.Risk {
	switch {
	case by.status == running, by.status == unsearched && !l.onlyReads():
		return audit.High
	case by.status == ended && l.onlyReads() && state == cluster.Present:
		return audit.Low
	}
	return audit.Medium
}

func (l lock) unlock(by holder, state cluster.Presence) audit.Action {
	step := l.target
	step.Verb, step.Description = audit.Patch, fmt.Sprintf("remove the holder and the lock annotation from %s", step.Object)
	ops := []jsonpatch.Op{jsonpatch.Test(l.holder, "spec", "holderIdentity"), jsonpatch.Remove("spec", "holderIdentity")}
	step.Earlier = []string{"spec.holderIdentity: " + text.Clip(l.holder, earlierLimit)}
	if l.annotation != nil {
		ops = append(ops, jsonpatch.Remove("metadata", "annotations", lockInfoKey))
		step.Earlier = append(step.Earlier, lockInfoKey+": "+text.Clip(*l.annotation, earlierLimit))
	}
	step.Body = jsonpatch.Encode(ops...)
	return audit.Action{
		Name: "unlock", Risk: l.risk(by, state), Consequences: l.consequences(by, state),
		Basis: []string{l.holder, string(step.Body)}, Steps: []audit.Step{step},
	}
}

// earlierLimit is several times the size of a real annotation.
const earlierLimit = 2000

func (l lock) consequences(by holder, state cluster.Presence) (gravestFirst []string) {
	harm := "it can still write the state and overwrite the next run's."
	if l.onlyReads() {
		harm = "its plan may come out stale."
	}
	if by.status == running {
		gravestFirst = append(gravestFirst, fmt.Sprintf("%s is still running. Unlocking does not stop its run: %s", by.pod, harm))
	}
	switch state {
	case cluster.Absent:
		gravestFirst = append(gravestFirst, "The state Secret is missing: the next apply starts from an empty state and tries to create everything again.")
	case cluster.Unknown:
		gravestFirst = append(gravestFirst, "The state Secret could not be checked. If it is missing, the next apply tries to create everything again.")
	}
	if by.status == elsewhere || by.status == unsearched {
		gravestFirst = append(gravestFirst, "If the holder is still running, unlocking does not stop it: "+harm)
	}
	return append(gravestFirst, fmt.Sprintf("The lock of %s is released, and any waiting run starts. The Lease stays.", l.who()))
}
