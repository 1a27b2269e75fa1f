// Package quota enforces the limits of the configuration, so that a caller who floods the gateway
// harms nobody else. A [Ledger] counts open tickets, new lanes and waiting requests, [Slots] the
// calls in flight, and [Unread] the large answers on their way to a caller.
package quota

import (
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// hasShare reports whether someone who holds own of a pool may have more. Nobody gets more than is
// left for the others, so one caller takes at most half, and there is always room for another.
func hasShare(own, used, capacity int) bool { return own < capacity-used }

// Ledger counts what each caller holds. Its refusals are 429s. The zero value is ready for use.
type Ledger struct {
	mu             sync.Mutex
	byCaller       map[string]*usage
	held           map[*events.Admission]holding
	bytes, waiters int
}

type usage struct {
	tickets, bytes, waiters int
	streams                 int
	byLane                  map[string]int // open tickets
	newLanes                *rate.Limiter
}

type holding struct {
	usage  *usage
	lane   string
	weight int
}

func tooMany(format string, args ...any) error {
	return api.Errorf(http.StatusTooManyRequests, format, args...)
}

func (q *Ledger) of(caller string) *usage {
	if q.byCaller == nil {
		q.byCaller, q.held = map[string]*usage{}, map[*events.Admission]holding{}
	}
	if q.byCaller[caller] == nil {
		q.byCaller[caller] = &usage{byLane: map[string]int{}}
	}
	return q.byCaller[caller]
}

// Reserve counts a call that is about to get a ticket, or refuses it if its agent is at a limit.
func (q *Ledger) Reserve(agent, lane string, a *events.Admission, weight int, limits *config.Limits) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch u := q.of(agent); {
	case u.tickets >= limits.OpenPerAgent:
		return tooMany("%s has %d open tickets, which is the limit (limits.open_per_agent); wait for some to close, or cancel them", agent, u.tickets)
	case u.byLane[lane] >= limits.OpenPerLane:
		return tooMany("%s has %d open tickets in lane %s, which is the limit (limits.open_per_lane); wait until a reviewer has decided some", agent, u.byLane[lane], lane)
	case !hasShare(u.bytes, q.bytes+weight, limits.OpenBytes):
		return tooMany("the open tickets of %s fill its share of the gateway's memory; wait for some to close, or cancel them", agent)
	case u.bytes+weight > limits.OpenBytesPerAgent:
		return tooMany("the open tickets of %s would pass %d bytes (limits.open_bytes_per_agent); wait for some to close, or cancel them", agent, limits.OpenBytesPerAgent)
	default:
		q.add(a, holding{u, lane, weight})
		return nil
	}
}

// Hold counts an open ticket whatever the limits say, unless it is reserved already.
func (q *Ledger) Hold(agent, lane string, a *events.Admission, weight int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if u := q.of(agent); q.held[a].usage == nil {
		q.add(a, holding{u, lane, weight})
	}
}

// Reweigh changes the bytes that an open ticket counts for.
func (q *Ledger) Reweigh(a *events.Admission, weight int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if h, ok := q.held[a]; ok {
		q.count(h, -1)
		h.weight = weight
		q.add(a, h)
	}
}

// Adjust adds to, or takes from, an agent's counts for open tickets that are not in memory. Those count
// in no lane, so a lane's tickets must be held before Reserve is asked about it.
func (q *Ledger) Adjust(agent string, tickets, weight int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	u := q.of(agent)
	u.tickets, u.bytes, q.bytes = u.tickets+tickets, u.bytes+weight, q.bytes+weight
}

// HasRoom reports whether an agent's open tickets may grow by so many bytes.
func (q *Ledger) HasRoom(agent string, weight int, limits *config.Limits) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	u := q.of(agent)
	return hasShare(u.bytes, q.bytes+weight, limits.OpenBytes) && u.bytes+weight <= limits.OpenBytesPerAgent
}

// Release undoes Reserve or Hold.
func (q *Ledger) Release(a *events.Admission) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if h, ok := q.held[a]; ok {
		q.count(h, -1)
		delete(q.held, a)
	}
}

func (q *Ledger) add(a *events.Admission, h holding) {
	q.held[a] = h
	q.count(h, 1)
}

func (q *Ledger) count(h holding, n int) {
	u := h.usage
	u.tickets, u.bytes, q.bytes = u.tickets+n, u.bytes+n*h.weight, q.bytes+n*h.weight
	if u.byLane[h.lane] += n; u.byLane[h.lane] == 0 {
		delete(u.byLane, h.lane)
	}
}

// NewLane takes one of the new lanes that an agent may make in a minute.
func (q *Ledger) NewLane(agent string, limits *config.Limits) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	u, perMinute := q.of(agent), limits.NewLanesPerMinute
	if u.newLanes == nil || u.newLanes.Burst() != perMinute {
		u.newLanes = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	if !u.newLanes.Allow() {
		return tooMany("%s opens more than %d new lanes a minute (limits.new_lanes_per_minute); slow down", agent, perMinute)
	}
	return nil
}

// StartWait counts a request that waits for its ticket, or refuses it at a limit.
func (q *Ledger) StartWait(caller string, limits *config.Limits) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch u := q.of(caller); {
	case u.waiters >= limits.WaitersPerAgent:
		return tooMany("%s has %d calls waiting, which is the limit (limits.waiters_per_agent); ask without wait", caller, u.waiters)
	case q.waiters >= limits.Waiters:
		return tooMany("%d calls are waiting, which is the limit (limits.waiters); ask without wait", q.waiters)
	default:
		u.waiters, q.waiters = u.waiters+1, q.waiters+1
		return nil
	}
}

// EndWait undoes StartWait.
func (q *Ledger) EndWait(caller string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.of(caller).waiters--
	q.waiters--
}

// Waiting returns how many requests wait.
func (q *Ledger) Waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiters
}
