package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/fakeslack"
	"github.com/unjam/unjam/internal/testenv/install"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// threadSays waits until the object's thread holds the words, and fails if it holds them twice.
func (s site) threadSays(object audit.Ref, words string) {
	s.Helper()
	testkit.Eventually(s.T, func(context.Context) error {
		thread := s.Thread(s.message(object))
		if count := strings.Count(thread, words); count > 1 {
			s.Fatalf("%q is said %d times in:\n%s", words, count, thread)
		} else if count == 0 {
			return fmt.Errorf("%q is missing from:\n%s", words, thread)
		}
		return nil
	})
}

func TestTheFirstApprovalAsksTheOthersOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, "UNJAM_HIGH_RISK_APPROVALS=2")
	lock := s.lock("network")
	s.audit()
	s.serve()
	s.serve()

	s.click(install.OnCall, s.button(lock, "unlock"))
	s.threadSays(lock, "It needs 1 more approval")
	s.audit()

	if s.threadSays(lock, "It needs 1 more approval"); !slices.Equal(s.Slack.Pings(), []string{"<@U0SECOND>"}) {
		t.Errorf("it mentioned %q", s.Slack.Pings())
	}
}

func TestAFindingStaysOpenUntilItsFixWorks(t *testing.T) {
	t.Parallel()
	testkit.ControlPlane(t, testenv.Kubectl)
	s := newSite(t)
	release := s.port()
	id := s.audit().Findings[0].ID
	server := s.serve()
	s.click(install.OnCall, s.button(release, "repair"))
	s.await(release, "Applied repair, waiting")
	s.finished(id) // The message can come before the outcome is logged, which only a server does.
	server.Kill()
	if report := s.audit(); len(report.Findings) > 0 || s.states(release) != "Open" {
		t.Fatalf("it is %s, and the audit found %v", s.states(release), report.Findings)
	}

	testkit.Must(s.store.UpdateFix(t.Context(), s.finished(id), func(fix *v1.Fix) error {
		fix.Status.FinishedAt = v1.At(fix.Status.FinishedAt.Add(-v1.ResultWithin))
		return nil
	}))(t)
	s.serve()
	s.threadSays(release, "but it is still stuck")
	s.audit()
	stuck := s.await(release, "does not work after the fix")
	if _, offered := stuck.Button("approve:repair"); offered || strings.Count(s.Thread(stuck), "but it is still stuck") != 1 {
		t.Errorf("it shows %v, and in its thread:\n%s", stuck.Buttons, s.Thread(stuck))
	}

	deployment := s.Get(s.Ref("apps/v1", "Deployment", "proxy"))
	s.Kubectl("patch", "deployment", "proxy", "--subresource=status", "--type=merge", "-p", fmt.Sprintf(
		`{"status": {"observedGeneration": %d, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}}`, deployment.GetGeneration()))
	s.audit()
	testkit.Contains(t, s.await(release, "✅ Resolved").Body(), "did not work within 10m")
	s.logs(release, "opened approved intent applied still-stuck resolved")
}

// withApps gives the site a rule under which a ConfigMap stands for an Argo CD Application.
func (s site) withApps() site {
	path := filepath.Join(s.TempDir(), "apps.yaml")
	testkit.Check(s.T, os.WriteFile(path, []byte(`
version: 2
rules:
- name: app
  groups: [""]
  kinds: [ConfigMap]
  deploysTo: object.data.to.split(',')
  related: {base: {kind: ConfigMap, name: "${object.?data.base}"}}
  faults:
  - reason: AppFailed
    when: object.?data.to.hasValue() && object.annotation('retried') == ''
    summary: ${object} failed.
    advice: ["Look at it: kubectl get configmaps${contextFlag('kubectl')}"]
    waitsFor: [base]
    actions:
    - name: retry
      set: [{path: [metadata, annotations, retried], value: "'yes'"}]
      consequences: [Pods restart., {minor: true, text: The log says so.}]`), 0o600))
	return s.with("UNJAM_RULES="+path, "UNJAM_CONDITION_AGE=0s")
}

func (s site) app(name, data string) audit.Ref {
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}`, name, data))
	return s.Ref("v1", "ConfigMap", name)
}

func TestGitopsObjectsGoToTheTeamThatTheyDeployTo(t *testing.T) {
	t.Parallel()
	s, elsewhere := newSite(t).withApps(), testkit.Namespace(t)
	s = s.with("UNJAM_GITOPS_NAMESPACES="+s.Namespace, `UNJAM_ROUTES=[
		{name: shop, namespaces: [shop], channel: C0SHOP, approvers: [U0SHOP]}, {name: pay, namespaces: [pay], channel: C0PAY}]`)
	s.Slack.AddChannels("C0SHOP", "C0PAY")
	own, shared, posing := s.app("web", "to: shop"), s.app("both", "to: 'shop,pay'"), s.in(elsewhere).app("posing", "to: shop")
	s.app("cart", "to: shop, base: web")
	s.app("billing", "to: pay, base: both")

	s.audit("-n", elsewhere)

	for object, channel := range map[audit.Ref]string{own: "C0SHOP", shared: fakeslack.Channel, posing: fakeslack.Channel} {
		if got := s.message(object).Channel; got != channel {
			t.Errorf("%s is in %s, want %s", object, got, channel)
		}
	}
	testkit.Contains(t, s.message(own).Body(), "Holds up ConfigMap cart.")
	if pointer := s.says("The root cause is finding", 1)[0]; pointer.Channel != "C0PAY" {
		t.Errorf("the pointer is in %s", pointer.Channel)
	}
	s.serve()
	s.click("U0SHOP", s.button(posing, "retry"))
	s.logs(posing, "opened refused")
	s.click("U0SHOP", s.button(own, "retry"))
	s.await(own, "Applied retry")
}

func TestTheMessageShowsWhatItsThreadCannot(t *testing.T) {
	t.Parallel()
	s := newSite(t, "UNJAM_KUBE_CONTEXT=prod eu", `UNJAM_LINKS=[{name: Runbook, url: "https://wiki.example.com/{{reason}}"}]`).withApps()
	app := s.app("web", "to: shop")
	left := []string{"The log says so.", "kubectl get configmaps --context 'prod eu'"}
	s.Slack.Fail("chat.postMessage", 1, fakeslack.Pass)
	s.Slack.Fail("chat.postMessage", -1, fakeslack.APIError("fatal_error"))
	s.run(1, s.Auditor, s.auditArgs()...)
	testkit.Contains(t, s.message(app).Body(), left...)

	s.Slack.Heal()
	s.audit()

	message := s.message(app)
	testkit.Contains(t, message.Body(), "Pods restart.", "Runbook")
	for _, words := range left {
		if strings.Contains(message.Body(), words) || strings.Count(s.Thread(message), words) != 1 {
			t.Errorf("%q is not in the thread alone, and once:\n%s\n%s", words, message.Body(), s.Thread(message))
		}
	}
}

func TestEachChannelGetsOneDigestOfWhatIsOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t, "UNJAM_DIGEST_SCHEDULE=@every 240h").withApps()
	s = s.with(fmt.Sprintf(`UNJAM_ROUTES=[{name: shop, namespaces: [%s], channel: C0SHOP, minSeverity: critical}]`, s.Namespace))
	s.Slack.AddChannels("C0SHOP")
	s.lock("network")
	for i := range 11 {
		s.app(fmt.Sprint("app-", i), "to: shop")
	}
	report := s.audit()
	if posted := s.InChannel(); len(posted) != 1 {
		t.Fatalf("want only the critical finding, and no digest before it is due; got %d messages", len(posted))
	}
	s.digestComesDue(report.Findings[1].ID)

	other := make(chan install.Result)
	go func() { other <- s.Run(t.Context(), s.Auditor, s.auditArgs()...) }()
	s.audit()
	testkit.Check(t, (<-other).Err())

	digest := s.says("📋", 1)[0]
	testkit.Contains(t, digest.Body(), "12 open findings", "1 critical, 11 warning", "2 more in the thread")
	if all := digest.Body() + s.Thread(digest); digest.Channel != "C0SHOP" || strings.Count(all, " failed.") != 11 {
		t.Errorf("channel %s got:\n%s", digest.Channel, all)
	}
}

// digestComesDue makes the finding, and each channel's last digest, older than the schedule's interval.
func (s site) digestComesDue(finding string) {
	s.Helper()
	const ago = -500 * time.Hour
	testkit.Must(s.store.UpdateFinding(s.Context(), finding, func(f *v1.Finding) error {
		f.Spec.OpenedAt = v1.At(f.Spec.OpenedAt.Add(ago))
		return nil
	}))(s.T)
	testkit.Must(s.store.UpdateDelivery(s.Context(), func(d *v1.DeliveryStatus) error {
		d.Channel.DigestAt = v1.At(time.Now().Add(ago))
		for id, channel := range d.Channels {
			channel.DigestAt = d.Channel.DigestAt
			d.Channels[id] = channel
		}
		return nil
	}))(s.T)
}

func TestADigestIsNeitherDoubledNorCutShort(t *testing.T) {
	t.Parallel()
	s := newSite(t, "UNJAM_DIGEST_SCHEDULE=@every 240h", `UNJAM_ROUTES=[{name: all, namespaces: ["*"], minSeverity: critical}]`).withApps()
	s.Slack.SetScopes("chat:write", "channels:history")
	for i := range 21 {
		s.app(fmt.Sprint("app-", i), "to: shop")
	}
	s.digestComesDue(s.audit().Findings[0].ID)

	s.failsAt(0, fakeslack.DropAfter)
	s.failsAt(1, fakeslack.DropBefore)
	s.audit()

	digest := s.says("📋", 1)[0]
	same(t, "lines", strings.Count(digest.Body()+s.Thread(digest), " failed."), 21)
}

func TestASnoozeThatEndsBringsNoDigestOutOfHours(t *testing.T) {
	t.Parallel()
	s := newSite(t, "UNJAM_DIGEST_SCHEDULE=@every 240h")
	s.lock("network")
	id := s.audit().Findings[0].ID
	s.digestComesDue(id)
	for _, left := range []time.Duration{time.Hour, 0} {
		testkit.Must(s.store.UpdateFinding(t.Context(), id, func(f *v1.Finding) error {
			f.Spec.Mute.Until = v1.At(time.Now().Add(left))
			return nil
		}))(t)
		s.audit()
	}
	s.says("📋", 0)
}

func TestATeamsDigestNamesWhatHoldsItUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, "UNJAM_DIGEST_SCHEDULE=@every 240h").withApps()
	s = s.with("UNJAM_GITOPS_NAMESPACES="+s.Namespace, `UNJAM_ROUTES=[{name: pay, namespaces: [pay], channel: C0PAY, minSeverity: critical}]`)
	s.Slack.AddChannels("C0PAY")
	s.app("platform", "to: infra")
	s.app("billing", "to: pay, base: platform")
	s.digestComesDue(s.audit().Findings[0].ID)

	s.audit()

	teams := s.says("📋", 2)[1]
	if testkit.Contains(t, teams.Body(), "ConfigMap platform holds up 1 object"); teams.Channel != "C0PAY" || strings.Contains(teams.Body(), "failed") {
		t.Errorf("channel %s got:\n%s", teams.Channel, teams.Body())
	}
}
