package notify

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/unjam/unjam/internal/ledger"
	"github.com/unjam/unjam/internal/slackerr"
)

const (
	callTries = 4
	// longestWait is the longest Retry-After that is waited out; past it, the next run delivers.
	longestWait = time.Minute
)

var errNoTimestamp = errors.New("its answer names no message")

// post sends a new message, or a reply if thread names one. A post whose answer
// is lost is not sent again in this run, because it may have arrived.
func (n *Notifier) post(ctx context.Context, content message, thread ledger.Message) (ledger.Message, error) {
	channel := n.settings.Slack.Channel
	options := append(content.options(), slack.MsgOptionDisableMarkdown(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
	if thread.TS != "" {
		channel, options = thread.Channel, append(options, slack.MsgOptionTS(thread.TS))
	}
	posted := ledger.Message{Shows: content.hash(), ToldAt: ledger.Now()}
	err := call(ctx, "chat.postMessage", throttled, func() (err error) {
		if err := n.pace.Wait(ctx); err != nil {
			return err
		}
		if posted.Channel, posted.TS, err = n.api.PostMessageContext(ctx, channel, options...); err == nil && posted.TS == "" {
			return errNoTimestamp
		}
		return err
	})
	return posted, err
}

func (n *Notifier) update(ctx context.Context, at ledger.Message, content message) error {
	return call(ctx, "chat.update", throttledOrDown, func() error {
		_, ts, _, err := n.api.UpdateMessageContext(ctx, at.Channel, at.TS, content.options()...)
		if err == nil && ts == "" {
			return errNoTimestamp
		}
		return err
	})
}

// unreachable reports whether an update failed because that message can never be edited again.
func unreachable(err error) bool {
	return slices.Contains([]string{"message_not_found", "cant_update_message", "edit_window_closed", "is_inactive", "channel_not_found"}, slackerr.Code(err))
}

// unfit reports whether Slack objected to one message, so that others may still pass.
func unfit(err error) bool {
	return slices.Contains([]string{"invalid_blocks", "msg_blocks_too_long", "msg_too_long"}, slackerr.Code(err))
}

// call tries again for as long as retryAfter allows it.
func call(ctx context.Context, method string, retryAfter func(error) (time.Duration, bool), try func() error) error {
	for tries := 1; ; tries++ {
		err := try()
		pause, again := retryAfter(err)
		if !again || tries == callTries || pause > longestWait {
			return slackerr.Explain(method, err)
		}
		select {
		case <-ctx.Done():
			return slackerr.Explain(method, err)
		case <-time.After(pause):
		}
	}
}

func throttled(err error) (time.Duration, bool) {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return limited.RetryAfter, true
	}
	status, _ := errors.AsType[slack.StatusCodeError](err)
	code := slackerr.Code(err)
	return 5 * time.Second, status.Code == http.StatusTooManyRequests || code == "ratelimited" || code == "rate_limited"
}

func throttledOrDown(err error) (time.Duration, bool) {
	if status, _ := errors.AsType[slack.StatusCodeError](err); status.Code >= http.StatusInternalServerError {
		return 250 * time.Millisecond, true
	}
	return throttled(err)
}
