package notify

import (
	"context"
	"errors"
	"fmt"

	"github.com/slack-go/slack"

	v1 "github.com/unjam/unjam/internal/api/v1"
	slackapi "github.com/unjam/unjam/internal/slack"
)

// ErrPost marks the failure of a post, which may have arrived all the same.
var ErrPost = errors.New("posting failed")

// post sends a new message, or a reply if thread names one.
func (n *Notifier) post(ctx context.Context, content message, thread v1.Message) (posted v1.Message, err error) {
	channel, options := n.settings.Slack.Channel, content.options()
	if thread.TS != "" {
		channel, options = thread.Channel, append(options, slack.MsgOptionTS(thread.TS))
	}
	posted = v1.Message{Shows: content.hash(), ToldAt: v1.Now()}
	if posted.Channel, posted.TS, err = n.slack.Post(ctx, channel, options...); err != nil {
		return posted, fmt.Errorf("%w: %w", ErrPost, err)
	}
	return posted, nil
}

func (n *Notifier) update(ctx context.Context, at v1.Message, content message) error {
	_, err := n.slack.Update(ctx, at.Channel, at.TS, content.options()...)
	return err
}

// gone reports whether an update failed because nobody will see the message again.
func (n *Notifier) gone(at v1.Message, err error) bool {
	code := slackapi.Code(err)
	return code == "message_not_found" || code == "is_inactive" || code == "channel_not_found" && at.Channel != n.settings.Slack.Channel
}
