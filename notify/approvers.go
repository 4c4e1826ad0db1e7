package notify

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/unjam/unjam/internal/policy"
	slackapi "github.com/unjam/unjam/internal/slack"
)

const (
	// Slack allows about 20 look-ups a minute, so an answer is kept: somebody who
	// leaves a group can approve for up to this long.
	groupMemory        = 30 * time.Second
	groupFailureMemory = 3 * time.Second
	groupTimeout       = 1500 * time.Millisecond
)

// approvers decides whose clicks count, by user ID alone: a click's team ID is
// the app's own even when the person is from outside.
type approvers struct {
	ids []string
	api *slack.Client

	mu     sync.Mutex
	groups map[string]lookUp
}

type lookUp struct {
	members func() ([]string, error)
	began   time.Time
	failed  bool
}

// check returns a policy.Refusal unless the user is known to be an approver.
func (a *approvers) check(ctx context.Context, user string) error {
	if len(a.ids) == 0 {
		return policy.Refusal("This installation has no approvers, so its buttons do nothing.")
	}
	if slices.Contains(a.ids, user) && !policy.IsGroup(user) {
		return nil
	}
	refusal := policy.Refusal("You are not one of unjam's approvers.")
	for _, id := range a.ids {
		if !policy.IsGroup(id) {
			continue
		}
		members, err := a.members(ctx, id)
		if slices.Contains(members, user) {
			return nil
		}
		if err != nil {
			refusal = policy.Refusal(fmt.Sprintf("unjam could not look up whether you are in the approvers' group %s: %v.", id, err))
		}
	}
	return refusal
}

// members makes one call for all the clicks that arrive together.
func (a *approvers) members(ctx context.Context, group string) ([]string, error) {
	a.mu.Lock()
	current := a.groups[group]
	if age := time.Since(current.began); age > groupMemory || current.failed && age > groupFailureMemory {
		current = lookUp{began: time.Now(), members: sync.OnceValues(func() ([]string, error) {
			ctx, cancel := context.WithTimeout(ctx, groupTimeout)
			defer cancel()
			members, err := a.api.GetUserGroupMembersContext(ctx, group)
			return members, slackapi.Explain("usergroups.users.list", err)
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
