package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/slack-go/slack"

	v1 "github.com/unjam/unjam/internal/api/v1"
	slackapi "github.com/unjam/unjam/internal/slack"
)

const (
	callTries = 4
	// longestWait is the longest Retry-After that is waited out; past it, the next run delivers.
	longestWait = time.Minute
)

var (
	// ErrPost marks the failure of a post, which may have arrived all the same.
	ErrPost = errors.New("posting failed")

	errNoTimestamp = errors.New("its answer names no message")
)

// post sends a new message, or a reply if thread names one. A post whose answer
// is lost is not sent again in this run, because it may have arrived.
func (n *Notifier) post(ctx context.Context, content message, thread v1.Message) (v1.Message, error) {
	channel := n.settings.Slack.Channel
	options := append(content.options(), slack.MsgOptionDisableMarkdown(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
	if thread.TS != "" {
		channel, options = thread.Channel, append(options, slack.MsgOptionTS(thread.TS))
	}
	posted := v1.Message{Shows: content.hash(), ToldAt: v1.Now()}
	err := call(ctx, "chat.postMessage", throttled, func() (err error) {
		if err := n.pace.Wait(ctx); err != nil {
			return err
		}
		// A post that has begun is seen through and recorded, even if this process is told to stop.
		if posted.Channel, posted.TS, err = n.api.PostMessageContext(context.WithoutCancel(ctx), channel, options...); err == nil && posted.TS == "" {
			return errNoTimestamp
		}
		return err
	})
	if err != nil {
		return posted, fmt.Errorf("%w: %w", ErrPost, err)
	}
	return posted, nil
}

func (n *Notifier) update(ctx context.Context, at v1.Message, content message) error {
	return call(ctx, "chat.update", throttledOrDown, func() error {
		_, ts, _, err := n.api.UpdateMessageContext(ctx, at.Channel, at.TS, content.options()...)
		if err == nil && ts == "" {
			return errNoTimestamp
		}
		return err
	})
}

// gone reports whether an update failed because nobody will see the message again.
func (n *Notifier) gone(at v1.Message, err error) bool {
	code := slackapi.Code(err)
	return code == "message_not_found" || code == "is_inactive" || code == "channel_not_found" && at.Channel != n.settings.Slack.Channel
}

// frozen reports whether an update failed because the message, though it stays, can never change.
func frozen(err error) bool {
	return slices.Contains([]string{"cant_update_message", "edit_window_closed"}, slackapi.Code(err))
}

// unfit reports whether Slack objected to one message, so that others may still pass.
func unfit(err error) bool {
	return slices.Contains([]string{"invalid_blocks", "msg_blocks_too_long", "msg_too_long"}, slackapi.Code(err))
}

// call tries again for as long as retryAfter allows it.
func call(ctx context.Context, method string, retryAfter func(error) (time.Duration, bool), try func() error) error {
	for tries := 1; ; tries++ {
		err := try()
		pause, again := retryAfter(err)
		if !again || tries == callTries || pause > longestWait {
			return slackapi.Explain(method, err)
		}
		select {
		case <-ctx.Done():
			return slackapi.Explain(method, err)
		case <-time.After(pause):
		}
	}
}

func throttled(err error) (time.Duration, bool) {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return limited.RetryAfter, true
	}
	status, _ := errors.AsType[slack.StatusCodeError](err)
	code := slackapi.Code(err)
	return 5 * time.Second, status.Code == http.StatusTooManyRequests || code == "ratelimited" || code == "rate_limited"
}

func throttledOrDown(err error) (time.Duration, bool) {
	if status, _ := errors.AsType[slack.StatusCodeError](err); status.Code >= http.StatusInternalServerError {
		return 250 * time.Millisecond, true
	}
	return throttled(err)
}
