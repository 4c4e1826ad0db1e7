package server

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	v1 "github.com/unjam/unjam/internal/api/v1"
)

const scrapeTimeout = 5 * time.Second

var (
	openFindings = prometheus.NewDesc("unjam_findings_open", "Open findings at the last recorded audit.",
		[]string{"reason", "severity", "route", "state"}, nil)
	appConnections = prometheus.NewDesc("unjam_slack_app_connections",
		"Socket Mode connections that the whole Slack app had when this replica last connected.", nil, nil)
	gaps = prometheus.NewDesc("unjam_gaps",
		"Parts of the cluster that the last recorded audit could not read.", nil, nil)
	lastAudit = prometheus.NewDesc("unjam_last_audit_timestamp_seconds",
		"When the last recorded audit began; 0 if there was none.", nil, nil)
	ledgerUp  = prometheus.NewDesc("unjam_ledger_up", "Whether unjam's state could be read for this scrape.", nil, nil)
	connected = prometheus.NewDesc("unjam_slack_connected",
		"Whether this replica has a Socket Mode connection. Absent in HTTP mode.", nil, nil)
)

// metrics takes the audit's figures from the Delivery, since the audit is another process.
type metrics struct {
	server  *Server
	fixes   *prometheus.CounterVec
	handler http.Handler
}

func newMetrics(server *Server) *metrics {
	m := &metrics{server: server, fixes: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "unjam_fixes_total", Help: "Fixes that this replica ended, by outcome.",
	}, []string{"outcome"})}
	// A series that begins at zero lets increase() see the first failure.
	for _, phase := range []v1.Phase{v1.Applied, v1.Failed, v1.Unknown, v1.Refused} {
		m.outcome(phase)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.fixes, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if server.hub != nil {
		registry.MustRegister(flag("unjam_hub_connected", "Whether this replica is watching the hub for clicks.",
			server.hub.Connected))
	}
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 5})
	return m
}

func (m *metrics) outcome(phase v1.Phase) prometheus.Counter {
	return m.fixes.WithLabelValues(strings.ToLower(string(phase)))
}

// count counts a Fix's outcome, and not the result that may follow it.
func (m *metrics) count(fix *v1.Fix) {
	if result := fix.Status.Result.State; result == "" || result == v1.Waiting {
		m.outcome(fix.Status.Phase).Inc()
	}
}

func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{openFindings, gaps, lastAudit, ledgerUp, connected, appConnections} {
		descriptions <- description
	}
}

func (m *metrics) Collect(samples chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value int64, labels ...string) {
		samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	one := map[bool]int64{true: 1}
	if m.server.socketMode() {
		gauge(connected, one[m.server.slack.Connected()])
		gauge(appConnections, int64(m.server.slack.AppConnections()))
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	delivery, err := m.server.store.Delivery(ctx)
	if gauge(ledgerUp, one[err == nil]); err != nil {
		return
	}
	gauge(lastAudit, max(delivery.AuditedAt.Unix(), 0))
	gauge(gaps, int64(delivery.Gaps))
	for _, tally := range delivery.Open {
		state := strings.ToLower(string(cmp.Or(tally.State, v1.Open)))
		gauge(openFindings, int64(tally.Count), tally.Reason, string(tally.Severity), tally.Route, state)
	}
}
