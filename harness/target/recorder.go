package target

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Recorder is what the HTTP and the SSH target have in common. It is safe for concurrent use.
type Recorder struct {
	closed chan struct{}
	stop   func() // closes closed, once

	mu          sync.Mutex
	arrivals    []Arrival
	arrived     chan struct{}  // closed and replaced at each arrival
	atWork      map[string]int // unanswered arrivals by lane
	holds       []*hold
	losses      []Match
	handler     Handler
	connections int
}

type hold struct {
	match    Match
	released chan struct{}
}

func newRecorder(handler Handler) *Recorder {
	closed := make(chan struct{})
	return &Recorder{
		closed:  closed,
		stop:    sync.OnceFunc(func() { close(closed) }),
		arrived: make(chan struct{}),
		atWork:  map[string]int{},
		handler: handler,
	}
}

// Arrivals returns what has arrived so far, in order.
func (r *Recorder) Arrivals() []Arrival {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.arrivals)
}

// Tickets returns the ticket number of each arrival in a lane, in order.
func (r *Recorder) Tickets(lane string) []uint64 {
	var tickets []uint64
	for _, a := range r.Arrivals() {
		if a.Lane == lane {
			tickets = append(tickets, a.Ticket)
		}
	}
	return tickets
}

// Overlaps returns the writes that arrived while their lane had another at work.
func (r *Recorder) Overlaps() []Arrival {
	return slices.DeleteFunc(r.Arrivals(), func(a Arrival) bool { return !a.Overlapped })
}

// Log renders the arrivals a line each, as the content of an arrival.log.
func (r *Recorder) Log() string {
	var log strings.Builder
	for _, a := range r.Arrivals() {
		log.WriteString(a.String() + "\n")
	}
	return log.String()
}

// Connections returns how many connections the target has accepted.
func (r *Recorder) Connections() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.connections
}

// Await waits until at least n calls have arrived, answered or not, and returns them all.
func (r *Recorder) Await(ctx context.Context, n int) ([]Arrival, error) {
	for {
		r.mu.Lock()
		count, arrived := len(r.arrivals), r.arrived
		r.mu.Unlock()
		if count >= n {
			return r.Arrivals(), nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return r.Arrivals(), fmt.Errorf("%d of %d calls arrived: %w", count, n, context.Cause(ctx))
		}
	}
}

// Handle replaces the handler for later arrivals.
func (r *Recorder) Handle(handler Handler) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handler = handler
}

// Hold records the later arrivals that match but leaves them unanswered until release is called.
// As at a real target, a held call stays at work even if its sender goes away.
func (r *Recorder) Hold(match Match) (release func()) {
	h := &hold{match: match, released: make(chan struct{})}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.holds = append(r.holds, h)
	return sync.OnceFunc(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.holds = slices.DeleteFunc(r.holds, func(other *hold) bool { return other == h })
		close(h.released)
	})
}

// LoseAnswer makes the target record and handle the next arrival that matches, and then drop the
// connection without a word. Each call loses one answer.
func (r *Recorder) LoseAnswer(match Match) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.losses = append(r.losses, match)
}

func (r *Recorder) connected() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.connections++
}

// serve records an arrival and returns its answer. The call stops being at work before the answer
// is written, so that a sender who waits for it is never taken to overlap.
func (r *Recorder) serve(a Arrival) Answer {
	handler, holds, lose := r.record(&a)
	defer r.finish(a.Lane)
	for _, h := range holds {
		select {
		case <-h.released:
		case <-r.closed:
			return Answer{Lose: true}
		}
	}
	answer := handler(a)
	answer.Lose = answer.Lose || lose
	return answer
}

func (r *Recorder) record(a *Arrival) (handler Handler, holds []*hold, lose bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a.Seq, a.Time = len(r.arrivals)+1, time.Now()
	// Lanes of reads, which start with "_", are unordered.
	a.Overlapped = r.atWork[a.Lane] > 0 && !strings.HasPrefix(a.Lane, "_")
	r.atWork[a.Lane]++
	r.arrivals = append(r.arrivals, *a)
	close(r.arrived)
	r.arrived = make(chan struct{})

	for _, h := range r.holds {
		if h.match(*a) {
			holds = append(holds, h)
		}
	}
	if i := slices.IndexFunc(r.losses, func(match Match) bool { return match(*a) }); i >= 0 {
		r.losses, lose = slices.Delete(r.losses, i, i+1), true
	}
	return r.handler, holds, lose
}

func (r *Recorder) finish(lane string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.atWork[lane]--
}
