package quota

import (
	"sync"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// Flow is the reads, or the writes, of one agent to one target. With a field left empty it stands
// for the sum over that field.
type Flow struct {
	agent, target string
	read          bool
}

// FlowOf returns the flow of a ticket's call.
func FlowOf(t *lanes.Ticket) Flow {
	return Flow{t.Caller(), t.Admission().Call.Target, t.Accepted.Read}
}

func (f Flow) ofAllAgents() Flow  { return Flow{target: f.target, read: f.read} }
func (f Flow) toAllTargets() Flow { return Flow{agent: f.agent, read: f.read} }

// Slots bounds the calls in flight. A lane that finds no slot queues for one, and is woken in its turn.
type Slots struct {
	limits func() *config.Limits
	wake   func(lane string)

	mu       sync.Mutex
	total    int
	held     map[Flow]int
	queues   map[Flow][]string // the lanes that wait, oldest first
	queued   map[flowInLane]bool
	reserved map[flowInLane]bool // a slot is held for this lane, which is being woken
}

type flowInLane struct {
	Flow
	lane string
}

// NewSlots takes the limits in force, and a function that makes a lane look for calls to send and
// returns when it has.
func NewSlots(limits func() *config.Limits, wake func(lane string)) *Slots {
	return &Slots{
		limits: limits, wake: wake, held: map[Flow]int{},
		queues: map[Flow][]string{}, queued: map[flowInLane]bool{}, reserved: map[flowInLane]bool{},
	}
}

// Take holds a slot for a call, or queues its lane and reports false.
func (s *Slots) Take(f Flow, lane string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch key := (flowInLane{f, lane}); {
	case s.reserved[key]:
		delete(s.reserved, key)
	case s.fits(f):
		s.count(f, 1)
	default:
		if !s.queued[key] {
			s.queued[key], s.queues[f] = true, append(s.queues[f], lane)
		}
		return false
	}
	return true
}

// Force holds a slot for a call that is on record as dispatched, whatever the limits say.
func (s *Slots) Force(f Flow) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count(f, 1)
}

// Release gives a slot back, and passes what is free to the lanes that wait.
func (s *Slots) Release(f Flow) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count(f, -1)
	for f, queue := range s.queues {
		for ; len(queue) > 0 && s.fits(f); queue = queue[1:] {
			next := flowInLane{f, queue[0]}
			delete(s.queued, next)
			s.reserved[next] = true
			s.count(f, 1)
			go s.offer(next)
		}
		if s.queues[f] = queue; len(queue) == 0 {
			delete(s.queues, f)
		}
	}
}

// offer takes a reserved slot back if the lane turns out to have no use for it.
func (s *Slots) offer(to flowInLane) {
	s.wake(to.lane)
	s.mu.Lock()
	unused := s.reserved[to]
	delete(s.reserved, to)
	s.mu.Unlock()
	if unused {
		s.Release(to.Flow)
	}
}

func (s *Slots) fits(f Flow) bool {
	limits := s.limits()
	perTarget := limits.WritesPerTarget
	if f.read {
		perTarget = limits.ReadsPerTarget
	}
	return hasShare(s.held[f], s.held[f.ofAllAgents()], perTarget) && hasShare(s.held[f.toAllTargets()], s.total, limits.InFlight)
}

func (s *Slots) count(f Flow, n int) {
	s.total += n
	s.held[f] += n
	s.held[f.ofAllAgents()] += n
	s.held[f.toAllTargets()] += n
}
