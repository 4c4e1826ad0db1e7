package finalizer

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// For returns what is known of the finalizer on one kind. Several operators put the
// same finalizer on kinds that different controllers serve, with different effects.
func For(kind schema.GroupKind, name string) Profile {
	p := Lookup(name)
	switch {
	case name == fluxFinalizer:
		return fluxProfile(kind, p)
	case name == managedFinalizer || name == ConfigInUse:
		return crossplaneProfile(kind.Group, p)
	case ackFinalizer.MatchString(name):
		service := ackFinalizer.FindStringSubmatch(name)[1]
		p.workloads = []string{"ack-" + service, "aws-controllers-k8s-" + service}
	case kind == schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"} && p.Owner == "Argo CD":
		p.workloads = []string{"argocd-applicationset-controller", "applicationset-controller"}
		p.Skipped = "Argo CD does not delete the Applications that this set made."
		p.Resumes = "When Argo CD works again, the set's Applications are deleted, and may delete what they deployed."
	case kind == schema.GroupKind{Group: "argoproj.io", Kind: "AppProject"} && p.Owner == "Argo CD":
		p.Skipped = "Applications that still name this project can then be neither synced nor deleted."
		p.Resumes = "When Argo CD works again, it deletes the project once no Application names it. It deletes " +
			"nothing else."
		p.Hint = "Argo CD keeps a project until no Application names it."
	}
	return p
}

func fluxProfile(kind schema.GroupKind, p Profile) Profile {
	deploysNothing := func(controller, kept string) {
		p.workloads = []string{controller}
		p.Skipped = "This object deployed nothing. Only " + kept + " may be left behind in " + controller + "."
		p.Resumes = "When " + controller + " works again, it only drops " + kept + ". It deletes nothing in the cluster."
	}
	switch area, _ := strings.CutSuffix(kind.Group, ".toolkit.fluxcd.io"); area {
	case "kustomize":
		p.workloads = []string{"kustomize-controller"}
		p.Skipped = "Flux does not prune what this object applied: those workloads keep running, unmanaged."
		p.Resumes = "When kustomize-controller works again, it resumes the deletion. " +
			"If pruning is on, it prunes everything that this object applied, volume claims and namespaces included."
	case "helm":
		p.workloads = []string{"helm-controller"}
		p.Skipped = "Flux does not uninstall the Helm release: its workloads keep running, unmanaged."
		p.Resumes = "When helm-controller works again, it resumes the deletion and uninstalls the Helm release, " +
			"unless this object is suspended."
	case "source":
		deploysNothing("source-controller", "its cached download")
	case "notification":
		deploysNothing("notification-controller", "its metrics")
	case "image":
		if kind.Kind == "ImageUpdateAutomation" {
			deploysNothing("image-automation-controller", "its metrics")
		} else {
			deploysNothing("image-reflector-controller", "its cached tags")
		}
	}
	return p
}

// crossplaneProfile finds the provider by the API group. For s3.aws.upbound.io that
// is provider-aws-s3, or a provider-aws that serves all of AWS, but not provider-aws-ec2.
func crossplaneProfile(group string, p Profile) Profile {
	labels := slices.DeleteFunc(strings.Split(group, "."), func(label string) bool { return label == "m" })
	base := len(labels) - 2
	if base < 1 || labels[base] != "crossplane" && labels[base] != "upbound" {
		// Nothing says what such a provider is called, so any may be the one.
		p.workloads = []string{strings.TrimSuffix("provider-"+group, "-")}
		p.pattern = regexp.MustCompile(` provider `)
		return p
	}
	// A version, a revision's hash or the end of the name must follow.
	const end = `(v?\d+ |[0-9a-f]{12} |latest |sha256 |controller |\|)`
	spelled := func(label string) string { return regexp.QuoteMeta(words(label)[1:]) }
	platform := labels[base-1]
	name, pattern := "provider-"+platform, ` provider (upjet |jet |family )?`+spelled(platform)+end
	if base > 1 {
		service := labels[base-2]
		name += "-" + service
		pattern = ` provider (upjet |jet )?` + spelled(platform) + `(` + spelled(service) + `|` + end + `)`
	}
	p.workloads, p.pattern = []string{name}, regexp.MustCompile(pattern)
	return p
}
