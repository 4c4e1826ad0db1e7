package condition_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/unjam/unjam/audit"
)

// cloudObject takes "group/Kind namespace/name" and its one condition's fields.
func cloudObject(id, condition string) string {
	words := strings.FieldsFunc(id, func(c rune) bool { return c == '/' || c == ' ' })
	return fmt.Sprintf("apiVersion: %s/v1\nkind: %s\nmetadata: {namespace: %s, name: %s, creationTimestamp: %q}\n"+
		"status: {conditions: [{lastTransitionTime: %[5]q, %s}]}\n---\n", words[0], words[1], words[2], words[3], began, condition)
}

func causes(report audit.Report) string {
	var all []string
	for _, finding := range report.Findings {
		all = append(all, fmt.Sprint(finding.Object, finding.Blocks))
	}
	return strings.Join(all, "; ")
}

func TestWhatWaitsForAStuckCloudResourceIsListedUnderIt(t *testing.T) {
	const (
		googleFailed  = `type: Ready, status: "False", reason: UpdateFailed`
		googleWaiting = `type: Ready, status: "False", reason: DependencyNotReady, message: reference %s is not ready`
		awsFailed     = `type: ACK.Terminal, status: "True"`
		awsWaiting    = `type: ACK.ReferencesResolved, status: "False", message: Reference resolution failed, reason: "the referenced ` +
			`resource has 'ACK.Terminal' condition 'True'. Cannot be referenced. resource:Cluster, namespace:shop, name:main"`
		azureFailed  = `type: Ready, status: "False", severity: Error`
		azureWaiting = `type: Ready, status: "False", severity: Warning, reason: WaitingForOwner, ` +
			`message: 'Owner "main, Group/Kind: sql.azure.com/Server" cannot be found. Progress is blocked until the owner is created.'`
	)
	subnet := cloudObject("compute.cnrm.cloud.google.com/ComputeSubnetwork shop/sub", fmt.Sprintf(googleWaiting, "ComputeNetwork net/main"))
	nodes := cloudObject("eks.services.k8s.aws/Nodegroup shop/nodes", awsWaiting) + cloudObject("eks.services.k8s.aws/Cluster shop/main", awsFailed)
	for name, c := range map[string]struct{ objects, want string }{
		"a chain across namespaces": {
			cloudObject("compute.cnrm.cloud.google.com/ComputeNetwork net/main", googleFailed) + subnet +
				cloudObject("sql.cnrm.cloud.google.com/SQLInstance shop/db", fmt.Sprintf(googleWaiting, "ComputeSubnetwork shop/sub")),
			"ComputeNetwork net/main [ComputeSubnetwork shop/sub SQLInstance shop/db]",
		},
		"a cause that is fixed": {
			cloudObject("compute.cnrm.cloud.google.com/ComputeNetwork net/main", `type: Ready, status: "True"`) + subnet,
			"ComputeSubnetwork shop/sub []",
		},
		"a namesake in another namespace": {
			cloudObject("compute.cnrm.cloud.google.com/ComputeNetwork away/main", googleFailed) + subnet,
			"ComputeNetwork away/main []; ComputeSubnetwork shop/sub []",
		},
		"a cause in the reason": {nodes, "Cluster shop/main [Nodegroup shop/nodes]"},
		"a kind that two services have": {
			nodes + cloudObject("ecs.services.k8s.aws/Cluster shop/main", awsFailed),
			"Cluster shop/main []; Cluster shop/main []; Nodegroup shop/nodes []",
		},
		"a namesake under another rule": {
			cloudObject("eks.services.k8s.aws/Nodegroup shop/nodes", awsWaiting) + cloudObject("kusto.azure.com/Cluster shop/main", azureFailed),
			"Cluster shop/main []; Nodegroup shop/nodes []",
		},
		"an owner": {
			cloudObject("sql.azure.com/Server shop/main", azureFailed) + cloudObject("sql.azure.com/Database shop/db", azureWaiting),
			"Server shop/main [Database shop/db]",
		},
		"an owner's namesake in another group": {
			cloudObject("dbformysql.azure.com/Server shop/main", azureFailed) + cloudObject("sql.azure.com/Database shop/db", azureWaiting),
			"Database shop/db []; Server shop/main []",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := auditDump(t, newCheck(t), c.objects, auditTime.Add(24*time.Hour))
			if got := causes(report); got != c.want || len(report.Gaps) > 0 {
				t.Errorf("found %q with gaps %v, want %q", got, report.Gaps, c.want)
			}
		})
	}
}

func TestWhatHasWaitedLongGivesWorkThatJustBeganItsTime(t *testing.T) {
	const waiting = `type: Ready, status: "False", severity: Warning, reason: WaitingForOwner, message: 'Owner "main, Group/Kind: sql.azure.com/%s"'`
	waiters := cloudObject("sql.azure.com/Database shop/main", fmt.Sprintf(waiting, "Server")) +
		cloudObject("sql.azure.com/Backup shop/main", fmt.Sprintf(waiting, "Database"))
	nextDay := time.Date(2026, 1, 6, 9, 0, 0, 0, time.UTC)
	for work, server := range map[string]string{
		"an update": cloudObject("sql.azure.com/Server shop/main", `type: Ready, status: "False", severity: Info, reason: Reconciling`),
		"a deletion": strings.Replace(cloudObject("sql.azure.com/Server shop/main", `type: Ready, status: "False", severity: Info, reason: Deleting`),
			"metadata: {", fmt.Sprintf("metadata: {deletionTimestamp: %q, finalizers: [serviceoperator.azure.com/finalizer], ", began), 1),
	} {
		objects := waiters + strings.ReplaceAll(server, began, nextDay.Format(time.RFC3339))
		for after, want := range map[time.Duration]string{time.Minute: "", 7 * time.Hour: "Server shop/main [Backup shop/main Database shop/main]"} {
			if got := causes(auditDump(t, newCheck(t), objects, nextDay.Add(after))); got != want {
				t.Errorf("%s into %s it found %q, want %q", after, work, got, want)
			}
		}
	}
}

func TestLettingAnObjectGoNamesWhatItOwns(t *testing.T) {
	const server = `
apiVersion: sql.azure.com/v1
kind: Server
metadata: {namespace: shop, name: main, uid: s, deletionTimestamp: "2026-01-05T09:00:00Z", finalizers: [serviceoperator.azure.com/finalizer]}
`
	owned := func(names ...string) (objects string) {
		for _, name := range names {
			objects += "---\napiVersion: sql.azure.com/v1\nkind: Database\nmetadata: {namespace: shop, name: " + name + ", ownerReferences: [{uid: s}]}\n"
		}
		return objects
	}
	actionsWith := func(others string) []audit.Action {
		return onlyFinding(t, auditDump(t, newCheck(t), "---\n"+runningOperators+server+others, auditTime)).Actions
	}
	for others, want := range map[string]string{
		"":              "unjam found no other objects",
		owned("orders"): "What it owns is deleted next, including Database shop/orders.",
	} {
		actions := actionsWith(others)
		if len(actions) != 2 {
			t.Fatalf("it offers %+v, want keep-external and remove-finalizer", actions)
		}
		for _, action := range actions {
			if said := strings.Join(action.Consequences, " "); !strings.Contains(said, want) {
				t.Errorf("%s says %q, want %q", action.Name, said, want)
			}
		}
	}
	orphaning := strings.Replace(server, "finalizers: [", "finalizers: [orphan, ", 1) + owned("orders")
	if said := prose(onlyFinding(t, auditDump(t, newCheck(t), orphaning, auditTime))); strings.Contains(said, "shop/orders") ||
		!strings.Contains(said, "What it owns in the cluster is kept") {
		t.Errorf("of a deletion that orphans, it says:\n%s", said)
	}
	if said := prose(onlyFinding(t, auditDump(t, newCheck(t), server, auditTime))); !strings.Contains(said, "could not be read: Secret.") {
		t.Errorf("of a dump without Secrets, it says:\n%s", said)
	}
	if actionsWith(owned("a", "b", "c", "d", "e"))[0].Digest == actionsWith(owned("a", "b", "c", "d", "f"))[0].Digest {
		t.Error("an approval would cover a dependent that came after it, beyond those that are named")
	}
}
