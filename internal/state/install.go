package state

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/kube"
)

// Install creates or upgrades the CRDs and creates the state namespace. It
// returns once they are served, and is safe to repeat.
func (s *Store) Install(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, resource := range []string{s.findings.resource, s.fixes.resource, s.records.resource} {
		crd, err := v1.CRDs.ReadFile(fmt.Sprintf("crds/%s_%s.yaml", v1.GroupVersion.Group, resource))
		if err != nil {
			return err
		}
		if err := s.client.Patch(types.ApplyYAMLPatchType).
			AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", resource+"."+v1.GroupVersion.Group).
			Param("fieldManager", "unjam").Param("force", "true").Body(crd).Do(ctx).Error(); err != nil {
			return kube.Explain(err, s.host)
		}
	}
	return s.createNamespace(ctx)
}

// InstallMissing is Install, except that it leaves CRDs alone that are there.
func (s *Store) InstallMissing(ctx context.Context) error {
	if errors.Is(s.Ready(ctx), ErrNotInstalled) {
		return s.Install(ctx)
	}
	return s.createNamespace(ctx)
}

func (s *Store) createNamespace(ctx context.Context) error {
	namespace := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q}}`, s.Namespace())
	if err := s.client.Post().AbsPath("/api/v1/namespaces").Body(namespace).Do(ctx).Error(); err != nil && !apierrors.IsAlreadyExists(err) {
		return kube.Explain(err, s.host)
	}
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := s.Ready(ctx)
		if errors.Is(err, ErrNotInstalled) {
			return false, nil
		}
		return true, err
	})
}

// Ready returns nil if all three kinds can be read, and ErrNotInstalled if one is missing.
func (s *Store) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 8*time.Second)
	defer cancel()
	one := url.Values{"fieldSelector": {kube.NameSelector(v1.OverviewName)}}
	if _, err := s.findings.page(ctx, one); err != nil {
		return err
	}
	if _, err := s.fixes.page(ctx, one); err != nil {
		return err
	}
	_, err := s.records.page(ctx, one)
	return err
}
