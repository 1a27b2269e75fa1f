package engine

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/waiters"
	"github.com/inturn-gateway/inturn/projections"
)

// streamCheck is how often a quiet stream is asked whether it may go on. A busy one is asked at each write.
const streamCheck = 250 * time.Millisecond

var (
	errHungUp     = errors.New("its caller hung up")
	errRevoked    = errors.New("its token was revoked")
	errDraining   = errors.New("the gateway is draining or stopping")
	errIncomplete = errors.New("the answer broke off, or its outcome could not be recorded")
)

// stream takes the answer to an allowed read from its channel to its caller. It implements [channels.Receiver].
type stream struct {
	engine      *Engine
	ticket      *lanes.Ticket
	relay       *waiters.Relay
	releaseSlot func()
	untilDrain  context.Context

	// Open sets the rest.
	pipe    *io.PipeWriter
	stop    func(why error)
	allowed atomic.Pointer[Snapshot] // the last one under which the stream could go on
	whole   bool
	ended   chan struct{}
}

// streamOf returns nil unless a ticket is an allowed read whose caller takes the answer as it arrives.
func (e *Engine) streamOf(t *lanes.Ticket, releaseSlot func()) *stream {
	if policy := &t.Admission().Policy; !policy.Read || policy.Approval != events.Allow {
		return nil
	}
	relay := e.opts.Waiters.RelayOf(projections.Ref(t))
	if relay == nil {
		return nil
	}
	return &stream{engine: e, ticket: t, relay: relay, releaseSlot: releaseSlot, untilDrain: e.UntilDrain()}
}

func (s *stream) Take(whole *events.Result) bool {
	return s.relay.Offer(waiters.Relayed{Result: whole})
}

func (s *stream) Open(head *events.Result, stop func(why error)) (io.WriteCloser, error) {
	quota, agent := s.engine.opts.Quota, s.ticket.Caller()
	if err := quota.StartStream(agent, &s.engine.Snapshot().Config.Limits); err != nil {
		s.relay.Offer(waiters.Relayed{Refusal: err})
		return nil, err
	}
	body, pipe := io.Pipe()
	if !s.relay.Offer(waiters.Relayed{Result: head, Body: streamBody{body, stop}}) {
		quota.EndStream(agent)
		return nil, channels.ErrCallerLeft
	}
	s.pipe, s.stop, s.ended = pipe, stop, make(chan struct{})
	s.releaseSlot() // or a few watches would keep all other reads waiting
	go s.watch()
	return s, nil
}

func (s *stream) Write(p []byte) (int, error) {
	s.check()
	return s.pipe.Write(p)
}

func (s *stream) Close() error {
	s.whole = true
	return nil
}

// watch returns when the stream has ended.
func (s *stream) watch() {
	ticker := time.NewTicker(streamCheck)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.check()
		case <-s.ended:
			return
		}
	}
}

// check breaks the stream off if it may not go on.
func (s *stream) check() {
	if why := s.whyEnd(); why != nil {
		s.stop(why)
		s.pipe.CloseWithError(why)
	}
}

func (s *stream) whyEnd() error {
	select {
	case <-s.relay.Revoked:
		return errRevoked
	default:
	}
	if s.untilDrain.Err() != nil {
		return errDraining
	}
	if now := s.engine.Snapshot(); now != s.allowed.Load() {
		if why := now.whyForbidden(s.ticket); why != "" {
			return errors.New(why)
		}
		s.allowed.Store(now)
	}
	return nil
}

// end tells the caller that the body is over: as whole only if it is, and its outcome is on disk.
func (s *stream) end(recorded bool) {
	if s.pipe == nil {
		return
	}
	close(s.ended)
	s.engine.opts.Quota.EndStream(s.ticket.Caller())
	if s.whole && recorded {
		s.pipe.Close()
	} else {
		s.pipe.CloseWithError(errIncomplete)
	}
}

// streamBody is the caller's end of a stream.
type streamBody struct {
	*io.PipeReader
	stop func(why error)
}

func (b streamBody) Close() error {
	b.stop(errHungUp)
	return b.PipeReader.Close()
}
