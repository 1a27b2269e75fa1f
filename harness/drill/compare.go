package drill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/inturn-gateway/inturn/lanes"
)

// compare returns each way in which the records disagree with the journal, or the journal with the promises.
func (r *records) compare(s subject) []string {
	m := readJournal(r.journal)
	return slices.Concat(m.faults, r.compareAnswers(m), r.compareViews(m), r.compareDispatches(), r.compareArrivals(m, s))
}

func (r *records) compareAnswers(m *model) (faults []string) {
	if r.complete && (len(r.answers) != 2 || len(m.tickets) != 2) {
		faults = append(faults, fmt.Sprintf("tickets: two agents called, %d got a ticket and the journal has %d", len(r.answers), len(m.tickets)))
	}
	for _, a := range r.answers {
		told, recorded := a.Ticket, m.ticket(a.Ticket.Ticket)
		switch {
		case recorded.accepted.Caller != a.Agent || recorded.digest != told.Digest:
			faults = append(faults, fmt.Sprintf("tickets: %s was given %s, and the journal has another call under that number", a.Agent, told.Ref))
		case recorded.settled != told.State:
			faults = append(faults, fmt.Sprintf("tickets: %s was told that %s is %s, and the journal says %s", a.Agent, told.Ref, told.State, recorded.state))
		case r.complete && (a.ExitStatus == 0) != (told.State == lanes.Succeeded):
			faults = append(faults, fmt.Sprintf("tickets: %s exited with status %d when %s was %s", a.Agent, a.ExitStatus, told.Ref, told.State))
		}
	}
	return faults
}

// compareViews wants each view to be how the journal stood at some position, and none to go back.
func (r *records) compareViews(m *model) (faults []string) {
	ahead := m.cards
	for _, v := range r.views {
		if i := slices.IndexFunc(ahead, func(cards []string) bool { return slices.Equal(cards, v.Standings()) }); i >= 0 {
			ahead = ahead[i:]
		} else {
			faults = append(faults, fmt.Sprintf("cards: when %s they were %q, which the journal does not bear out", v.Moment, v.Standings()))
		}
	}
	return faults
}

func (r *records) compareDispatches() []string {
	var dispatched, arrived []string
	for _, e := range r.dispatches() {
		dispatched = append(dispatched, fmt.Sprintf("%s:%d attempt %d", e.Lane, e.Ticket, e.Attempt))
	}
	for _, a := range r.arrivals {
		if !isGatewayRead(a) {
			arrived = append(arrived, fmt.Sprintf("%s:%d attempt %d", a.Lane, a.Ticket, a.Attempt))
		}
	}
	if slices.Equal(dispatched, arrived) {
		return nil
	}
	return []string{fmt.Sprintf("dispatches: the gateway recorded %q, and the target received %q", dispatched, arrived)}
}

func (r *records) compareArrivals(m *model, s subject) (faults []string) {
	for _, a := range r.arrivals {
		accepted, fault := m.ticket(a.Ticket).accepted, ""
		switch {
		case isGatewayRead(a):
		case a.Overlapped:
			fault = "came while the target was at work on another"
		case accepted.Caller == "" || !strings.Contains(a.Path+a.Command+string(a.Body)+string(a.Stdin), accepted.Caller):
			fault = "is not the call that was accepted under that number"
		case s.TicketField != "" && gjson.GetBytes(a.Body, gjson.Escape(s.TicketField)).Uint() != a.Ticket:
			fault = "lacks its number in the field " + s.TicketField
		case s.idempotencyHeader != "" && a.Header.Get(s.idempotencyHeader) != accepted.ID:
			fault = "lacks its token in the header " + s.idempotencyHeader
		}
		if fault != "" {
			faults = append(faults, fmt.Sprintf("arrival.log: line %d, ticket %d, %s", a.Seq, a.Ticket, fault))
		}
	}
	return faults
}
