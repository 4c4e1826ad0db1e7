package describe

import (
	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/internal/text"
)

// Place words where an object is, such as "in namespace shop of cluster prod-eu". The cluster's name may be empty.
func Place(cluster string, object audit.Ref) string {
	place := "this cluster"
	if cluster != "" {
		place = "cluster " + cluster
	}
	if home := object.Home(); home != "" {
		place = "namespace " + home + " of " + place
	}
	return text.Line("in " + place)
}
