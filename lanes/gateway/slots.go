package gateway

import (
	"sync"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/config"
)

// hasShare reports whether someone who holds own of a pool may have more. Nobody gets more than is
// left for the others, so one caller takes at most half, and there is always room for another.
func hasShare(own, used, capacity int) bool { return own < capacity-used }

// flow is the reads, or the writes, of one agent to one target. With a field left empty it stands
// for the sum over that field.
type flow struct {
	agent, target string
	read          bool
}

func flowOf(t *lanes.Ticket) flow {
	return flow{t.Caller(), t.Admission().Call.Target, t.Accepted.Read}
}

func (f flow) ofAllAgents() flow  { return flow{target: f.target, read: f.read} }
func (f flow) toAllTargets() flow { return flow{agent: f.agent, read: f.read} }

// slots bounds the calls in flight. A lane that finds no slot queues for one, and is woken in its turn.
type slots struct {
	limits func() *config.Limits
	// wake has a lane look for calls to send, and returns when it has.
	wake func(lane string)

	mu       sync.Mutex
	total    int
	held     map[flow]int
	queues   map[flow][]string // the lanes that wait, oldest first
	queued   map[flowInLane]bool
	reserved map[flowInLane]bool // a slot is held for this lane, which is being woken
}

type flowInLane struct {
	flow
	lane string
}

func newSlots(limits func() *config.Limits, wake func(lane string)) *slots {
	return &slots{
		limits: limits, wake: wake, held: map[flow]int{},
		queues: map[flow][]string{}, queued: map[flowInLane]bool{}, reserved: map[flowInLane]bool{},
	}
}

// take holds a slot for a call, or queues its lane and reports false.
func (s *slots) take(f flow, lane string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch asker := (flowInLane{f, lane}); {
	case s.reserved[asker]:
		delete(s.reserved, asker)
	case s.fits(f):
		s.count(f, 1)
	default:
		if !s.queued[asker] {
			s.queued[asker], s.queues[f] = true, append(s.queues[f], lane)
		}
		return false
	}
	return true
}

// force holds a slot for a call that is on record as dispatched, whatever the limits say.
func (s *slots) force(f flow) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count(f, 1)
}

// release gives a slot back, and passes what is free to the lanes that wait.
func (s *slots) release(f flow) {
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
func (s *slots) offer(to flowInLane) {
	s.wake(to.lane)
	s.mu.Lock()
	unused := s.reserved[to]
	delete(s.reserved, to)
	s.mu.Unlock()
	if unused {
		s.release(to.flow)
	}
}

func (s *slots) fits(f flow) bool {
	limits := s.limits()
	perTarget := limits.WritesPerTarget
	if f.read {
		perTarget = limits.ReadsPerTarget
	}
	return hasShare(s.held[f], s.held[f.ofAllAgents()], perTarget) && hasShare(s.held[f.toAllTargets()], s.total, limits.InFlight)
}

func (s *slots) count(f flow, n int) {
	s.total += n
	s.held[f] += n
	s.held[f.ofAllAgents()] += n
	s.held[f.toAllTargets()] += n
}
