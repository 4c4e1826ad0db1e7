package policy

import "slices"

// ReadLog returns the rights of a person who reviews the audit log. unjam needs only list; the rest is for kubectl.
func ReadLog() []Right { return on(records, "", "get", "list", "watch") }

// PruneLog returns what it takes to prune the audit log, which every installation in the cluster shares.
func PruneLog() []Right {
	return slices.Concat(
		on(records, "", "list", "create", "delete"), on(records+"/status", "", "update"),
		on(findings, "", "list"), on(fixes, "", "list"), on(deliveries, "", "list"))
}
