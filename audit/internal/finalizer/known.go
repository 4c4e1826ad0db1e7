package finalizer

import (
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Finalizers of Kubernetes itself that wait for other objects to go.
const (
	Namespace       = "kubernetes"
	ClaimProtection = "kubernetes.io/pvc-protection"
	// VolumeProtection holds a PersistentVolume while a claim is bound to it.
	VolumeProtection = "kubernetes.io/pv-protection"
	CRDCleanup       = "customresourcecleanup.apiextensions.k8s.io"
)

// ConfigInUse holds a Crossplane ProviderConfig while managed resources use it.
const ConfigInUse = "in-use.crossplane.io"

const (
	fluxFinalizer    = "finalizers.fluxcd.io"
	managedFinalizer = "finalizer.managedresource.crossplane.io"
)

func controlPlane(owner, never string) Profile {
	return Profile{Owner: owner, Never: never, builtIn: true}
}

var known = map[string]Profile{
	Namespace: controlPlane("the namespace controller",
		"Forcing it leaves the namespace's objects in storage, and they come back if the name is used again."),
	ClaimProtection: controlPlane("the PVC protection controller",
		"Without it the volume can be destroyed under a pod that still uses it."),
	VolumeProtection: controlPlane("the PV protection controller",
		"Without it a claim loses its volume, and the disk is left behind."),
	CRDCleanup: controlPlane("the API server",
		"Without it the instances stay in storage, hidden, and come back with the definition."),
	metav1.FinalizerDeleteDependents: controlPlane("the garbage collector",
		"Without it the owner is deleted before its dependents, but the deletion asked for the opposite order."),
	metav1.FinalizerOrphanDependents: controlPlane("the garbage collector",
		"Without it the dependents are deleted, but the deletion asked to keep them."),
	"kubernetes.io/vac-protection": controlPlane("the volume attributes protection controller",
		"It keeps a class that volumes still use."),
	"networking.k8s.io/service-cidr-finalizer": controlPlane("the service CIDR controller",
		"It keeps a range whose addresses Services still use."),
	"resource.kubernetes.io/delete-protection": controlPlane("the resource claim controller",
		"It keeps a claim whose devices are still allocated."),
	"batch.kubernetes.io/job-tracking": {
		Owner: "the Job controller", builtIn: true,
		Skipped: "If its Job still exists, the Job does not count this pod and may run it again.",
	},
	"service.kubernetes.io/load-balancer-cleanup": {
		Owner: "the cloud's service controller", builtIn: true,
		Skipped: "The cloud load balancer, if it still exists, is orphaned: it keeps its address and its cost.",
	},
	"kubernetes.io/pv-controller": {
		Owner: "the persistent volume controller", builtIn: true, Skipped: diskOrphaned,
	},
	"external-provisioner.volume.kubernetes.io/finalizer": {
		Owner: "the volume's CSI provisioner", workloads: []string{"csi-provisioner"}, Skipped: diskOrphaned,
	},
	"snapshot.storage.kubernetes.io/pvc-as-source-protection": {
		Owner: "the snapshot controller", workloads: []string{"snapshot-controller"},
		Never: "Without it the volume can be destroyed while a snapshot of it is being taken.",
	},
	"snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection": {
		Owner: "the snapshot controller", workloads: []string{"snapshot-controller"},
		Never: "Without it the snapshot can be destroyed while a volume is being restored from it.",
	},
	"provisioner.storage.kubernetes.io/cloning-protection": {
		Owner: "the volume's CSI provisioner", workloads: []string{"csi-provisioner"},
		Never: "Without it the volume can be destroyed while it is being cloned.",
	},
	// A drain waits for disruption budgets, and for pods that ask not to be disrupted.
	"karpenter.sh/termination": {
		Owner: "Karpenter", workloads: []string{"karpenter"}, Patience: 24 * time.Hour,
		Skipped: "Karpenter neither drains the machine nor shuts it down cleanly: it may keep running, with its cost.",
		Resumes: "When Karpenter works again, it drains the node and terminates its machine.",
	},
	fluxFinalizer: {
		Owner: "Flux", workloads: []string{"fluxcd", "kustomize-controller", "helm-controller"},
		Skipped: "Flux does not uninstall or prune what this object deployed: those workloads keep running, unmanaged.",
		Resumes: "When Flux works again, it resumes the deletion: it uninstalls or prunes what this object deployed.",
	},
	"argocd.argoproj.io/hook-finalizer": {
		Owner: "Argo CD", workloads: argoWorkloads,
		Skipped: "Argo CD can no longer read this hook's result. A sync that still waits for it may run the hook again.",
		Resumes: "When Argo CD works again, it reads the hook's result and deletes the hook. It deletes nothing else.",
		Hint:    "A sync that failed can leave this finalizer behind. It is safe to remove once the hook has finished.",
	},
	"elbv2.k8s.aws/resources": {
		Owner: awsLoadBalancer.Owner, workloads: awsLoadBalancer.workloads,
		Skipped: "The targets stay registered in their target group, and the security group rules for them stay too.",
		Resumes: "When the controller works again, it takes the targets out of their target group.",
	},
	"kubernetes-incubator/service-catalog": {
		Owner: "Service Catalog", workloads: []string{"service-catalog", "catalog-controller-manager"},
		Skipped: "The broker is not told: whatever it made for this object is orphaned.",
		Resumes: "When Service Catalog works again, the broker revokes each deleted binding's credentials, " +
			"and deletes each deleted instance with its data.",
	},
	"services.cloud.sap.com/sap-btp-finalizer": {
		Owner: "the SAP BTP service operator", workloads: []string{"sap-btp"}, Skipped: cloudOrphaned, Resumes: cloudResumes,
	},
	"servicebinding.io/finalizer": {
		Owner: "the servicebinding.io controller", workloads: []string{"servicebinding"},
		Skipped: "The volumes and variables that it added to workloads stay there.",
		Resumes: "When the controller works again, it takes the binding out of its workloads, which restarts their pods.",
	},
	managedFinalizer: inCloud("a Crossplane provider", "provider", cloud{keeps: crossplaneKeeps}),
	ConfigInUse: {
		Owner: "a Crossplane provider", workloads: []string{"provider"},
		Never: "Without it the resources that use this configuration lose their credentials and can no longer be deleted.",
	},
	"cnrm.cloud.google.com/finalizer": inCloud("Config Connector", "cnrm-controller-manager", cloud{
		keeps: annotated("cnrm.cloud.google.com/deletion-policy", "abandon"),
	}),
	"cnrm.cloud.google.com/deletion-defender": {
		Owner: "Config Connector's deletion defender", workloads: []string{"cnrm-deletiondefender"},
		Never: "Without it Config Connector deletes the cloud resource, even one that an uninstall would have kept.",
	},
	"serviceoperator.azure.com/finalizer": inCloud("Azure Service Operator", "azureserviceoperator", cloud{
		keeps:          annotated("serviceoperator.azure.com/reconcile-policy", "skip", "detach-on-delete"),
		pathAnnotation: "serviceoperator.azure.com/resource-id",
	}),
}

func inCloud(owner, workload string, c cloud) Profile {
	return Profile{Owner: owner, workloads: []string{workload}, Skipped: cloudOrphaned, Resumes: cloudResumes, cloud: &c}
}

var (
	argoWorkloads   = []string{"argocd-application-controller", "application-controller"}
	ackFinalizer    = regexp.MustCompile(`^finalizers\.([a-z0-9]+)\.services\.k8s\.aws/`)
	awsLoadBalancer = Profile{
		Owner: "the AWS Load Balancer Controller", workloads: []string{"aws-load-balancer-controller"},
		Skipped: "The load balancer, its target groups and its security groups are orphaned: they keep their address and cost.",
		Resumes: "When the controller works again, it deletes this object's load balancer, or its rules in a shared one.",
		Hint: "The cause is in the log of aws-load-balancer-controller. " +
			"It is usually deletion protection, or a security group that is still in use.",
	}
)

// families are finalizers whose names vary.
var families = []struct {
	names *regexp.Regexp
	Profile
}{
	{regexp.MustCompile(`^resources-finalizer\.argocd\.argoproj\.io(/|$)`), Profile{
		Owner: "Argo CD", workloads: argoWorkloads,
		Skipped: "Argo CD does not delete what this object deployed: those workloads keep running, unmanaged.",
		Resumes: "When Argo CD works again, it resumes the cascading delete of everything this object deployed.",
	}},
	{ackFinalizer, inCloud("an AWS controller (ACK)", "aws-controllers-k8s", cloud{
		keeps: annotated("services.k8s.aws/deletion-policy", "retain"),
	})},
	{regexp.MustCompile(`^((ingress|service)\.k8s\.aws/resources$|group\.ingress\.k8s\.aws/|gateway\.k8s\.aws/[an]lb$)`),
		awsLoadBalancer},
	{regexp.MustCompile(`^(networking\.gke\.io/ingress-finalizer(-V2)?|gke\.networking\.io/l4-(ilb|netlb)-v\d)$`), Profile{
		Owner: "GKE's load balancer controller", builtIn: true,
		Skipped: "The load balancer's forwarding rules, backends and firewall rules are orphaned, with their cost.",
		Hint:    "The cause is usually in the object's events, such as a part of the load balancer that is still in use.",
	}},
	{regexp.MustCompile(`^external-attacher/`), Profile{
		Owner: "the volume's CSI attacher", workloads: []string{"csi-attacher"},
		Skipped: "The disk is not detached: it may stay attached to its node.",
	}},
}

const (
	diskOrphaned  = "The disk behind the volume, if it still exists, is orphaned with its data."
	cloudOrphaned = "The cloud resource, if it still exists, is orphaned: it keeps its data and its cost."
	cloudResumes  = "When the controller works again, the deletion resumes and the cloud resource may be destroyed."
)
