// Package v1 holds the types that unjam stores in the cluster, and their CRDs.
//
// +groupName=unjam.io
// +versionName=v1
// +kubebuilder:validation:Optional
package v1

import (
	"embed"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is where the types are served.
var GroupVersion = schema.GroupVersion{Group: "unjam.io", Version: "v1"}

// CRDs is written by `make generate`.
//
//go:embed crds/*.yaml
var CRDs embed.FS
