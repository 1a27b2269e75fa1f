package drill

import (
	"fmt"

	"github.com/oklog/ulid/v2"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// model reads a journal. It does not use the gateway's rules, so that it cannot share their faults.
type model struct {
	tickets []modelTicket // ticket n is at n-1
	cards   [][]string    // what the cards must have shown, at each position from 0
	faults  []string
}

type modelTicket struct {
	accepted api.Event
	digest   string // of its latest card
	state    api.State
	settled  api.State // the first state that ends an agent's wait
}

func readJournal(journal []api.Event) *model {
	m := &model{cards: [][]string{nil}}
	var position uint64
	for _, e := range journal {
		if position++; e.Position != position {
			m.faultf(e, "should be at position %d", position)
			position = e.Position
		}
		switch {
		case e.Event == events.Accepted && e.Ticket == uint64(len(m.tickets))+1:
			m.tickets = append(m.tickets, modelTicket{accepted: e, digest: e.Digest, state: lanes.Pending})
		case e.Event == events.Accepted || e.Ticket > uint64(len(m.tickets)):
			m.faultf(e, "does not follow ticket %d", len(m.tickets))
		case e.Ticket != 0:
			m.advance(e, &m.tickets[e.Ticket-1])
		}
		m.cards = append(m.cards, m.openCards())
	}
	return m
}

func (m *model) advance(e api.Event, t *modelTicket) {
	next, legal := t.state, true
	if id, err := ulid.Parse(e.ID); err == nil && (e.Event == events.Previewed || e.Event == events.Reopened) {
		t.digest = events.PreviewedDigest(t.accepted.Digest, id)
	}
	switch e.Event {
	case events.Approved, events.Rejected:
		next, legal = api.State(e.Event), t.state == lanes.Pending
	case events.Expired, events.Cancelled:
		next, legal = api.State(e.Event), t.state.Unsent()
	case events.Previewed:
		legal = t.state == lanes.Pending
	case events.Reopened:
		next, legal = lanes.Pending, t.state == lanes.Approved
	case events.Checked:
		legal = t.state == lanes.Approved || t.state == lanes.Unknown
	case events.Dispatched:
		next, legal = lanes.Dispatched, t.state == lanes.Approved || t.state == lanes.Dispatched && e.Attempt > 1
		if head := m.head(); head != 0 && head < e.Ticket {
			m.faultf(e, "overtook %d, which was %s", head, m.tickets[head-1].state)
		}
	case events.Concluded:
		next, legal = api.State(e.Outcome), t.state == lanes.Dispatched
	case events.Resolved: // the drill finds only "applied"
		next, legal = lanes.Succeeded, t.state == lanes.Unknown
	}
	if !legal {
		m.faultf(e, "came when the ticket was %s", t.state)
	}
	if t.state = next; t.settled == "" && next.Settled() {
		t.settled = next
	}
}

// head returns the lowest open ticket, or 0.
func (m *model) head() uint64 {
	for _, t := range m.tickets {
		if t.state.Open() {
			return t.accepted.Ticket
		}
	}
	return 0
}

func (m *model) openCards() (cards []string) {
	for _, t := range m.tickets {
		card := api.Ticket{Ticket: t.accepted.Ticket, State: t.state}
		if t.state == lanes.Approved && m.head() != card.Ticket {
			card.WaitingFor = m.head()
		}
		if t.state.Open() {
			cards = append(cards, rig.Standing(card))
		}
	}
	return cards
}

// ticket returns a ticket of the journal, or the zero value.
func (m *model) ticket(number uint64) modelTicket {
	if number == 0 || number > uint64(len(m.tickets)) {
		return modelTicket{}
	}
	return m.tickets[number-1]
}

func (m *model) faultf(e api.Event, format string, args ...any) {
	m.faults = append(m.faults, fmt.Sprintf("journal: %q at position %d %s", rig.Tell(e), e.Position, fmt.Sprintf(format, args...)))
}
