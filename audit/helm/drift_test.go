package helm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/lab"
	"github.com/unjam/unjam/internal/lab/labtest"
)

// driftCase is a release, what is done to it, and the known answer.
type driftCase struct {
	name string
	// only is the one Helm that the case applies to, if not both.
	only lab.Tool
	// chart is installed, then upgraded to upgrade if that is set.
	chart, upgrade string
	kubectl        []string
	then           func(*site)

	changes, actions []string
	// says is a phrase of the finding or, without changes, of a reason for setting aside.
	says string
}

var (
	repair      = []string{"repair medium"}
	riskyRepair = []string{"repair high"}
	revert      = []string{"revert high"}
	both        = []string{"repair medium", "revert high"}
)

func TestKnownAnswers(t *testing.T) {
	t.Parallel()
	defineCRD(t, widgetCRD, "test.unjam.io/v1")
	serveAdmission(t)
	for _, c := range slices.Concat(driftingCases, quietCases) {
		for name, tool := range helms {
			if c.only != "" && c.only != tool {
				continue
			}
			t.Run(c.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				c.run(newSite(t, tool))
			})
		}
	}
}

func (c driftCase) run(s *site) {
	s.deploy(c.chart)
	if c.upgrade != "" {
		s.deploy(c.upgrade)
	}
	for _, command := range c.kubectl {
		s.kubectl(command)
	}
	if c.then != nil {
		c.then(s)
	}
	if len(c.changes) == 0 {
		c.wantQuiet(s)
		return
	}
	finding := s.finding("HelmDrift")
	s.wantSame("changes", c.changes, changesOf(finding))
	s.wantSame("actions", c.actions, actionsOf(finding))
	s.wantSaid(finding, c.says)
	if len(c.actions) == 0 {
		return
	}
	for i, action := range finding.Actions {
		if i > 0 {
			finding = s.finding("HelmDrift")
		}
		labtest.Fix(s, s.check, finding, action.Name)
	}
	s.wantClean()
	labtest.Check(s, s.tryDeploy("--set=num=2"))
}

func (c driftCase) wantQuiet(s *site) {
	report := s.audit()
	if len(report.Findings)+len(report.Gaps) > 0 {
		s.Fatalf("false alarm: %+v, gaps %+v", report.Findings, report.Gaps)
	}
	if c.says != "" && !slices.ContainsFunc(report.SetAside, func(a audit.SetAside) bool { return strings.Contains(a.Why, c.says) }) {
		s.Errorf("nothing is set aside because %q: %+v", c.says, report.SetAside)
	}
}

const (
	patchPod       = `patch deployment app -p {"spec":{"template":{"spec":`
	removeFromApp  = `patch deployment app --type=json -p [{"op":"remove","path":"/spec/template/spec/containers/0`
	forgetOwners   = ` --type=merge -p {"metadata":{"managedFields":[{}]}}`
	patchWebhook   = `patch validatingwebhookconfiguration $NS --field-manager=`
	deploymentHead = "metadata: {name: app, labels: {tier: t$N}}"
)

// recreate deletes the release's objects and creates them again with kubectl,
// which then owns every field and every default.
func recreate(edit func(manifest string) string) func(*site) {
	return func(s *site) {
		manifest := labtest.Must(s.lab.Run(s.Context(), s.tool, "get", "manifest", "app", "-n", s.namespace))(s)
		path := s.file(edit(manifest))
		s.kubectl("replace --force --validate=false -f " + path)
		s.kubectl("label -f " + path + " app.kubernetes.io/managed-by=Helm")
		s.kubectl("annotate -f " + path + " meta.helm.sh/release-name=app meta.helm.sh/release-namespace=$NS")
	}
}

func replacing(old, replacement string) func(*site) {
	return recreate(func(manifest string) string { return with(manifest, old, replacement) })
}
