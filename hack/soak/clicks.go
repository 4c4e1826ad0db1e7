package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unjam/unjam/internal/testenv/fakeslack"
	"github.com/unjam/unjam/internal/testenv/install"
)

const (
	approverGroup = "S0SOAK"
	visitEvery    = 4 * time.Second
)

// visitors press buttons. Each visit is by new people, so that a private reply belongs to one visit.
type visitors struct {
	*soak
	// unused are the approvers who have not clicked yet.
	unused []string
	// pressed holds the buttons of earlier visits, and lastUser who last visited each message.
	pressed  []fakeslack.Button
	lastUser map[string]string
}

func (s *soak) newVisitors() *visitors {
	v := &visitors{soak: s, lastUser: map[string]string{}}
	// Visits are at least half of visitEvery apart, and each takes two people.
	for i := range 4 * (s.duration/visitEvery + 1) {
		v.unused = append(v.unused, fmt.Sprintf("U0P%05d", i))
	}
	s.Slack.SetGroup(approverGroup, v.unused...)
	return v
}

func (v *visitors) visit(ctx context.Context, d dice) error {
	if err := sleep(ctx, d.around(visitEvery)); err != nil {
		return err
	}
	button, found := v.choose(d)
	if !found {
		return nil
	}
	first, second := v.unused[0], v.unused[1]
	v.unused = v.unused[2:]
	users := pick(d, [][]string{{first}, {first}, {first, first}, {first, second}, {first, second}, {install.Guest, first}})
	if last := v.lastUser[button.MessageTS]; button.ActionID == "withdraw" && last != "" {
		users = []string{last}
	}
	v.pressed, v.lastUser[button.MessageTS] = append(v.pressed, button), first
	for waiting := true; waiting; {
		select {
		case v.clicking <- struct{}{}:
		default:
			waiting = false
		}
	}
	var together sync.WaitGroup
	for _, user := range users {
		together.Go(func() { v.press(context.WithoutCancel(ctx), user, button) })
	}
	together.Wait()
	return nil
}

// choose mostly takes a fix on one of the latest messages. Now and then it takes another button, or an old one.
func (v *visitors) choose(d dice) (button fakeslack.Button, found bool) {
	messages := slices.DeleteFunc(v.InChannel(), func(m fakeslack.Message) bool { return len(m.Buttons) == 0 })
	var buttons []fakeslack.Button
	for _, message := range messages[max(len(messages)-8, 0):] {
		buttons = append(buttons, message.Buttons...)
	}
	switch d.IntN(10) {
	case 0:
		buttons = v.pressed[max(len(v.pressed)-30, 0):]
	case 1, 2:
	default:
		buttons = slices.DeleteFunc(buttons, func(b fakeslack.Button) bool { return !strings.HasPrefix(b.ActionID, "approve:") })
	}
	if len(buttons) == 0 {
		return button, false
	}
	return pick(d, buttons), true
}

func (s *soak) press(ctx context.Context, user string, button fakeslack.Button) {
	c := click{Time: time.Now(), User: user, ActionID: button.ActionID, Value: button.Value}
	c.Acknowledged = s.Slack.Click(ctx, user, button) == nil
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clicks = append(s.clicks, c)
}
