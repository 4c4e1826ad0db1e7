// Package server is the long-running half of unjam: it takes clicks, has the
// gate carry them out, and keeps the messages in step.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/state"
	"github.com/unjam/unjam/notify"
	"github.com/unjam/unjam/remediate"
)

const stopTimeout = 10 * time.Second

// Server is one replica. Any number can run: the ledger is their only coordinator.
type Server struct {
	settings config.Config
	store    *state.Store
	gate     *remediate.Gate
	notifier *notify.Notifier
	receiver *notify.Receiver
	diagnose func(context.Context) notify.Remedy
	metrics  *metrics
	log      *slog.Logger

	work, show alarm
	// ledgerUp says whether the last look at the ledger succeeded.
	ledgerUp atomic.Bool
	started  time.Time
	// shown holds, by finding, the state of its Fixes that its message was last edited for.
	shown map[string]string
	// heldUp holds the Fixes whose approvers have been told that they wait for the ledger.
	heldUp map[string]bool
	// postAfter ends the pause that follows a post which Slack may or may not have taken.
	postAfter time.Time
}

// New returns a Server that is not yet running. It calls diagnose when the ledger refuses writes.
func New(settings config.Config, store *state.Store, gate *remediate.Gate, diagnose func(context.Context) notify.Remedy, log *slog.Logger) *Server {
	s := &Server{
		settings: settings, store: store, gate: gate, diagnose: diagnose, notifier: notify.New(settings, store, log), log: log,
		work: newAlarm(), show: newAlarm(), started: time.Now(), shown: map[string]string{}, heldUp: map[string]bool{},
	}
	s.receiver = notify.NewReceiver(s.notifier, gate, func() {
		s.work.ring()
		s.show.ring()
	})
	s.metrics = newMetrics(s)
	return s
}

// Run serves until ctx ends. It then finishes the fix that it has begun.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	web := &http.Server{Handler: s.routes(), ReadTimeout: 10 * time.Second, WriteTimeout: 20 * time.Second, IdleTimeout: 2 * time.Minute}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-running.Done()
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		return web.Shutdown(stopping)
	})
	if s.socketMode() {
		group.Go(func() error { return s.receiver.Listen(running) })
	}
	group.Go(func() error { return s.repeat(running, "carry out fixes", s.work, s.carryOut) })
	group.Go(func() error { return s.repeat(running, "update Slack", s.show, s.updateSlack) })
	err := group.Wait()
	s.drain(context.WithoutCancel(ctx))
	return err
}

func (s *Server) socketMode() bool { return s.settings.Slack.AppToken != "" }

// drain gives replies and edits a moment. What is left is shown by the next server or audit.
func (s *Server) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	go func() {
		defer cancel()
		if err := s.showFixes(ctx); err != nil {
			s.log.Warn("could not update Slack before stopping", "cause", err)
		}
		s.receiver.Wait()
	}()
	<-ctx.Done()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	if s.settings.Slack.SigningSecret != "" {
		mux.Handle("POST /slack/interactions", s.receiver)
	}
	mux.Handle("GET /metrics", s.metrics.handler)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case !s.ledgerUp.Load():
			http.Error(w, "the ledger cannot be read", http.StatusServiceUnavailable)
		case s.socketMode() && !s.receiver.Connected():
			http.Error(w, "there is no connection to Slack", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}
