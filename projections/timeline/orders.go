// Package timeline draws one lane's history so that a race can be read off it.
//
// The picture has four columns, for the order in which tickets were accepted, decided, sent and
// finished, and a line for each ticket. Lines that cross changed places.
package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// MaxTickets is how many tickets a picture holds.
const MaxTickets = 100

// Tickets chooses what to draw of a lane, given its head, which may be 0, and its last ticket: the
// latest tickets and, if a backlog puts the head out of their reach, also those around the head.
func Tickets(head, last uint64) (tickets []uint64) {
	const half = MaxTickets / 2
	add := func(end, n uint64) {
		for ticket := end - min(end, n) + 1; ticket <= end; ticket++ {
			tickets = append(tickets, ticket)
		}
	}
	if aroundHead := max(head+half/2, half); head != 0 && aroundHead+half < last {
		add(aroundHead, half)
		add(last, half)
	} else {
		add(last, MaxTickets)
	}
	return tickets
}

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

// step is a ticket's stay at a stage.
type step struct {
	Ticket    uint64
	Positions []uint64 // of its events at this stage
	Label     string   // what the last of them says
	Early     bool     // it came before a ticket with a lower number
	withdrawn bool     // it was approved and then ended unsent, which overtakes nothing
}

// stageOrders holds the steps of each stage in the order of the log.
type stageOrders [stages][]step

// sortIntoStages sorts events into stages.
func sortIntoStages(history []api.Event) (o stageOrders) {
	shown := newestTickets(history)
	for _, e := range history {
		stage, counts := stageOf[e.Event]
		if _, isShown := slices.BinarySearch(shown, e.Ticket); !counts || !isShown {
			continue
		}
		withdrawn := stage == decided && e.Event != events.Approved && o.row(decided, e.Ticket) >= 0
		if withdrawn {
			stage = finished
		}
		if row := o.row(stage, e.Ticket); row >= 0 {
			o[stage][row].Label, o[stage][row].Positions = label(e), append(o[stage][row].Positions, e.Position)
		} else {
			o[stage] = append(o[stage], step{Ticket: e.Ticket, Positions: []uint64{e.Position}, Label: label(e), withdrawn: withdrawn})
		}
	}
	for _, steps := range o {
		for i := range steps {
			overtaken := func(later step) bool { return later.Ticket < steps[i].Ticket && !later.withdrawn }
			steps[i].Early = !steps[i].withdrawn && slices.ContainsFunc(steps[i+1:], overtaken)
		}
	}
	return o
}

// newestTickets takes only tickets whose acceptance is in the history, so every line has a start.
func newestTickets(history []api.Event) (tickets []uint64) {
	for _, e := range history {
		if e.Event == events.Accepted {
			tickets = append(tickets, e.Ticket)
		}
	}
	slices.Sort(tickets)
	return tickets[max(0, len(tickets)-MaxTickets):]
}

// gaps names the runs of numbers, below the last ticket, that the picture lacks.
func (o *stageOrders) gaps() (runs []string) {
	var before uint64
	for _, s := range o[accepted] {
		if first, last := before+1, s.Ticket-1; first == last {
			runs = append(runs, fmt.Sprint(first))
		} else if first < last {
			runs = append(runs, fmt.Sprintf("%d to %d", first, last))
		}
		before = s.Ticket
	}
	return runs
}

// row returns a ticket's place in a stage, or -1.
func (o *stageOrders) row(stage int, ticket uint64) int {
	return slices.IndexFunc(o[stage], func(s step) bool { return s.Ticket == ticket })
}

func (o *stageOrders) inTicketOrder(stage int) bool {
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
