package drill

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
)

// script is a race, and what the cards and the target must show along the way.
type script struct {
	name           string
	decides        bool          // it needs tickets that wait for a decision
	expires        time.Duration // how long those may stay pending; 0 is as good as for ever
	preview, check bool          // it is played with these, and only for an HTTP action that has them
	play           func(*stage)
}

var scripts = []script{
	{name: "overlap-a-first", play: overlap(func(s *stage) { s.inOrder(rig.AgentA, rig.AgentB) })},
	{name: "overlap-b-first", play: overlap(func(s *stage) { s.inOrder(rig.AgentB, rig.AgentA) })},
	{name: "overlap-at-once", play: overlap(func(s *stage) { s.together(0) })},
	{name: "overlap-jitter", play: overlap(func(s *stage) { s.together(jitter()) })},
	{name: "reversed-approval", decides: true, play: reversedApproval},
	{name: "first-rejected", decides: true, play: firstRejected},
	{name: "first-expired", decides: true, expires: 2 * time.Second, play: firstExpired},
	{name: "second-cancelled", decides: true, play: secondCancelled},
	{name: "lost-answer", decides: true, play: lostAnswer},
	{name: "stale-approval", decides: true, preview: true, play: staleApproval},
	{name: "lost-answer-checked", decides: true, check: true, play: lostAnswerChecked},
}

func (s script) fits(subject subject) bool {
	has := subject.Policy
	return !s.preview && !s.check || subject.channel().probes && (s.preview && has.Preview || s.check && has.Check)
}

func jitter() time.Duration {
	const most = 40 * time.Millisecond
	return rand.N(2*most) - most //nolint:gosec // no secret depends on it
}

const secondWaits = "2 approved (waiting for 1)"

// overlap keeps the first call at work until the second is ready to go too.
func overlap(startAgents func(*stage)) func(*stage) {
	return func(s *stage) {
		release := s.standIn.Hold(target.Any)
		startAgents(s)
		if s.asks {
			s.approve(1)
			s.approve(2)
		}
		s.awaitArrival()
		s.expect("the target is at work on 1", []uint64{1}, "1 dispatched", secondWaits)
		release()
		s.finish(1, 2)
	}
}

func secondApprovedFirst(s *stage) {
	s.inOrder(rig.AgentA, rig.AgentB)
	s.approve(2)
	s.expect("2 was approved first", nil, "1 pending", secondWaits)
}

func reversedApproval(s *stage) {
	secondApprovedFirst(s)
	s.approve(1)
	s.finish(1, 2)
}

func firstRejected(s *stage) {
	secondApprovedFirst(s)
	s.reject(1)
	s.finish(2)
}

func firstExpired(s *stage) {
	began := time.Now()
	secondApprovedFirst(s)
	s.outrun = s.err != nil && time.Since(began) >= s.expires
	s.finish(2)
}

func secondCancelled(s *stage) {
	secondApprovedFirst(s)
	s.cancel(2)
	s.expect("2 was cancelled", nil, "1 pending")
	s.approve(1)
	s.finish(1)
}

func staleApproval(s *stage) {
	secondApprovedFirst(s)
	s.approve(1)
	s.awaitReopened(2)
	s.expect("1 had changed what 2 was approved for", []uint64{1}, "2 pending")
	s.approve(2)
	s.finish(1, 2)
}

// loseFirstAnswer approves both tickets, and returns the arrivals that the first one will make.
func loseFirstAnswer(s *stage) (sends []uint64) {
	sends = []uint64{1}
	if s.subject.idempotencyHeader != "" {
		sends = slices.Repeat(sends, s.subject.attempts())
	}
	s.standIn.loseAnswers(1)
	secondApprovedFirst(s)
	s.approve(1)
	return sends
}

func lostAnswerChecked(s *stage) {
	sends := loseFirstAnswer(s)
	s.awaitAgent(rig.AgentA)
	s.expect("the check had found nothing", sends, "1 unknown", secondWaits)
	s.standIn.showWrites()
	s.finish(append(sends, 2)...)
}

func lostAnswer(s *stage) {
	sends := loseFirstAnswer(s)
	s.awaitAgent(rig.AgentA)
	s.expect("the answer to 1 was lost", sends, "1 unknown", secondWaits)
	s.resolve(1)
	s.finish(append(sends, 2)...)
}
