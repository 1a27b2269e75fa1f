package engine

import (
	"context"
	"errors"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// Request is one thing asked of a lane's writer. An empty Request only makes the lane do what is
// due: expire, revalidate and send.
type Request struct {
	// Decide adds events to the transaction. If it returns an error it must have added none.
	Decide func(*Tx) error
	// OnCommit runs once the events are synced, before any other commit of this lane.
	OnCommit func()
	// Exclusive makes the commit wait until no other lane has an append in flight.
	Exclusive bool

	recovery bool // it is a commit by itself, in a lane that may be damaged
	report   bool // it holds the evidence of a send, for which the writer may be waiting

	err  error
	done chan struct{} // nil if nobody waits
}

// Command returns the request that decides one command.
func Command(c lanes.Command) *Request {
	return &Request{Decide: func(tx *Tx) error { return tx.Do(c) }}
}

// Self is the actor of what the gateway records on its own.
var Self = lanes.Actor{Via: lanes.ViaGateway}

// Do carries out a request in a lane and returns once its events are synced. The context covers only
// the loading of the lane: a caller that goes away cancels nothing.
//
// The error is that of Decide, or an *api.Problem if the lane could not commit.
func (e *Engine) Do(ctx context.Context, lane string, r *Request) error {
	for {
		w, err := e.writer(ctx, lane)
		if err == nil {
			err = w.do(r)
		}
		if !errors.Is(err, errEvicted) {
			return err
		}
	}
}

// DoControl is Do for the control lane, which is always in memory.
func (e *Engine) DoControl(r *Request) error { return e.control.do(r) }

// Post hands a request to a lane and does not wait. A lane that is neither in memory nor parked has
// nothing open, and ignores it.
func (e *Engine) Post(lane string, r *Request) {
	if w, parked := e.writers.loaded(lane); parked || w != nil && !w.post(r) {
		e.Go(func() { _ = e.Do(e.ctx, lane, r) })
	}
}

// SyncLanes returns once every lane in memory has acted on the current snapshot and pause. A lane
// that cannot commit sends nothing either, and tries again by itself. A parked lane acts on them soon
// after, or when it is loaded.
func (e *Engine) SyncLanes() {
	_ = e.eachWriter(laneParallelism, func(s slot) bool { return s.writer != nil }, (*writer).sync)
}

// Register records a new lane in the control lane, so that an auditor would notice its loss. It
// must come before the lane's first ticket.
func (e *Engine) Register(ctx context.Context, lane string) error {
	w, err := e.writer(ctx, lane)
	if err != nil {
		return err
	}
	w.loading.Lock()
	defer w.loading.Unlock()
	if !w.registered {
		err = e.control.do(Registration(lane))
		w.registered = err == nil
	}
	return err
}

// Registration returns the request to the control lane that registers a lane.
func Registration(lane string) *Request {
	return Command(lanes.Note{By: Self, Kind: events.LaneRegistered, Public: []byte(lane)})
}
