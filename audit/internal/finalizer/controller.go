package finalizer

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/cluster"
)

// State says whether a controller seems to be running.
type State int

const (
	// Unknown means that the workloads could not be read, or would not show it.
	Unknown State = iota
	// Running means that a workload which looks like it has a ready pod.
	Running
	// Down means that such a workload exists and has no ready pod.
	Down
	// NotFound means that every workload was read and none looks like it.
	NotFound
)

// Controller is a guess, made from names. It belongs in evidence and advice, and
// never decides an action.
type Controller struct {
	State State
	// Evidence says it in a sentence that holds no churn.
	Evidence string
}

// Controllers looks for finalizers' controllers among the cluster's workloads.
// It reads nothing until asked, and is not for concurrent use.
type Controllers struct {
	load    func() (workloads []candidate, complete bool)
	err     error
	guesses map[question]Controller
}

// question is all that a guess depends on.
type question struct{ group, finalizer, manager string }

// NewControllers prepares to search the whole cluster, whatever the audit's scope.
func NewControllers(ctx context.Context, src *cluster.Source) *Controllers {
	c := &Controllers{guesses: map[question]Controller{}}
	c.load = sync.OnceValues(func() (candidates []candidate, complete bool) {
		complete = true
		for _, kind := range []string{"Deployment", "StatefulSet"} {
			query := cluster.Query{Kind: schema.GroupKind{Group: "apps", Kind: kind}, Everywhere: true}
			workloads, err := cluster.Shared[workload](ctx, src, query)
			c.err = errors.Join(c.err, err)
			complete = complete && err == nil && src.Proves(query.Kind, metav1.NamespaceAll)
			for _, w := range workloads {
				candidates = append(candidates, w.candidate(kind))
			}
		}
		return candidates, complete
	})
	return c
}

// Err returns what could not be read so far, for Result.Unread.
func (c *Controllers) Err() error { return c.err }

// Of guesses the state of the controller behind one finalizer of an object in
// the given API group.
func (c *Controllers) Of(group string, object metav1.Object, name string) Controller {
	profile := Lookup(name)
	if profile.builtIn {
		return Controller{Unknown, "It is part of the control plane, so unjam cannot see whether it is running."}
	}
	manager := addedBy(object, name)
	key := question{group, name, manager}
	if _, guessed := c.guesses[key]; !guessed {
		candidates, complete := c.load()
		c.guesses[key] = guess(newClues(profile, group, name, manager), candidates, complete)
	}
	return c.guesses[key]
}

func guess(hints clues, candidates []candidate, complete bool) Controller {
	var best candidate
	bestScore := 0
	for _, c := range candidates {
		if score := hints.score(c); score > bestScore || score == bestScore && score > 0 && c.ready && !best.ready {
			best, bestScore = c, score
		}
	}
	switch {
	case bestScore > 0 && best.ready:
		return Controller{Running, fmt.Sprintf("Its controller seems to be running: %s has a ready pod.", best.ref)}
	case bestScore > 0 && best.scaledDown:
		return Controller{Down, fmt.Sprintf("Its controller seems to be stopped: %s is scaled to zero.", best.ref)}
	case bestScore > 0:
		return Controller{Down, fmt.Sprintf("Its controller seems to be down: %s has no ready pod.", best.ref)}
	case !complete:
		return Controller{Unknown, "Whether its controller is running is unknown: not every workload could be read."}
	case len(hints.required) == 0:
		return Controller{Unknown, "Whether its controller is running is unknown: nothing says what it is called."}
	}
	return Controller{NotFound, "Its controller seems to be gone: no Deployment or StatefulSet looks like it. It may run outside the cluster or under another name."}
}

// workload is the little of a Deployment or StatefulSet that identifies it.
type workload struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Replicas *int32 `json:"replicas"`
		Template struct {
			Spec struct {
				Containers []struct {
					Image string `json:"image"`
				} `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		ReadyReplicas int32 `json:"readyReplicas"`
	} `json:"status"`
}

type candidate struct {
	ref audit.Ref
	// names holds its name and its images' paths, as words.
	names             string
	ready, scaledDown bool
}

func (w *workload) candidate(kind string) candidate {
	names := []string{w.Metadata.Name}
	for _, container := range w.Spec.Template.Spec.Containers {
		// A registry's host names the company, not the program.
		host, path, _ := strings.Cut(container.Image, "/")
		if path == "" || !strings.ContainsAny(host, ".:") {
			path = container.Image
		}
		names = append(names, path)
	}
	return candidate{
		ref:   audit.Ref{APIVersion: "apps/v1", Kind: kind, Namespace: w.Metadata.Namespace, Name: w.Metadata.Name},
		names: words(strings.Join(names, " ")),
		ready: w.Status.ReadyReplicas > 0, scaledDown: w.Spec.Replicas != nil && *w.Spec.Replicas == 0,
	}
}

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// words spaces a name out, so that a substring matches whole words only.
func words(name string) string {
	return " " + strings.TrimSpace(separators.ReplaceAllString(strings.ToLower(name), " ")) + " "
}

// clues are words to look for. A workload must have one of the required ones;
// the others choose among such workloads.
type clues struct {
	required, helpful []string
}

// vague names are shared by too many programs to point at one.
var vague = regexp.MustCompile(`(?i)^(.{0,3}|finalizers?|kubernetes|x-k8s|sigs|apps?|core|cloud|services|controller|operator|manager|main|cleanup|protection|helm|unknown|go-http-client|kubectl.*)$`)

func newClues(profile Profile, group, name, manager string) clues {
	var c clues
	domain, _, _ := strings.Cut(name, "/")
	required := profile.workloads
	if required == nil {
		required = slices.DeleteFunc(append(strings.Split(domain, "."), manager), vague.MatchString)
	}
	for _, word := range required {
		c.required = append(c.required, words(word))
	}
	for _, word := range slices.Concat(strings.Split(domain, "."), strings.Split(group, "."), []string{manager, "controller", "operator"}) {
		c.helpful = append(c.helpful, words(word))
	}
	return c
}

func (c clues) score(workload candidate) int {
	count := func(wanted []string) (n int) {
		for _, word := range wanted {
			if strings.Contains(workload.names, word) {
				n++
			}
		}
		return n
	}
	if required := count(c.required); required > 0 {
		return required + count(c.helpful)
	}
	return 0
}
