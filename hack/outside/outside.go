// Package outside uses the released API as a program in another module would: it
// names no internal package. It pins what apidiff cannot see, which is the methods
// and fields of internal types that public ones hand out. It only has to compile.
package outside

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/remediate"
)

// is compiles only if the value can be assigned to a T.
func is[T any](T) {}

func _(in audit.Input) {
	is[func() []string](in.Source.Namespaces)
	is[func(schema.GroupKind, string) bool](in.Source.Proves)
	is[func(context.Context, schema.GroupVersion) ([]byte, error)](in.Source.OpenAPI)

	resource, err := in.Source.Find(schema.GroupKind{}, "v1")
	is[error](err)
	is[schema.GroupVersionKind](resource.GroupVersionKind)
	is[string](resource.Plural)
	is[bool](resource.Namespaced)
	is[[]string](resource.Verbs)
	is[[]string](resource.Categories)

	resources, err := in.Source.Resources()
	is[error](err)
	resources[0] = resource
	is[bool](in.Source.Catalog != nil)
}

func _(cluster *rest.Config, checks []audit.Check, log *slog.Logger) {
	config := remediate.Config{Cluster: cluster, Checks: checks, Worker: "name", SealKey: "key", Log: log}
	is[[]string](config.Policy.Approvers)
	is[[]string](config.Policy.Actions)
	is[[]string](config.Policy.Grants[0].Kinds)
	is[int](config.Policy.HighRiskApprovals)
	is[time.Duration](config.Policy.ApprovalTTL)
	is[int](config.Policy.FixesPerHour)

	is[func(remediate.Config) (*remediate.Gate, error)](remediate.New)
	gate, _ := remediate.New(config)
	is[func(context.Context, string, audit.Ref) (audit.Finding, error)](gate.Recheck)
	is[func(context.Context, audit.Action) error](gate.DryRun)
}
