package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Patience is long because two busy cores may be serving several control planes, and a schedule takes minutes.
const Patience = 6 * time.Minute

// errGiveUp ends a wait at once.
var errGiveUp = errors.New("the process ended")

// Until polls ready until it returns nil. On giving up it returns the last error.
func Until(ctx context.Context, ready func(context.Context) error) error {
	return poll(ctx, 20*time.Millisecond, 200*time.Millisecond, ready)
}

// Patiently is Until for what real kubelets and schedules take minutes to do, and for a probe that starts a program.
func Patiently(ctx context.Context, ready func(context.Context) error) error {
	return poll(ctx, 200*time.Millisecond, 3*time.Second, ready)
}

// poll pauses longer after each try, because on a busy machine the tries delay what they wait for.
func poll(ctx context.Context, firstPause, longestPause time.Duration, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var last error
	pauses := wait.Backoff{Duration: firstPause, Factor: 1.5, Steps: 10, Cap: longestPause}
	err := pauses.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		if err := ready(ctx); err == nil || ctx.Err() == nil || last == nil {
			last = err
		}
		if errors.Is(last, errGiveUp) {
			return false, last
		}
		return last == nil, nil
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("gave up waiting: %w", cmp.Or(last, err))
	}
	return err
}
