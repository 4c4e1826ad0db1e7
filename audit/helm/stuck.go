package helm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/helm/release"
	"github.com/unjam/unjam/internal/text"
)

func pending(r *auditedRelease) audit.Finding {
	operation := strings.TrimPrefix(string(r.Info.Status), "pending-")
	f := audit.Finding{
		Reason: reasonPending, Severity: audit.Critical, Since: r.Info.LastDeployed.Time,
		Summary: fmt.Sprintf("Helm release %s is stuck in %s, so every upgrade is refused.", r.Name, r.Info.Status),
		Evidence: []string{
			fmt.Sprintf("%s began its %s at %s and never finished. Helm was probably killed.", r.describe(), operation, text.Time(r.Info.LastDeployed.Time)),
			`Helm answers "another operation (install/upgrade/rollback) is in progress".`,
			"Some or all of that revision's objects may be live already.",
		},
		Advice: []string{"Make sure that no pipeline is still running Helm on this release."},
	}
	if r.flux != nil {
		f.Advice = []string{"Flux manages this release, and frees it when it next reconciles. See that helm-controller runs and the HelmRelease is not suspended, then: " + fluxCommand(*r.flux)}
		return f
	}
	f.Advice = append(f.Advice, r.goOnAdvice("Once it is marked failed"), r.traceAdvice())
	f.Actions = []audit.Action{{
		Name: "mark-failed", Risk: audit.Medium, Basis: []string{r.ResourceVersion},
		Consequences: []string{
			fmt.Sprintf("Revision %d of %s is marked failed, so Helm accepts the next upgrade or rollback.", r.Revision, r.Name),
			"If that Helm is still running after all, a second one could then run beside it.",
			"Nothing is rolled back and nothing restarts. The release shows as failed until it is deployed again.",
		},
		Steps: []audit.Step{{
			Verb: audit.Patch, Object: r.Object(), Resource: r.Driver.Resource(), UID: r.UID, ResourceVersion: r.ResourceVersion,
			Body: r.markFailed, Confidential: true,
			Description: "set the status to failed, in the record and in its label",
			Earlier:     []string{"the status was " + string(r.Info.Status)},
		}},
	}}
	return f
}

// goOnAdvice says how to get a failed release deployed.
func (r *auditedRelease) goOnAdvice(when string) string {
	older := r.history[min(1, len(r.history)):]
	good := slices.IndexFunc(older, func(h release.Header) bool { return h.Label == release.Deployed })
	if good < 0 {
		good = slices.IndexFunc(older, func(h release.Header) bool { return h.Label == release.Superseded })
	}
	if good < 0 {
		return when + ", deploy it again with helm upgrade --install. There is no good revision to go back to."
	}
	return when + ", upgrade again, or go back to the last good revision: " + r.helm("rollback", strconv.Itoa(older[good].Revision))
}

func uninstalling(r *auditedRelease) audit.Finding {
	since := cmp.Or(r.Info.Deleted, r.Info.LastDeployed).Time
	f := audit.Finding{
		Reason: reasonUninstalling, Severity: audit.Warning, Since: since,
		Summary: fmt.Sprintf("Helm release %s is stuck in uninstalling.", r.Name),
		Evidence: []string{
			fmt.Sprintf("%s began to be uninstalled at %s. Helm was killed, a delete hook failed, or an object could not be deleted.", r.describe(), text.Time(since)),
			"Some of its objects may be gone already, and Helm will not upgrade it.",
		},
		Advice: []string{"Run the uninstall again, and add --no-hooks if a hook is what fails: " + r.helm("uninstall")},
	}
	if r.flux != nil {
		f.Advice = []string{"Flux manages this release. Its HelmRelease says why the uninstall fails: " +
			text.Command("kubectl", "describe", "helmrelease", r.flux.Name, "-n", r.flux.Namespace)}
	}
	return f
}

// failureCauses put Helm's description of a failure into our own words, because
// it quotes whatever the server rejected, secret values included.
var failureCauses = []struct {
	sign  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`(pre|post)-(install|upgrade|rollback)`), "A hook failed."},
	{regexp.MustCompile(`conflicts? with|Apply failed with`), "Another field manager owns a field that it wanted to set."},
	{regexp.MustCompile(`immutable|updates to statefulset spec`), "It tried to change an immutable field."},
	{regexp.MustCompile(`failed calling webhook`), "An admission webhook did not answer."},
	{regexp.MustCompile(`denied (the )?request|is forbidden`), "The cluster denied one of its writes."},
	{regexp.MustCompile(`is invalid`), "The cluster rejected an object as invalid."},
	{regexp.MustCompile(`timed out|deadline exceeded|not ready`), "Its objects did not become ready in time."},
	{regexp.MustCompile(`context canceled`), "It was interrupted."},
	{regexp.MustCompile(`^(Preparing upgrade|Initial install underway|Rollback to \d+)$`), "It never finished, and was marked failed afterwards."},
}

func failed(r *auditedRelease) audit.Finding {
	evidence := fmt.Sprintf("%s began at %s and failed.", r.describe(), text.Time(r.Info.LastDeployed.Time))
	for _, known := range failureCauses {
		if known.sign.MatchString(r.Info.Description) {
			evidence += " " + known.cause
			break
		}
	}
	f := audit.Finding{
		Reason: reasonFailed, Severity: audit.Warning, Since: r.Info.LastDeployed.Time,
		Summary:  fmt.Sprintf("The last revision of Helm release %s failed.", r.Name),
		Evidence: []string{evidence, "The cluster may hold a mix of revisions, so drift is not checked until a deploy succeeds."},
		Advice:   []string{"Read Helm's own account, which is left out here because it can quote secret values: " + r.helm("history")},
	}
	if r.flux != nil {
		f.Advice = append(f.Advice, "Flux manages this release. Once the cause is fixed, have it try again: "+fluxCommand(*r.flux))
	} else {
		f.Advice = append(f.Advice, r.goOnAdvice("Once the cause is fixed"))
	}
	f.Advice = append(f.Advice, r.traceAdvice())
	return f
}

func removedAPI(r *auditedRelease) audit.Finding {
	if len(r.unserved) == 0 {
		return audit.Finding{}
	}
	f := audit.Finding{
		Reason: reasonRemovedAPI, Severity: audit.Warning, Since: r.Info.LastDeployed.Time,
		Summary: fmt.Sprintf("Helm release %s uses an API that the cluster no longer serves, so its next upgrade will fail.", r.Name),
		Advice: []string{
			"If a CRD was removed by mistake, install it again.",
			"Otherwise correct the stored manifest with the mapkubeapis plugin, then upgrade to a chart that uses the current API: " + r.helm("mapkubeapis"),
		},
	}
	for _, o := range r.unserved {
		now := "The cluster has no such kind in that group."
		if o.successor != "" {
			now = "The cluster serves it as " + o.successor + "."
		}
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s %s is stored as %s. %s", o.Kind, o.Name, o.APIVersion, now))
	}
	f.Evidence = append(firstFew(f.Evidence), "Helm must read every object of the stored manifest before it upgrades, even to a chart that no longer has it.")
	return f
}

func firstFew(sentences []string) []string {
	const few = 5
	if len(sentences) <= few {
		return sentences
	}
	return append(sentences[:few:few], fmt.Sprintf("The like holds for %d more.", len(sentences)-few))
}
