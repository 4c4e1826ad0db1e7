package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/lab"
	"github.com/unjam/unjam/internal/lab/incident"
	"github.com/unjam/unjam/internal/lab/labtest"
	"github.com/unjam/unjam/internal/lab/rig"
	"github.com/unjam/unjam/internal/lab/standin"
	"github.com/unjam/unjam/internal/ledger"
)

const chartValues = `
clusterName: staging
slack: {channel: %s, apiURL: %q}
approvers: [%s]
settings: {driftAge: 0s}
rules:
  off.yaml: |
    version: 1
    rules: [{name: crossplane, disabled: true}]
`

// The chart audits a whole cluster, so the test has a lab to itself. Each Helm
// installs both before and after `unjam init`.
func TestChart(t *testing.T) {
	t.Parallel()
	labtest.Check(t, lab.Need(lab.Tofu, lab.Helm3, lab.Helm4, lab.Kubectl, lab.ControllerManager))
	l := labtest.Own(t)
	labtest.Must(l.StartControllers(t.Context(), "cronjob", "job", "deployment", "replicaset"))(t)
	s := siteOn(t, l, "trial")

	trial := install(s, lab.Helm3, "trial", "")
	reportsOnly(trial)
	trial.uninstall()
	withoutCRDs(trial)
	install(s, lab.Helm4, "trial", "").uninstall()
	s.run(0, l.Identity, "init")
	withoutCRDs(trial)

	values := fmt.Sprintf(chartValues, standin.Channel, s.Slack.APIURL(), rig.OnCall)
	first := install(s, lab.Helm3, "unjam", values)
	first.apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: unjam-slack}\nstringData: {bot-token: %s, app-token: %s}", standin.BotToken, standin.AppToken))
	for _, pod := range first.doctors() {
		contains(t, first.start(pod).finish(), "0 failures, 0 warnings.")
	}
	auditPod := first.scheduled()
	goesRoundTheLoop(first, first.start(auditPod))

	s.run(0, l.Identity, "init")
	before := s.run(0, l.Identity, "log", "verify").Stdout
	contains(t, before, "15 records intact")
	first.uninstall()
	second := install(s, lab.Helm4, "unjam", values)
	cron := second.start(auditPod)
	contains(t, cron.run(0, cron.account, "log", "verify").Stdout, before)

	// Its own release is clean, and not for want of looking.
	contains(t, cron.finish("--check=helm", "--fail-on=info"), "Nothing is stuck.")
	second.tool(lab.Kubectl, "set", "image", "cronjob/unjam-audit", "unjam=localhost/other")
	drifted := decode[audit.Report](t, cron.finish("--check=helm", "--output=json")).Findings
	if len(drifted) != 1 || drifted[0].Object.String() != "Release unjam/unjam" {
		t.Fatalf("after an edit by hand the findings are %+v", drifted)
	}
	revertsFromATerminal(second, drifted[0].ID)
	contains(t, cron.run(0, cron.account, "log", "verify").Stdout, "19 records intact")
}

// revertsFromATerminal acts as a person who may patch CronJobs, and has the chart's role for the ledger.
func revertsFromATerminal(r release, finding string) {
	t := r.t
	person := labtest.Must(r.User(t.Context(), "person", "", lab.ListEverything,
		rbacv1.PolicyRule{APIGroups: []string{"batch"}, Resources: []string{"cronjobs"}, Verbs: []string{"patch"}}))(t)
	r.tool(lab.Kubectl, "create", "clusterrolebinding", "person", "--clusterrole=unjam-fix-user", "--serviceaccount=kube-system:person")
	terminal := r.withoutSlack().with("UNJAM_STATE_NAMESPACE=" + r.namespace)
	contains(t, terminal.run(0, person, "fix", finding, "--action=revert", "--yes").Stdout, "Applied revert")
}

func withoutCRDs(r release) {
	r.tool(lab.Kubectl, "delete", "--filename", filepath.Join(lab.Root(), "deploy/chart/crds"))
}

func reportsOnly(r release) {
	t := r.t
	if err := r.Apply(t.Context(), r.namespace, "apiVersion: v1\nkind: Pod\nmetadata: {name: lax}\nspec: {containers: [{name: c, image: c}]}"); !apierrors.IsForbidden(err) {
		t.Fatalf("the namespace does not hold pods to the restricted level: %v", err)
	}
	pod := r.scheduled()
	if owner := pod.OwnerReferences[0]; owner.Kind != "Job" || !strings.HasPrefix(owner.Name, "unjam-audit-") {
		t.Errorf("the pod belongs to %+v", owner)
	}
	contains(t, r.start(pod).finish("--fail-on=info"), "Nothing is stuck.")
	if made := r.tool(lab.Kubectl, "get", "deployments,services,findings,records", "--output=name"); made != "" {
		t.Errorf("with no values there came to be %s", made)
	}
}

func goesRoundTheLoop(r release, cron container) {
	t, ctx := r.t, r.t.Context()
	incidents := labtest.Must(incident.Founding(ctx, r.Lab))(t)
	contains(t, cron.finish(), "3 findings")
	serve := r.start(r.pod("serve"))
	if strings.Join(serve.args, " ") != "serve" {
		t.Fatalf("the Deployment runs %q", serve.args)
	}
	server := r.watchOver(labtest.Must(serve.Serve(ctx, serve.account))(t))
	refusesWrites(cron, incidents[0].Object)
	for _, staged := range incidents {
		r.click(rig.OnCall, r.button(staged.Object, staged.Action))
		contains(t, r.await(staged.Object, "Applied "+staged.Action).Body(), "staging", "A re-check finds nothing wrong")
		labtest.Must(staged.Prove(ctx))(t)
	}
	contains(t, cron.finish("--fail-on=info"), "Nothing is stuck.")
	for _, staged := range incidents {
		contains(t, r.message(staged.Object).Body(), "Resolved")
	}
	contains(t, labtest.Must(r.Lab.Run(ctx, lab.Kubectl, "get", "events", "--namespace", incidents[2].Object.Namespace))(t), "Unjammed")
	if status := server.Signal(syscall.SIGTERM); status != 0 {
		t.Errorf("the server ended with status %d", status)
	}
}

func refusesWrites(auditor container, lease audit.Ref) {
	t := auditor.t
	leases := dynamic.NewForConfigOrDie(auditor.account.Config).Resource(schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"})
	_, unlockErr := leases.Namespace(lease.Namespace).Patch(t.Context(), lease.Name, types.MergePatchType, []byte(`{"spec": {"holderIdentity": null}}`), metav1.PatchOptions{})
	book := labtest.Must(ledger.New(auditor.account.Config, auditor.namespace, "", nil))(t)
	_, approveErr := book.UpsertFix(t.Context(), ledger.FixSpec{Finding: "forged"}, func(*ledger.Fix) error { return nil })
	if !apierrors.IsForbidden(unlockErr) || !apierrors.IsForbidden(approveErr) {
		t.Fatalf("the auditor's writes gave %v and %v, want both forbidden", unlockErr, approveErr)
	}
}
