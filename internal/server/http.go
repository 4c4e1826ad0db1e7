package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/slack"
)

// serveHTTP serves in the group until ctx ends, and then finishes the requests that it has.
func serveHTTP(ctx context.Context, group *errgroup.Group, listener net.Listener, routes http.Handler) {
	web := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 20 * time.Second,
		IdleTimeout: 2 * time.Minute}
	group.Go(func() error {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		return web.Shutdown(stopping)
	})
}

func routes(settings config.Slack, slack *slack.Client, clicks, metrics http.Handler, stateUp func() bool) http.Handler {
	mux := http.NewServeMux()
	if settings.SigningSecret != "" {
		mux.Handle("POST /slack/interactions", clicks)
	}
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case !stateUp():
			http.Error(w, "unjam's state cannot be read", http.StatusServiceUnavailable)
		case settings.AppToken != "" && !slack.Connected():
			http.Error(w, "there is no connection to Slack", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}
