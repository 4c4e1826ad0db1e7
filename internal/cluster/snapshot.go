package cluster

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Snapshot is a set of saved objects that can stand in for a cluster.
type Snapshot interface {
	// Resources returns the kinds that it has objects or definitions of.
	Resources() []Resource
	// Unavailable returns the API versions whose server was down, and so gave nothing.
	Unavailable() []schema.GroupVersion
	// Objects returns those of one kind by namespace and name, as a server lists them.
	Objects(kind schema.GroupKind) []*SavedObject
	// Unread returns the objects that were too large to read. One whose kind could
	// not be told has none.
	Unread() []*Failure
	// Lacks reports whether the cluster may have objects of a kind that Resources
	// does not mention. The empty kind stands for any.
	Lacks(kind schema.GroupKind) bool
	// Proves is Source.Proves.
	Proves(kind schema.GroupKind, namespace string) bool
}

// SavedObject is one object as JSON, with what selects it.
type SavedObject struct {
	Kind                             schema.GroupVersionKind
	Namespace, Name, ResourceVersion string
	Labels                           labels.Set
	JSON                             []byte
}

// FromSnapshot returns a Reader that answers lists as a server with those objects would.
func FromSnapshot(snapshot Snapshot) Reader { return saved{snapshot} }

type saved struct{ snapshot Snapshot }

func (s saved) catalog(context.Context) (*Catalog, error) {
	catalog := &Catalog{lacks: s.snapshot.Lacks, unavailable: s.snapshot.Unavailable()}
	for _, unread := range s.snapshot.Unread() {
		if unread.Kind == "" {
			catalog.unknown = unread.Err
		}
	}
	for _, resource := range s.snapshot.Resources() {
		catalog.add(resource)
	}
	return catalog, nil
}

func (s saved) list(ctx context.Context, req request, each func(item)) error {
	if req.onePage {
		return errMorePages // Saved objects cost no requests.
	}
	byLabel, err := labels.Parse(req.labels)
	if err != nil {
		return err
	}
	for _, object := range s.snapshot.Objects(req.GroupKind()) {
		if !req.takesIn(object.Namespace, object.Name) || !byLabel.Matches(object.Labels) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		each(item{data: object.JSON})
	}
	for _, unread := range s.snapshot.Unread() {
		if unread.Kind == "" ||
			unread.GroupKind == req.GroupKind() && (unread.Name == "" || req.takesIn(unread.Namespace, unread.Name)) {
			each(item{unread: unread})
		}
	}
	return nil
}

func (r request) takesIn(namespace, name string) bool {
	return (r.namespace == "" || r.namespace == namespace) && (r.name == "" || r.name == name)
}

func (s saved) proves(kind schema.GroupKind, namespace string) bool {
	return s.snapshot.Proves(kind, namespace)
}

var errNoSchemas = errors.New("drift needs the schemas of a live cluster")

func (saved) openAPI(context.Context, schema.GroupVersion) ([]byte, error) { return nil, errNoSchemas }

// WithSchemas gives a Reader the OpenAPI v3 documents that saved objects lack, so that drift can be judged.
func WithSchemas(reader Reader, fetch func(schema.GroupVersion) ([]byte, error)) Reader {
	return withSchemas{reader, fetch}
}

type withSchemas struct {
	Reader
	fetch func(schema.GroupVersion) ([]byte, error)
}

func (w withSchemas) openAPI(_ context.Context, version schema.GroupVersion) ([]byte, error) {
	return w.fetch(version)
}
