package gateway

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// answerPatience is how long after a send a queue's writer holds other orders for the answer.
const answerPatience = time.Millisecond

// errRetired means that a runner has been put away, and the lane needs a new one.
var errRetired = errors.New("the lane's runner is retired")

// runner is the one writer of a lane. It has no goroutine of its own: whoever brings an order while
// nobody writes does the writing, and orders that come meanwhile go together into the next commit.
type runner struct {
	g    *Gateway
	name string

	loading    sync.Mutex
	registered bool                       // by this runner; guarded by loading
	state      atomic.Pointer[lanes.Lane] // as of the last commit; nil until it is loaded

	answered chan struct{} // holds a token once the last send has brought its report

	mu      sync.Mutex
	inbox   []*order
	writing bool
	retired bool
	used    time.Time
	settled map[uint64]chan struct{} // by ticket, closed when it is next settled

	// Only the writer touches these.
	head     events.Head
	judged   *regime           // under which the unsent tickets were last judged
	doubtful *draft            // appended with an error, and perhaps stored all the same
	blocked  map[uint64]bool   // tickets whose After has not succeeded yet
	twins    map[string]uint64 // by fingerprint, the last open ticket with that call
	sentAt   time.Time         // of the last send with tickets queued behind it
	timer    *time.Timer
	wakeAt   time.Time
}

// order is one thing asked of a lane's writer.
type order struct {
	// decide adds events to the draft. If it returns an error it must have added none. A nil decide
	// only has the lane look at what is due.
	decide func(*draft) error
	// alone makes the commit wait until no other lane has an append in flight.
	alone bool
	// recovery makes the order a commit by itself, in a lane that may be damaged.
	recovery bool
	// report marks the evidence of a send, for which the writer may be waiting.
	report bool
	// then runs once the commit is synced, before any other commit of this lane.
	then func()

	err  error
	done chan struct{} // nil if nobody waits
}

func command(c lanes.Command) *order {
	return &order{decide: func(d *draft) error { return d.do(c) }}
}

func (r *runner) lane() *lanes.Lane { return r.state.Load() }

// do carries out an order and returns once its events are synced. It takes no context: a caller
// that goes away cancels nothing.
func (r *runner) do(o *order) error {
	o.done, o.err = make(chan struct{}), nil
	lead, err := r.enqueue(o)
	if err != nil {
		return err
	}
	if lead && r.writeOnce() {
		go r.writeAll()
	}
	<-o.done
	return o.err
}

// post hands in an order and does not wait.
func (r *runner) post(o *order) {
	if lead, _ := r.enqueue(o); lead { // a retired lane has nothing to look at
		go r.writeAll()
	}
}

func (r *runner) enqueue(o *order) (lead bool, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.retired {
		return false, errRetired
	}
	r.inbox = append(r.inbox, o)
	if o.report && len(r.answered) == 0 {
		r.answered <- struct{}{}
	}
	lead, r.writing = !r.writing, true
	return lead, nil
}

func (r *runner) writeAll() {
	for more := true; more; {
		more = r.writeOnce()
	}
}

// writeOnce commits the orders that wait, and reports whether the caller is still the writer
// because more have come.
func (r *runner) writeOnce() (more bool) {
	r.awaitAnswer()
	r.mu.Lock()
	orders := r.inbox
	r.inbox = nil
	r.mu.Unlock()

	taken := r.commit(orders)

	r.mu.Lock()
	if taken < len(orders) {
		r.inbox = append(orders[taken:len(orders):len(orders)], r.inbox...)
	}
	r.writing, r.used = len(r.inbox) > 0, time.Now()
	more = r.writing
	r.mu.Unlock()
	for _, o := range orders[:taken] {
		if o.done != nil {
			close(o.done)
		}
	}
	return more
}

// expectAnswer is told of each send before it starts.
func (r *runner) expectAnswer() {
	if l := r.lane(); l.Head() != nil && l.Len() > 1 {
		if r.sentAt = time.Now(); len(r.answered) > 0 {
			<-r.answered
		}
	}
}

// awaitAnswer lets the orders at hand share one sync with a quick target's answer. Otherwise the
// answer, and the whole queue behind it, would wait for their sync first.
func (r *runner) awaitAnswer() {
	if left := answerPatience - time.Since(r.sentAt); left > 0 {
		select {
		case <-r.answered:
		case <-time.After(left):
		}
		r.sentAt = time.Time{}
	}
}

// wake has the lane look at what is due at a time, unless it will look before then anyway.
func (r *runner) wake(at, now time.Time) {
	// Deadlines are by the wall clock and timers are not, so a long sleep is taken in parts.
	const longest = 30 * time.Second
	if at.IsZero() {
		return
	}
	after := min(at.Sub(now), longest)
	due := time.Now().Add(after)
	if time.Now().Before(r.wakeAt) && !due.Before(r.wakeAt) {
		return
	}
	if r.wakeAt = due; r.timer == nil {
		r.timer = time.AfterFunc(after, func() { r.post(new(order)) })
	} else {
		r.timer.Reset(after)
	}
}

// nextSettled returns a channel that is closed when an open ticket next settles, and the ticket as
// it stands. For a ticket that is not open it returns neither.
func (r *runner) nextSettled(number uint64) (<-chan struct{}, *lanes.Ticket) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.lane().Ticket(number)
	if t == nil {
		return nil, nil
	}
	if r.settled[number] == nil {
		r.settled[number] = make(chan struct{})
	}
	return r.settled[number], t
}
