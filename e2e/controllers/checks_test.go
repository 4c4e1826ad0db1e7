package controllers

import (
	"github.com/unjam/unjam/audit"
	"github.com/unjam/unjam/audit/condition"
	"github.com/unjam/unjam/audit/deletion"
	"github.com/unjam/unjam/audit/helm"
	"github.com/unjam/unjam/audit/lease"
	"github.com/unjam/unjam/audit/node"
	"github.com/unjam/unjam/audit/storage"
	"github.com/unjam/unjam/audit/workload"
	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/testenv/testkit"
)

// checks returns every check, as the command sets them up.
func (s scene) checks(ages config.Ages) []audit.Check {
	s.Helper()
	conditions := testkit.Must(condition.New(condition.Options{Age: ages.Condition, DeletionAge: &ages.Finalizer}))(s)
	return []audit.Check{
		lease.New(lease.Options{LockAge: ages.Lock, LeaseAge: ages.Lease}),
		conditions,
		deletion.New(deletion.Options{Age: ages.Finalizer, Conditions: conditions}),
		testkit.Must(helm.New(helm.Options{PendingAge: ages.HelmPending, DriftAge: ages.Drift}))(s),
		workload.New(workload.Options{Age: ages.Workload}),
		node.New(node.Options{Age: ages.Node}),
		storage.New(storage.Options{Age: ages.Storage}),
	}
}
