package helm_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/testenv"
	"github.com/unjam/unjam/internal/testenv/testkit"
	"github.com/unjam/unjam/internal/write"
)

func TestRepairKeepsTheHotfixAndTheOrder(t *testing.T) {
	eachHelm(t, func(s *site) {
		s.deploy(deployment)
		s.kubectl("set env deployment/app FIRST- HOTFIX=1")
		s.fix(s.finding("HelmDrift"), "repair")
		names := s.kubectl("get deployment app -o jsonpath={.spec.template.spec.containers[0].env[*].name}")
		s.wantSame("variables", []string{"FIRST SECOND DB_PASSWORD HOTFIX"}, []string{names})
	})
}

func TestALongActionIsShortenedOnlyInItsListOfWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	const count = 25
	var manifest strings.Builder
	for i := range count {
		fmt.Fprintf(&manifest, "\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: worker-%[1]d}\nspec: "+
			"{replicas: %[1]d, "+
			"selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, "+
			"image: a}]}}}", i)
	}
	s.deploy(manifest.String())
	s.kubectl("scale deployment --all --replicas=100")
	action, _ := s.finding("HelmDrift").Action("revert")
	if said := strings.Join(action.Consequences, "\n"); strings.Count(said, "scales from 100") != count ||
		!strings.Contains(said, "more like these") {
		t.Errorf("want every effect and only some of the writes, got:\n%s", said)
	}
}

func TestConflictIsForetoldOnlyWhereItHappens(t *testing.T) {
	eachHelm(t, func(s *site) {
		s.deploy(deployment)
		s.kubectl("set image deployment/app app=app:hotfix")
		foretold := strings.Contains(prose(s.finding("HelmDrift")), "will fail with a conflict")
		err := s.tryDeploy()
		if happened := err != nil && strings.Contains(err.Error(), "conflict"); foretold != happened ||
			happened != (s.tool == testenv.Helm4) {
			s.Errorf("foretold: %t; the upgrade: %v", foretold, err)
		}
	})
}

// The next upgrade must be able to change and to remove what a fix wrote, even
// when it is the one that moves the release to server-side apply.
func TestHelmOwnsWhatWasRepaired(t *testing.T) {
	eachHelm(t, func(s *site) {
		s.deploy(deployment + configMap)
		s.kubectl("set env deployment/app FIRST- SECOND-")
		s.kubectl("delete configmap app")
		action, _ := s.finding("HelmDrift").Action("repair")
		writer := testkit.Must(write.New(s.cluster.Config))(s)
		for _, step := range action.Steps {
			testkit.Check(s, writer.Apply(s.Context(), step))
			// After a crash the step has no body, and may have been handed over already.
			step.Body = nil
			testkit.Check(s, writer.HandOver(s.Context(), step))
			testkit.Check(s, writer.HandOver(s.Context(), step))
		}

		testkit.Check(s, testenv.Need(testenv.Helm4))
		s.tool = testenv.Helm4
		s.deploy(with(deployment, `- {name: FIRST, value: "$N"}`, "")+with(configMap, `, blank: ""`, ""), "--set=num=2",
			"--server-side=true")
		live := s.kubectl("get deployment,configmap app -o json --show-managed-fields")
		for _, stale := range []string{`"FIRST"`, `"blank"`, `"unjam"`} {
			if strings.Contains(live, stale) {
				s.Errorf("%s is still there:\n%s", stale, live)
			}
		}
	})
}

func TestUndoPutsBackWhatAFixChanged(t *testing.T) {
	eachHelm(t, func(s *site) {
		s.deploy(deployment + service + udpPort + named("bare", pod("", "")))
		for _, command := range []string{
			"set env deployment/app FIRST- HOTFIX=on", "set image deployment/app app=app:hotfix",
			"scale deployment app --replicas=3",
			"set resources deployment/app --limits=memory=2Gi --requests=cpu=1", "label service app a=b",
			`patch service app --type=json -p [{"op":"remove","path":"/spec/ports/1"}]`,
			"set env deployment/bare ONE=on TWO=off", "set serviceaccount deployment bare admin",
		} {
			s.kubectl(command)
		}
		state := func() []string {
			return []string{s.kubectl(
				"get deployments,services -o jsonpath={.items[*].spec}{.items[*].metadata.labels}{.items[*].metadata.annotations}")}
		}
		undo := func(step audit.Step) error {
			client := testkit.Must(s.cluster.Resource(s.Context(), step.Object))(s)
			_, err := client.Patch(s.Context(), step.Object.Name, types.JSONPatchType, step.Undo,
				metav1.PatchOptions{FieldManager: "unjam-undo"})
			return err
		}
		paths := func(f audit.Finding) (all []string) {
			for _, c := range f.Changes {
				all = append(all, fmt.Sprint(c.Object, c.Path, c.Type, c.Live))
			}
			return all
		}
		before, first := state(), s.finding("HelmDrift")
		for _, name := range []string{"repair", "revert"} {
			action, _ := s.finding("HelmDrift").Action(name)
			s.apply(action)
			for _, step := range action.Steps {
				testkit.Check(s, undo(step))
			}
			s.wantSame("the objects after undoing "+name, before, state())
			again := s.finding("HelmDrift")
			s.wantSame("changes", paths(first), paths(again))
			s.wantSame("actions", both, actionsOf(again))
		}

		action, _ := s.finding("HelmDrift").Action("revert")
		s.apply(action)
		s.kubectl("set image deployment/app app=app:later")
		s.kubectl("set env deployment/bare LATER=on")
		s.kubectl("label service app a=later")
		for _, step := range action.Steps {
			if undo(step) == nil {
				s.Errorf("the undo overwrote a later edit of %s", step.Object)
			}
		}

		s.kubectl("set env deployment/app DB_PASSWORD=tangerine9")
		action, _ = s.finding("HelmDrift").Action("revert")
		if i := slices.IndexFunc(action.Steps, func(step audit.Step) bool {
			return step.Object == s.ref("apps/v1",
				"Deployment", "app")
		}); action.Steps[i].Undo != nil {
			s.Errorf("an undo holds a credential: %s", action.Steps[i].Undo)
		}
	})
}

func TestDigestFollowsWhatWouldBeOverwritten(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(deployment + secret)
	digestAfter := func(command string) string {
		s.kubectl(command)
		return s.finding("HelmDrift").Actions[0].Digest
	}
	first := digestAfter("set env deployment/app DB_PASSWORD=tangerine8")
	if digestAfter(`patch deployment app --subresource=status --type=merge -p {"status":{"replicas":1}}`) != first {
		t.Error("a status update voids the approval")
	}
	second := digestAfter("set env deployment/app DB_PASSWORD=tangerine9")
	third := digestAfter(`patch secret app -p {"stringData":{"one":"tangerine8"}}`)
	if first == second || third == digestAfter(`patch secret app -p {"stringData":{"one":"tangerine9"}}`) {
		t.Error("another hidden value keeps the approval")
	}
	for _, step := range s.finding("HelmDrift").Actions[0].Steps {
		if !step.Confidential {
			t.Errorf("the step on %s is not confidential", step.Object)
		}
	}
}

// Whoever can edit a record can name any object in it.
func TestRepairOfAStrangersObjectIsHighRisk(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(configMap)
	wantRisky := func(why string) {
		finding := s.finding("HelmDrift")
		s.wantSame("actions", riskyRepair, actionsOf(finding))
		s.wantSaid(finding, why)
	}
	testkit.Check(t, s.cluster.Apply(t.Context(), s.namespace,
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: theirs}"))
	s.rewriteRecord(func(release map[string]any) {
		release["manifest"] = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: theirs}\ndata: {a: b}"
	})
	wantRisky("may be someone else's")

	s.kubectl("delete configmap theirs")
	path := s.file(s.kubectl("get secret sh.helm.release.v1.app.v1 -o json"))
	s.kubectl("replace --force --validate=false -f " + path)
	wantRisky("last written with kubectl-replace")
}

func TestManyObjectsDoNotCrowdOutAConsequence(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(deployment)
	s.kubectl("set env deployment/app FIRST-")
	s.rewriteRecord(func(release map[string]any) {
		for i := range 30 {
			release["manifest"] = fmt.Sprintf("%s\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s-%d, "+
				"namespace: default}", release["manifest"], s.namespace, i)
		}
	})
	finding := s.finding("HelmDrift")
	s.wantSaid(finding, "and 27 more is outside the release's namespace")
	s.wantSaid(finding, "restarts its pods")
}

func TestCredentialInValuesIsHiddenUnderAnyName(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(with(configMap, "api-token: tangerine$N", "database: 'u/{{ .Values.db.password }}'"),
		"--set=db.password="+canary)
	s.kubectl(`patch configmap app -p {"data":{"database":"u/tangerine-2"}}`)
	if lines := fmt.Sprint(write.ByHand(s.finding("HelmDrift").Actions[0])); strings.Contains(lines, canary) {
		t.Errorf("the manual command holds the password: %s", lines)
	}
}

func TestMissingNamespaceComesBackBeforeWhatIsInIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Helm3)
	s.deploy(secret)
	s.rewriteRecord(func(release map[string]any) {
		release["manifest"] = strings.ReplaceAll("apiVersion: v1\nkind: Namespace\nmetadata: {name: $NS-2}\n---\n"+
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app, namespace: $NS-2}\ndata: {a: b}", "$NS", s.namespace)
	})
	finding := s.finding("HelmDrift")
	s.wantSaid(finding, "its namespace is gone")
	s.fix(finding, "repair")
	s.fix(s.finding("HelmDrift"), "repair")
	live := testkit.Must(s.cluster.Get(t.Context(),
		audit.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.namespace + "-2", Name: "app"}))(t)
	if value, _, _ := unstructured.NestedString(live.Object, "data", "a"); value != "b" {
		t.Errorf("the ConfigMap is %v", live)
	}
}
