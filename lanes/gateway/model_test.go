package gateway_test

import "time"

// model is one lane as the contract describes it. It shares no code with the rules.
type model struct {
	tickets  []*modelTicket
	paused   bool
	arrivals []arrival
}

type modelTicket struct {
	state             string
	since, firstSent  time.Time
	attempts          int
	allowed           int // attempts
	window            time.Duration
	idempotent        bool
	flying, mayBeDone bool
	rested            time.Time // when its last attempt ended
}

func (t *modelTicket) open() bool {
	return t.state == "pending" || t.state == "approved" || t.state == "dispatched" || t.state == "unknown"
}

func (m *model) head() (uint64, *modelTicket) {
	for i, t := range m.tickets {
		if t.open() {
			return uint64(i + 1), t
		}
	}
	return 0, nil
}

func (m *model) submit(action string, now time.Time) {
	t := &modelTicket{state: "approved", since: now, allowed: 2, window: 2 * time.Hour, idempotent: action == "again"}
	if action == "ask" {
		t.state, t.allowed, t.window = "pending", 3, 10*time.Minute
	}
	m.tickets = append(m.tickets, t)
}

// transition returns what a reviewer's verb makes of a ticket, or "" if it must be refused.
func (t *modelTicket) transition(verb string) string {
	return map[[2]string]string{
		{"approve", "pending"}: "approved", {"reject", "pending"}: "rejected",
		{"cancel", "pending"}: "cancelled", {"cancel", "approved"}: "cancelled",
		{"applied", "unknown"}: "succeeded", {"not-applied", "unknown"}: "failed", {"abandon", "unknown"}: "abandoned",
	}[[2]string{verb, t.state}]
}

// answer ends the attempt in flight with "succeeded", "refused", "unsent" or "lost".
func (t *modelTicket) answer(how string, now time.Time) {
	t.flying, t.rested, t.mayBeDone = false, now, t.mayBeDone || how == "lost"
	repeatable := how == "unsent" || t.idempotent && t.mayBeDone
	if how == "succeeded" {
		t.state = how
	} else if !repeatable || t.attempts == t.allowed || now.Sub(t.firstSent) >= t.window {
		t.giveUp()
	}
}

func (t *modelTicket) giveUp() {
	if t.state = "failed"; t.mayBeDone {
		t.state = "unknown"
	}
}

// settle does what happens by itself. If the gateway has died, a dispatch is recorded and not sent.
func (m *model) settle(now time.Time, alive bool) {
	for _, t := range m.tickets {
		switch age := now.Sub(t.since); {
		case t.state == "pending" && age >= time.Hour, t.state == "approved" && age >= 4*time.Hour:
			t.state = "expired"
		case t.state == "dispatched" && !t.flying && now.Sub(t.firstSent) >= t.window:
			t.giveUp()
		}
	}
	number, t := m.head()
	if t == nil || m.paused || t.state != "approved" && (t.state != "dispatched" || t.flying || !now.After(t.rested)) {
		return
	}
	if t.attempts++; t.attempts == 1 {
		t.firstSent = now
	}
	if t.state, t.flying = "dispatched", true; alive {
		m.arrivals = append(m.arrivals, arrival{number, t.attempts})
	}
}

func (m *model) restart(now time.Time) {
	if _, t := m.head(); t != nil && t.flying {
		t.answer("lost", now)
	}
	m.settle(now, true)
}
