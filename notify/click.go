package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/kube"
	"github.com/unjam/unjam/internal/policy"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/internal/text"
)

const (
	// storeTimeout leaves time to answer within Slack's 3 seconds.
	storeTimeout    = 2500 * time.Millisecond
	followUpTimeout = 2 * time.Minute
)

// Gate is what a Receiver needs of whatever applies fixes.
type Gate interface {
	// Authorize, AuthorizeMute and AuthorizeIn return a policy.Refusal unless the person's click counts.
	Authorize(ctx context.Context, request v1.Request) error
	AuthorizeMute(ctx context.Context, request v1.Request) error
	AuthorizeIn(ctx context.Context, actor v1.Actor, routes []string) error
	// Approve stores an approval, if the person may give it.
	Approve(ctx context.Context, request v1.Request) error
	// Withdraw takes the person's own approval back.
	Withdraw(ctx context.Context, request v1.Request) error
	// ByHand returns the commands that do what the request asks.
	ByHand(ctx context.Context, request v1.Request) ([]string, error)
}

// Receiver takes clicks, over HTTP or Socket Mode. It stores each before it is acknowledged.
type Receiver struct {
	notifier *Notifier
	gate     Gate
	stored   func()
	// following holds the work that is done after an acknowledgement.
	following sync.WaitGroup
}

// NewReceiver returns a Receiver that calls stored after each click that it stored.
func NewReceiver(notifier *Notifier, gate Gate, stored func()) *Receiver {
	return &Receiver{notifier: notifier, gate: gate, stored: stored}
}

// Listen takes clicks over Socket Mode until ctx ends. It fails only when Slack refuses the app-level token.
func (r *Receiver) Listen(ctx context.Context) error {
	return r.notifier.slack.Listen(ctx, func(ctx context.Context, payload []byte) {
		if c, err := parseClick(payload); err == nil {
			r.receive(ctx, c)
		}
	})
}

// Wait returns once every click so far has had its reply.
func (r *Receiver) Wait() { r.following.Wait() }

// payload is the little that is used of a click. slack-go's own type fails the
// whole click on any block that it does not know in the echoed message.
type payload struct {
	Type string `json:"type"`
	User struct {
		ID       string `json:"id"`
		Username string `json:"username"`
		Name     string `json:"name"`
	} `json:"user"`
	Channel struct {
		ID string `json:"id"`
	} `json:"channel"`
	ResponseURL string `json:"response_url"`
	Actions     []struct {
		ID    string `json:"action_id"`
		Value string `json:"value"`
	} `json:"actions"`
}

// click is one press of one button, by somebody whom Slack vouches for.
type click struct {
	actor                v1.Actor
	actionID, value      string
	responseURL, channel string
}

var (
	userID          = regexp.MustCompile(`^[A-Z0-9]{2,32}$`)
	errNotAClick    = errors.New("the payload is not a click on one button")
	errOtherButtons = policy.Refusal("unjam does not know that button.")
)

func parseClick(data []byte) (click, error) {
	var p payload
	if json.Unmarshal(data, &p) != nil || p.Type != "block_actions" || len(p.Actions) != 1 || !userID.MatchString(p.User.ID) {
		return click{}, errNotAClick
	}
	return click{
		actor:    v1.Actor{ID: p.User.ID, Name: text.Clip(cmp.Or(p.User.Username, p.User.Name), 80)},
		actionID: text.Clip(p.Actions[0].ID, 80), value: p.Actions[0].Value, responseURL: p.ResponseURL,
		channel: text.Clip(p.Channel.ID, 32),
	}, nil
}

// receive returns once the click is stored or turned down. The rest follows by itself.
func (r *Receiver) receive(ctx context.Context, c click) {
	ctx = context.WithoutCancel(ctx)
	value, known := parseButtonValue(c.value)
	request := v1.Request{
		Finding: value.Finding, Occurrence: value.Occurrence, Digest: value.Digest, Attempt: value.Number,
		Action: strings.TrimPrefix(c.actionID, approvePrefix), Actor: c.actor, Undo: c.actionID == undoID,
	}
	storing, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := error(errOtherButtons)
	if known {
		err = r.store(storing, c.actionID, request)
	}
	r.later(ctx, c.actor, func(ctx context.Context) error { return r.followUp(ctx, c, request, err) })
}

func (r *Receiver) later(ctx context.Context, who v1.Actor, work func(context.Context) error) {
	r.following.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), followUpTimeout)
		defer cancel()
		if err := work(ctx); err != nil {
			r.notifier.log.Warn("could not follow a click up", "user", who.ID, "cause", err)
		}
	})
}

func (r *Receiver) store(ctx context.Context, actionID string, request v1.Request) error {
	const day = 24 * time.Hour
	store := r.notifier.store
	authorized := func(refusal error, do func() error) error {
		if refusal != nil {
			return refusal
		}
		return do()
	}
	switch {
	case approves(actionID):
		return r.gate.Approve(ctx, request)
	case actionID == withdrawID:
		return r.gate.Withdraw(ctx, request)
	case actionID == snoozeDayID:
		return authorized(r.gate.AuthorizeMute(ctx, request), func() error { return store.Snooze(ctx, request, day) })
	case actionID == snoozeWeekID:
		return authorized(r.gate.AuthorizeMute(ctx, request), func() error { return store.Snooze(ctx, request, 7*day) })
	case actionID == dismissID:
		return authorized(r.gate.AuthorizeMute(ctx, request), func() error { return store.Dismiss(ctx, request) })
	case actionID == undismissID:
		return authorized(r.gate.Authorize(ctx, request), func() error { return store.Undismiss(ctx, request) })
	case actionID == moreID:
		channel, routes := r.notifier.channelWithKey(request.Occurrence)
		return authorized(r.gate.AuthorizeIn(ctx, request.Actor, routes), func() error {
			return r.notifier.requestMore(ctx, channel, request.Attempt)
		})
	}
	return errOtherButtons
}

func approves(actionID string) bool {
	return strings.HasPrefix(actionID, approvePrefix) || actionID == undoID
}

func (r *Receiver) followUp(ctx context.Context, c click, request v1.Request, result error) error {
	n := r.notifier
	if result == nil {
		r.stored()
		if approves(c.actionID) || request.Finding == "" {
			return nil // The server's own loop shows what comes of it.
		}
		return errors.Join(n.Refresh(ctx, request.Finding), n.store.FlushFinding(ctx, request.Finding))
	}
	if repeat, repeated := errors.AsType[state.Repeat](result); repeated {
		return n.reply(ctx, c, ephemeral(string(repeat)))
	}
	if refusal, refused := errors.AsType[policy.Refusal](result); refused {
		return errors.Join(n.store.LogRefusal(ctx, request, refusal), n.reply(ctx, c, refusalMessage(result)))
	}
	words := fmt.Sprintf("Your click could not be stored, so nothing was changed: %v.", result)
	content := ephemeral(words)
	switch {
	case errors.Is(result, state.ErrUnwritable) && !kube.Refused(result) && !errors.Is(result, state.ErrOldCRDs):
		content = ephemeral("The cluster did not answer in time, so your click may not have been stored. If the message does not change, click again.")
	case approves(c.actionID):
		content = r.byHand(ctx, request, words)
	}
	return errors.Join(result, n.reply(ctx, c, content))
}
