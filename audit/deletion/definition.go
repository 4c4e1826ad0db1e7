package deletion

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/finalizer"
)

// definition is a CustomResourceDefinition without its schemas.
type definition struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Conversion struct {
			Webhook struct {
				ClientConfig struct {
					Service *serviceRef `json:"service"`
				} `json:"clientConfig"`
			} `json:"webhook"`
		} `json:"conversion"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// converter returns the Service of its conversion webhook, if it has one.
func (d *definition) converter() *serviceRef {
	if d == nil {
		return nil
	}
	return d.Spec.Conversion.Webhook.ClientConfig.Service
}

func (j *judgement) explainDefinition(finding *audit.Finding, o object) {
	if !o.has(finalizer.CRDCleanup) {
		return
	}
	finding.Reason = "DefinitionTerminating"
	finding.Summary = fmt.Sprintf("%s is being deleted, but its instances do not go.", o)
	j.waitForAll(finding, j.ofResource[o.name.Name])
	crd := j.crds[o.name]
	if crd == nil {
		return
	}
	for _, condition := range crd.Status.Conditions {
		if condition.Type == "Terminating" && condition.Message != "" {
			finding.Evidence = append(finding.Evidence, "The API server says: "+quote(condition.Message))
		}
	}
	if service := crd.converter(); service != nil && j.backends[service.name()].dead() {
		finding.Reason = "ConversionWebhookDown"
		finding.Summary = fmt.Sprintf("%s is being deleted, but its conversion webhook is down, so its instances cannot be read.", o)
		finding.Evidence = append(finding.Evidence, j.backends[service.name()].describe())
		finding.Advice = append([]string{"Bring the webhook back until the deletion ends. If it is gone for good, turn conversion off, " +
			"and all instances are then deleted: " +
			kubectl("patch", o.handle, "--type=merge", `--patch={"spec":{"conversion":{"strategy":"None","webhook":null}}}`)}, finding.Advice...)
	}
}
