package metrics

import (
	"context"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

var (
	openTickets  = prometheus.NewDesc("inturn_open_tickets", "Tickets that hold a place in a lane, by state.", []string{"state"}, nil)
	oldestHead   = prometheus.NewDesc("inturn_oldest_head_age_seconds", "Age of the oldest ticket at the head of a lane.", nil, nil)
	heldLanes    = prometheus.NewDesc("inturn_held_lanes", "Lanes that wait for a reviewer to resolve an unknown outcome.", nil, nil)
	damagedLanes = prometheus.NewDesc("inturn_damaged_lanes", "Lanes that are stopped until a reviewer recovers them.", nil, nil)
	waiters      = prometheus.NewDesc("inturn_waiters", "Requests that wait for a ticket.", nil, nil)
	paused       = prometheus.NewDesc("inturn_paused", "1 while the whole gateway is paused or drained.", nil, nil)
	budgetLeft   = prometheus.NewDesc("inturn_budget_left", "What is left of a budget; the least, if each agent has its own.", []string{"action", "budget"}, nil)
	healthy      = prometheus.NewDesc("inturn_healthy", "1 while calls are accepted.", nil, nil)
)

// state is a prometheus.Collector that takes all its gauges from one look at the gateway.
type state struct{ gw *gateway.Gateway }

func (state) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{openTickets, oldestHead, heldLanes, damagedLanes, waiters, paused, budgetLeft, healthy} {
		out <- desc
	}
}

func (s state) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	stats := s.gw.Stats()
	for _, state := range lanes.States() {
		if state.Open() {
			gauge(openTickets, float64(stats.Open[state]), string(state))
		}
	}
	gauge(oldestHead, stats.OldestHead.Seconds())
	gauge(heldLanes, float64(stats.HeldLanes))
	gauge(damagedLanes, float64(stats.DamagedLanes))
	gauge(waiters, float64(stats.Waiters))
	gauge(paused, oneIf(stats.Paused))
	for name, left := range s.budgetsLeft() {
		gauge(budgetLeft, left, name[:]...)
	}
	gauge(healthy, oneIf(s.gw.Health() == nil))
}

// budgetsLeft is keyed by action and budget.
func (s state) budgetsLeft() map[[2]string]float64 {
	list, _ := s.gw.Budgets(context.Background(), access.Observer()) // a gateway that is stopping has none
	least := map[[2]string]float64{}
	for _, b := range list.Budgets {
		name := [2]string{b.Action, b.Budget}
		left, _ := strconv.ParseFloat(string(b.Left), 64) // the gateway wrote it
		if other, seen := least[name]; !seen || left < other {
			least[name] = left
		}
	}
	return least
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
