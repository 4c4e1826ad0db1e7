package source

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/unjam/unjam/internal/kube"
)

const (
	pageSize         = 500
	discoveryTimeout = 8 * time.Second
	requestTimeout   = 30 * time.Second

	acceptMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// live reads from an API server.
type live struct {
	host      string
	discovery *discovery.DiscoveryClient
	client    rest.Interface
}

// Connect returns a Reader for a live cluster. It makes no request yet.
func Connect(config *rest.Config) (Reader, error) {
	client, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &live{host: config.Host, discovery: discovery.NewDiscoveryClient(client), client: client}, nil
}

func (l *live) catalog(ctx context.Context) (*Catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	groups, lists, err := l.discovery.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, kube.Explain(err, l.host)
	}
	catalog := &Catalog{}
	for version := range failed {
		catalog.unavailable = append(catalog.unavailable, version)
	}
	served := map[string][]metav1.APIResource{}
	for _, list := range lists {
		served[list.GroupVersion] = list.APIResources
	}
	// The server lists a group's versions in order of preference.
	for _, group := range groups {
		for _, version := range group.Versions {
			for _, resource := range served[version.GroupVersion] {
				if strings.Contains(resource.Name, "/") {
					continue
				}
				catalog.add(Resource{
					GroupVersionKind: schema.GroupVersionKind{Group: group.Name, Version: version.Version, Kind: resource.Kind},
					Plural:           resource.Name, Namespaced: resource.Namespaced, Verbs: resource.Verbs,
					Categories: resource.Categories,
				})
			}
		}
	}
	return catalog, nil
}

type page struct {
	Metadata metav1.ListMeta   `json:"metadata"`
	Items    []json.RawMessage `json:"items"`
}

func (l *live) list(ctx context.Context, req request, each func([]byte) error) error {
	for token := ""; ; {
		current, err := l.page(ctx, req, token)
		if err != nil {
			return err
		}
		for _, item := range current.Items {
			if err := each(item); err != nil {
				return err
			}
		}
		if token = current.Metadata.Continue; token == "" {
			return nil
		}
	}
}

func (l *live) page(ctx context.Context, req request, token string) (page, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	selector := req.fields
	if req.name != "" {
		selector = strings.TrimSuffix(kube.NameSelector(req.name)+","+selector, ",")
	}
	call := kube.At(l.client.Get(), req.GroupVersion().WithResource(req.Plural), req.namespace)
	for name, value := range map[string]string{
		"limit": strconv.Itoa(pageSize), "continue": token, "labelSelector": req.labels, "fieldSelector": selector,
	} {
		if value != "" {
			call.Param(name, value)
		}
	}
	if req.metadataOnly {
		call.SetHeader("Accept", acceptMetadata)
	}
	var current page
	err := kube.Do(ctx, call, &current)
	if resume := kube.ResumeToken(err); resume != "" {
		return page{Metadata: metav1.ListMeta{Continue: resume}}, nil
	}
	return current, err
}

func (l *live) openAPI(ctx context.Context, version schema.GroupVersion) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	document, err := l.client.Get().AbsPath("/openapi/v3", kube.Path(version)).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", version, err)
	}
	return document, nil
}

func (*live) proves(schema.GroupKind, string) bool { return true }
