// Package metrics serves a gateway's figures to Prometheus. No series names a lane or a caller, so
// their number is fixed and they give nothing away.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// Metrics counts what a gateway commits.
type Metrics struct {
	events     *prometheus.CounterVec
	outcomes   *prometheus.CounterVec
	toDecision *prometheus.HistogramVec
	toOutcome  prometheus.Histogram
}

// New returns metrics with every series at zero, so that an alert sees the first increase.
func New() *Metrics {
	m := &Metrics{
		events: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "inturn_ticket_events_total", Help: "Events of tickets that were recorded, by kind.",
		}, []string{"event"}),
		outcomes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "inturn_outcomes_total", Help: "Outcomes of calls that were dispatched.",
		}, []string{"outcome"}),
		toDecision: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "inturn_time_to_decision_seconds", Help: "Time from acceptance to a reviewer's decision, or to expiry.",
			Buckets: []float64{1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 14400},
		}, []string{"decision"}),
		toOutcome: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "inturn_time_to_outcome_seconds", Help: "Time from acceptance to the outcome.",
			Buckets: []float64{0.005, 0.025, 0.1, 0.5, 1, 5, 30, 120, 600, 3600},
		}),
	}
	for _, kind := range []events.Kind{
		events.Accepted, events.CardShown, events.Endorsed, events.Approved, events.Rejected, events.Expired,
		events.Cancelled, events.Dispatched, events.AttemptEnded, events.Polled, events.Concluded, events.Resolved,
		events.Previewed, events.Reopened, events.Checked,
	} {
		m.events.WithLabelValues(string(kind))
	}
	for _, outcome := range []events.Outcome{events.Succeeded, events.Failed, events.Unknown} {
		m.outcomes.WithLabelValues(string(outcome))
	}
	for _, decision := range []events.Kind{events.Approved, events.Rejected, events.Expired} {
		m.toDecision.WithLabelValues(string(decision))
	}
	return m
}

// Observe is the gateway's Options.Observe.
func (m *Metrics) Observe(o gateway.Observation) {
	event := o.Event
	if event.Ticket == 0 {
		return
	}
	m.events.WithLabelValues(string(event.Kind)).Inc()
	switch {
	case event.Kind == events.Concluded:
		m.outcomes.WithLabelValues(string(event.Outcome)).Inc()
		m.toOutcome.Observe(o.SinceAccepted.Seconds())
	case event.Kind == events.Rejected, event.Kind == events.Expired, event.Kind == events.Approved && byReviewer(event):
		m.toDecision.WithLabelValues(string(event.Kind)).Observe(o.SinceAccepted.Seconds())
	}
}

// byReviewer is false for an approval by policy or by a grant, which takes no time.
func byReviewer(approval *events.Event) bool {
	return approval.By != events.Pseudonym{} && approval.Link == 0
}

// Handler serves the counts, and the state of gw at the time of each request.
func (m *Metrics) Handler(gw *gateway.Gateway) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		m.events, m.outcomes, m.toDecision, m.toOutcome, state{gw},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
