package drill

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// agreeing returns the records of a case in which 1 is rejected and 2 is sent.
func agreeing() *records {
	journal := []api.Event{
		{Ticket: 1, Event: events.Accepted, Caller: "agent-a", Digest: "a"},
		{Ticket: 2, Event: events.Accepted, Caller: "agent-b", Digest: "b", ID: "id-2"},
		{Ticket: 2, Event: events.Approved},
		{Ticket: 1, Event: events.Rejected},
		{Ticket: 2, Event: events.Dispatched, Attempt: 1},
		{Ticket: 2, Event: events.Concluded, Outcome: events.Succeeded},
	}
	for i := range journal {
		journal[i].Position = uint64(i + 1)
	}
	return &records{
		complete: true,
		journal:  journal,
		answers: []answer{
			{Agent: "agent-a", ExitStatus: 4, Ticket: api.Ticket{Ticket: 1, Digest: "a", State: lanes.Rejected}},
			{Agent: "agent-b", Ticket: api.Ticket{Ticket: 2, Digest: "b", State: lanes.Succeeded}},
		},
		views:    []view{{Cards: []api.Ticket{{Ticket: 1, State: lanes.Pending}, {Ticket: 2, State: lanes.Approved, WaitingFor: 1}}}, {}},
		arrivals: []target.Arrival{{Ticket: 2, Attempt: 1, Header: http.Header{"Token": {"id-2"}}, Body: []byte(`{"by":"agent-b","ticket":2}`)}},
	}
}

func TestAChangeToAnyRecordIsADisagreement(t *testing.T) {
	s := subject{Action: &routing.Action{Action: channels.Action{TicketField: "ticket"}}}
	s.idempotencyHeader = "Token"
	if faults := agreeing().compare(s); len(faults) > 0 {
		t.Fatalf("records that agree gave %q", faults)
	}
	for want, change := range map[string]func(*records){
		"1 got a ticket":              func(r *records) { r.answers = r.answers[:1] },
		"has another call":            func(r *records) { r.answers[0].Ticket.Digest = "b" },
		"the journal says rejected":   func(r *records) { r.answers[0].Ticket.State = lanes.Expired },
		"exited with status 0":        func(r *records) { r.answers[0].ExitStatus = 0 },
		"does not bear out":           func(r *records) { slices.Reverse(r.views[0].Cards) },
		"the target received []":      func(r *records) { r.arrivals = nil },
		`attempt 1" ":2 attempt 1"]`:  func(r *records) { r.arrivals = append(r.arrivals, r.arrivals[0]) },
		"at work on another":          func(r *records) { r.arrivals[0].Overlapped = true },
		"is not the call":             func(r *records) { r.arrivals[0].Body = []byte(`{"by":"agent-a","ticket":2}`) },
		"lacks its number":            func(r *records) { r.arrivals[0].Body = []byte(`{"by":"agent-b"}`) },
		"lacks its token":             func(r *records) { r.arrivals[0].Header = nil },
		"should be at position 6":     func(r *records) { r.journal[5].Position = 7 },
		"does not follow ticket 1":    func(r *records) { r.journal[1].Ticket = 3 },
		"when the ticket was pending": func(r *records) { r.journal[2].Event = events.CardShown },
	} {
		r := agreeing()
		change(r)
		if faults := r.compare(s); !strings.Contains(strings.Join(faults, "\n"), want) {
			t.Errorf("want %q among %q", want, faults)
		}
	}
}
