package state

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

// Format 1 kept the Delivery in a Finding, and its roles have no right to any other
// kind. While that Finding exists it is the one in use. The first audit that may
// write a Delivery moves it.

// ErrNoDeliveries says that an upgrade left out the CRD or the roles for Deliveries.
var ErrNoDeliveries = errors.New("unjam cannot use deliveries.unjam.io; run `unjam init` as an administrator, " +
	"and upgrade the chart or give unjam's roles the same rights on deliveries as on findings")

// Delivery returns the delivery state, which is empty before the first recorded audit.
func (s *Store) Delivery(ctx context.Context) (v1.DeliveryStatus, error) {
	cached, drops := s.cached.get()
	if cached != nil {
		return *v1.Copy(cached), nil
	}
	status, inFinding, err := s.editDelivery(ctx, func(*v1.DeliveryStatus) error { return ErrUnchanged })
	if err == nil && !inFinding {
		s.cached.put(v1.Copy(&status), drops)
	}
	return status, err
}

// UpdateDelivery stores an edit, which may be run more than once.
func (s *Store) UpdateDelivery(ctx context.Context, edit func(*v1.DeliveryStatus) error) (v1.DeliveryStatus, error) {
	defer s.cached.drop()
	status, _, err := s.editDelivery(ctx, edit)
	return status, err
}

func (s *Store) editDelivery(
	ctx context.Context, edit func(*v1.DeliveryStatus) error,
) (status v1.DeliveryStatus, inFinding bool, err error) {
	old, err := s.api.Findings.Update(ctx, v1.DeliveryName, nil, func(f *v1.Finding) error { return edit(&f.Overview) })
	if err == nil {
		return old.Overview, true, nil
	} else if !errors.Is(err, ErrNotFound) {
		return status, false, err
	}
	stored, err := s.api.Deliveries.Upsert(ctx, v1.DeliveryName, func(d *v1.Delivery) error { return edit(&d.Status) })
	if err != nil {
		return status, false, noDeliveries(err)
	}
	return stored.Status, false, nil
}

func noDeliveries(err error) error {
	if errors.Is(err, ErrNotInstalled) || apierrors.IsForbidden(err) {
		return fmt.Errorf("%w (%w)", ErrNoDeliveries, err)
	}
	return err
}

// recordAudit is UpdateDelivery for an audit, which also decides where the delivery state is kept.
func (s *Store) recordAudit(ctx context.Context, edit func(*v1.DeliveryStatus) error) error {
	err := s.moveDelivery(ctx)
	if err == nil {
		_, err = s.UpdateDelivery(ctx, edit)
	}
	if !errors.Is(err, ErrNoDeliveries) {
		return err
	}
	_, oldErr := s.api.Findings.Upsert(ctx, v1.DeliveryName, func(f *v1.Finding) error { return edit(&f.Overview) })
	if oldErr == nil {
		s.logger.Warn("an upgrade step is missing, so the delivery state is kept in Finding "+v1.DeliveryName, "cause", err)
	}
	return oldErr
}

func (s *Store) moveDelivery(ctx context.Context) error {
	old, err := s.api.Findings.Get(ctx, v1.DeliveryName)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := s.api.Deliveries.Upsert(ctx, v1.DeliveryName, func(d *v1.Delivery) error {
		if old.Overview.AuditedAt.Before(&d.Status.AuditedAt) {
			return ErrUnchanged // Another audit has just moved it.
		}
		d.Status = old.Overview
		return nil
	}); err != nil {
		return noDeliveries(err)
	}
	return s.api.Findings.Remove(ctx, old)
}

// RecordedClusterName returns the name that the installation's audits give the cluster, which may be empty.
func (s *Store) RecordedClusterName(ctx context.Context) (name string, known bool) {
	// Whatever keeps this from being read is reported by the next request.
	delivery, err := s.Delivery(ctx)
	return delivery.Cluster, err == nil && !delivery.AuditedAt.IsZero()
}

// SetClusterName changes the name that log entries carry. It must precede any concurrent use.
func (s *Store) SetClusterName(name string) { s.cluster = name }
