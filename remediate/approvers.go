package remediate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/unjam/unjam/internal/policy"
)

const (
	// Slack allows about 20 look-ups a minute, so an answer is kept for clicks.
	// Just before a write, the groups are looked up afresh.
	groupMemory        = 30 * time.Second
	groupFailureMemory = 3 * time.Second
	groupTimeout       = 1500 * time.Millisecond
)

const errNotAnApprover = policy.Refusal("You are not one of unjam's approvers.")

// approvers decides whose clicks count, by user ID alone: a click's team ID is
// the app's own even when the person is from outside.
type approvers struct {
	ids    []string
	lookUp func(ctx context.Context, group string) ([]string, error)
	clock  clock.PassiveClock

	mu     sync.Mutex
	groups map[string]lookUp
}

type lookUp struct {
	members func() ([]string, error)
	began   time.Time
	failed  bool
}

// include reports whether the user is an approver, by look-ups that began at since or later.
// It fails if the answer depends on a group that cannot be looked up.
func (a *approvers) include(ctx context.Context, user string, since time.Time) (bool, error) {
	if slices.Contains(a.ids, user) && !policy.IsGroup(user) {
		return true, nil
	}
	var failures error
	for _, id := range a.ids {
		if !policy.IsGroup(id) {
			continue
		}
		members, err := a.members(ctx, id, since)
		if slices.Contains(members, user) {
			return true, nil
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("unjam could not look up who is in the approvers' group %s: %w", id, err))
		}
	}
	return false, failures
}

// members makes one call for all the clicks that arrive together.
func (a *approvers) members(ctx context.Context, group string, since time.Time) ([]string, error) {
	a.mu.Lock()
	current := a.groups[group]
	if current.began.Before(since) || current.failed && a.clock.Since(current.began) > groupFailureMemory {
		current = lookUp{began: a.clock.Now(), members: sync.OnceValues(func() ([]string, error) {
			ctx, cancel := context.WithTimeout(ctx, groupTimeout)
			defer cancel()
			return a.lookUp(ctx, group)
		})}
		a.groups[group] = current
	}
	a.mu.Unlock()

	members, err := current.members()
	if err != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		current.failed = true
		a.groups[group] = current
	}
	return members, err
}
