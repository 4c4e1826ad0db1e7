package server

import (
	"context"
	"net"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	v1 "github.com/unjam/unjam/internal/api/v1"
	"github.com/unjam/unjam/internal/config"
	"github.com/unjam/unjam/internal/hub"
	"github.com/unjam/unjam/internal/slack"
	"github.com/unjam/unjam/notify"
)

// RunHub gives a hub the transports and routes of a Server, until ctx ends.
func RunHub(ctx context.Context, listener net.Listener, settings config.Slack, h *hub.Hub, slack *slack.Client) error {
	failures := prometheus.NewCounter(prometheus.CounterOpts{
		Name: "unjam_hub_store_failures_total", Help: "Clicks that this replica could not store, and did not acknowledge.",
	})
	receive := func(ctx context.Context, click v1.ClickSpec) error {
		err := h.Receive(ctx, click)
		if err != nil {
			failures.Inc()
		}
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(failures, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	group, running := errgroup.WithContext(ctx)
	if settings.AppToken != "" {
		registry.MustRegister(flag("unjam_slack_connected", "Whether this replica has a Socket Mode connection.",
			slack.Connected))
		group.Go(func() error { return notify.Listen(running, slack, receive) })
	}
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 5})
	serveHTTP(running, group, listener,
		routes(settings, slack, notify.Handler(settings.SigningSecret, receive), metrics, h.Up))
	h.Run(running)
	err := group.Wait()
	briefly(ctx, func(context.Context) { h.Wait() })
	return err
}

// flag is a gauge that is 1 or 0.
func flag(name, help string, is func() bool) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
		return map[bool]float64{true: 1}[is()]
	})
}
