// Package timeline draws one lane's history so that a race can be read off it.
//
// The picture has four columns, for the order in which tickets were accepted, decided, sent and
// finished, and a line for each ticket. Lines that cross changed places.
package timeline

import (
	"cmp"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// MaxTickets is how many tickets a picture holds. It leaves out the oldest.
const MaxTickets = 100

// The stages of a ticket, which are the columns of the picture.
const (
	accepted = iota
	decided
	sent
	finished
	stages
)

var stageNames = [stages]string{"Accepted", "Decided", "Sent", "Finished"}

var stageOf = map[events.Kind]int{
	events.Accepted: accepted,
	events.Approved: decided, events.Rejected: decided, events.Expired: decided, events.Cancelled: decided,
	events.Dispatched: sent,
	events.Concluded:  finished, events.Resolved: finished,
}

// step is a ticket's arrival at a stage.
type step struct {
	Ticket   uint64
	Position uint64 // of its first event at this stage
	Label    string // what its last event at this stage says
	Early    bool   // it came before a ticket with a lower number
}

// orders holds the steps of each stage in the order of the log.
type orders [stages][]step

// fold sorts events into stages. It also counts the tickets that it left out.
func fold(history []api.Event) (o orders, omitted int) {
	shown, omitted := newestTickets(history)
	for _, e := range history {
		stage, counts := stageOf[e.Event]
		if _, isShown := slices.BinarySearch(shown, e.Ticket); !counts || !isShown {
			continue
		}
		if row := o.row(stage, e.Ticket); row >= 0 {
			o[stage][row].Label = label(e)
		} else {
			o[stage] = append(o[stage], step{Ticket: e.Ticket, Position: e.Position, Label: label(e)})
		}
	}
	for _, steps := range o {
		for i := range steps {
			steps[i].Early = slices.ContainsFunc(steps[i+1:], func(later step) bool { return later.Ticket < steps[i].Ticket })
		}
	}
	return o, omitted
}

// newestTickets takes only tickets whose acceptance is in the history, so every line has a start.
func newestTickets(history []api.Event) (tickets []uint64, omitted int) {
	for _, e := range history {
		if e.Event == events.Accepted {
			tickets = append(tickets, e.Ticket)
		}
	}
	slices.Sort(tickets)
	omitted = max(0, len(tickets)-MaxTickets)
	return tickets[omitted:], omitted
}

// row returns a ticket's place in a stage, or -1.
func (o *orders) row(stage int, ticket uint64) int {
	return slices.IndexFunc(o[stage], func(s step) bool { return s.Ticket == ticket })
}

func (o *orders) inTicketOrder(stage int) bool {
	return !slices.ContainsFunc(o[stage], func(s step) bool { return s.Early })
}

func label(e api.Event) string {
	switch e.Event {
	case events.Accepted:
		return cmp.Or(e.Caller, string(e.Event))
	case events.Dispatched:
		if e.Attempt > 1 {
			return "sent again"
		}
		return "sent"
	case events.Concluded:
		return string(e.Outcome)
	case events.Resolved:
		return string(e.Resolution)
	default:
		return string(e.Event)
	}
}
