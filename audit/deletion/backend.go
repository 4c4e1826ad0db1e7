package deletion

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/unjam/unjam/internal/cluster"
)

type serviceRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (s serviceRef) name() cluster.Name { return cluster.Name(s) }

type backendState int

const (
	// backendUnknown could not be read.
	backendUnknown backendState = iota
	// backendUp has a ready endpoint, or is an ExternalName and so cannot be judged.
	backendUp
	backendNoEndpoints
	// backendNoService has lost its Service, and its program may still be installed.
	backendNoService
	// backendUninstalled has neither a Service nor a workload that looks like its own.
	backendUninstalled
)

// backend is the Service behind an APIService or a webhook.
type backend struct {
	name  cluster.Name
	state backendState
	// changed is when its endpoints last changed, where it has a Service.
	changed time.Time
}

func (b backend) dead() bool { return b.state >= backendNoEndpoints }

func (b backend) describe() string {
	return fmt.Sprintf(map[backendState]string{
		backendUnknown:     "Its Service, %s, could not be checked.",
		backendUp:          "Its Service, %s, exists and seems to be up.",
		backendNoEndpoints: "Its Service, %s, has no ready endpoint.",
		backendNoService:   "Its Service, %s, does not exist, but the program behind it may still be installed.",
		backendUninstalled: "Its Service, %s, does not exist, and no workload in that namespace looks like it.",
	}[b.state], b.name)
}

func (g *reader) backendNames() (names []cluster.Name) {
	for _, api := range g.apiServices {
		names = append(names, api.Spec.Service.name())
	}
	for _, config := range g.webhooks {
		names = append(names, config.services()...)
	}
	for _, crd := range g.crds {
		if service := crd.converter(); service != nil {
			names = append(names, service.name())
		}
	}
	return names
}

func (g *reader) readBackends(ctx context.Context) {
	names := g.backendNames()
	services := find[corev1.Service](ctx, g, serviceKind, names)
	g.backends = map[cluster.Name]backend{}
	var existing, missing []cluster.Name
	for _, name := range names {
		b := backend{name: name}
		switch service := services[name]; {
		case services.Presence(name) == cluster.Absent:
			b.state, missing = backendNoService, append(missing, name)
		case service == nil:
		case service.Spec.Type == corev1.ServiceTypeExternalName:
			b.state = backendUp
		default:
			b.changed, existing = service.CreationTimestamp.Time, append(existing, name)
		}
		g.backends[name] = b
	}
	g.readEndpoints(ctx, existing)
	g.readWorkloads(ctx, missing)
	g.noteUnknownBackends()
}

func (g *reader) noteUnknownBackends() {
	for _, config := range g.webhooks {
		if slices.ContainsFunc(config.Webhooks, func(w webhook) bool { return w.strict() && w.backend(g.backends).state == backendUnknown }) {
			g.unread.Undecided(config.Kind(), config.Name, "whether its webhooks have a backend is unknown")
		}
	}
	for name, crd := range g.crds {
		if service := crd.converter(); service != nil && g.backends[service.name()].state == backendUnknown {
			g.unread.Undecided(crdKind, name, "whether its conversion webhook has a backend is unknown")
		}
	}
}

func namespacesOf(names []cluster.Name) sets.Set[string] {
	namespaces := sets.New[string]()
	for _, name := range names {
		namespaces.Insert(name.Namespace)
	}
	return namespaces
}

func (g *reader) readEndpoints(ctx context.Context, services []cluster.Name) {
	if len(services) == 0 {
		return
	}
	names := sets.New[string]()
	for _, service := range services {
		names.Insert(service.Name)
	}
	query := cluster.Covering(g.src, sliceKind, namespacesOf(services))
	query.Labels = fmt.Sprintf("%s in (%s)", discoveryv1.LabelServiceName, strings.Join(sets.List(names), ","))
	found, err := cluster.All[discoveryv1.EndpointSlice](ctx, g.src, query)
	g.unread.Unread(err)
	for _, service := range services {
		b := g.backends[service]
		if cluster.Complete(g.src, sliceKind, cluster.Name{Namespace: service.Namespace}, err) {
			b.state = backendNoEndpoints
		}
		for _, slice := range found {
			if slice.Namespace == service.Namespace && slice.Labels[discoveryv1.LabelServiceName] == service.Name {
				b.add(slice)
			}
		}
		g.backends[service] = b
	}
}

func (b *backend) add(slice *discoveryv1.EndpointSlice) {
	if slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool {
		return ptr.Deref(e.Conditions.Ready, true) || ptr.Deref(e.Conditions.Serving, false)
	}) {
		b.state = backendUp
	}
	triggered, _ := time.Parse(time.RFC3339, slice.Annotations[corev1.EndpointsLastChangeTriggerTime])
	times := []time.Time{b.changed, slice.CreationTimestamp.Time, triggered}
	for _, entry := range slice.ManagedFields {
		times = append(times, ptr.Deref(entry.Time, metav1.Time{}).Time)
	}
	b.changed = slices.MaxFunc(times, time.Time.Compare)
}

// readWorkloads tells an uninstalled program from one that only lost its Service.
func (g *reader) readWorkloads(ctx context.Context, missing []cluster.Name) {
	if len(missing) == 0 {
		return
	}
	installed := sets.New[cluster.Name]()
	for _, name := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		kind := schema.GroupKind{Group: "apps", Kind: name}
		err := cluster.Each(ctx, g.src, cluster.Covering(g.src, kind, namespacesOf(missing)), func(workload *cluster.Metadata) {
			for _, service := range missing {
				if service.Namespace == workload.Namespace && mayServe(workload.Name, service.Name) {
					installed.Insert(service)
				}
			}
		})
		g.unread.Unread(err)
		for _, service := range missing {
			if !cluster.Complete(g.src, kind, cluster.Name{Namespace: service.Namespace}, err) {
				installed.Insert(service)
			}
		}
	}
	for _, service := range missing {
		if !installed.Has(service) {
			g.backends[service] = backend{name: service, state: backendUninstalled}
		}
	}
}

// roleWords say what a Service does, and not whose it is.
var roleWords = sets.New("admission", "api", "apiserver", "controller", "conversion", "manager", "mutating", "operator",
	"server", "service", "svc", "validating", "webhook", "webhooks")

// mayServe goes by a word that the names share, as kyverno-svc and
// kyverno-admission-controller do. A Service with a name like webhook-service
// may be any workload's.
func mayServe(workload, service string) bool {
	telling := sets.New(strings.Split(service, "-")...).Difference(roleWords)
	return len(telling) == 0 || telling.HasAny(strings.Split(workload, "-")...)
}
