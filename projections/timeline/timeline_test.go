package timeline_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/timeline"
)

type picture struct {
	Label string `xml:"aria-label,attr"`
	Lines []struct {
		Path string `xml:"d,attr"`
	} `xml:"path"`
	Columns []struct {
		Boxes []struct {
			Title string `xml:"title"`
		} `xml:"g"`
	} `xml:"g"`
}

func draw(t *testing.T, history ...api.Event) picture {
	t.Helper()
	for i := range history {
		history[i].Position = uint64(i + 1)
	}
	var p picture
	if err := xml.Unmarshal([]byte(timeline.SVG(history)), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func accepted(ticket uint64, caller string) api.Event {
	return api.Event{Ticket: ticket, Event: events.Accepted, Caller: caller}
}

func happened(ticket uint64, kind events.Kind) api.Event {
	return api.Event{Ticket: ticket, Event: kind}
}

func ended(ticket uint64, outcome events.Outcome) api.Event {
	return api.Event{Ticket: ticket, Event: events.Concluded, Outcome: outcome}
}

func TestReversedApprovalCrossesAndCrossesBack(t *testing.T) {
	p := draw(t, accepted(1, "a"), accepted(2, "b"), happened(1, events.CardShown),
		happened(2, events.Approved), happened(1, events.Approved),
		happened(1, events.Dispatched), ended(1, events.Succeeded), happened(2, events.Dispatched), ended(2, events.Failed))

	const want = "Accepted in ticket order: 1 a, 2 b. Decided out of ticket order: 2 approved, 1 approved. " +
		"Sent in ticket order: 1 sent, 2 sent. Finished in ticket order: 1 succeeded, 2 failed. Every ticket of the lane is shown."
	if diff := cmp.Diff(want, p.Label); diff != "" {
		t.Error(diff)
	}
	var paths []string
	for _, line := range p.Lines {
		paths = append(paths, line.Path)
	}
	if diff := cmp.Diff([]string{
		"M166 146C202 146 202 96 238 96", "M166 96C202 96 202 146 238 146",
		"M402 146C438 146 438 96 474 96", "M402 96C438 96 438 146 474 146",
		"M638 96C674 96 674 96 710 96", "M638 146C674 146 674 146 710 146",
	}, paths); diff != "" {
		t.Error(diff)
	}
}

func TestAnApprovalAndItsCancellationAreBothShown(t *testing.T) {
	p := draw(t, happened(6, events.Approved), accepted(7, "a"), accepted(8, "a"),
		happened(7, events.Approved), happened(8, events.Approved), happened(7, events.Dispatched),
		api.Event{Ticket: 7, Event: events.Dispatched, Attempt: 2}, ended(7, events.Unknown), happened(8, events.Cancelled),
		api.Event{Ticket: 7, Event: events.Resolved, Resolution: events.NotApplied})

	const want = "Accepted in order among those shown: 7 a, 8 a. Decided in order among those shown: 7 approved, 8 approved. " +
		"Sent in order among those shown: 7 sent again. Finished in order among those shown: 7 not-applied, 8 cancelled. " +
		"2 tickets are shown. Left out: 1 to 6."
	if got, want := p.Columns[3].Boxes[0].Title, "Ticket 7: not-applied, #8, then #10"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if diff := cmp.Diff(want, p.Label); diff != "" {
		t.Error(diff)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `"><script>x</script>`
	if got, want := draw(t, accepted(1, name)).Columns[0].Boxes[0].Title, "Ticket 1: "+name+", #1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABacklogShowsTheHeadAndTheLatestAndNamesTheRest(t *testing.T) {
	for _, test := range []struct {
		head, last uint64
		want       string
	}{
		{0, 0, "This lane has had no ticket."},
		{1, 100, "Every ticket of the lane is shown."},
		{3, 101, "100 tickets are shown. Left out: 51."},
		{0, 300, "100 tickets are shown. Left out: 1 to 200."},
		{290, 300, "100 tickets are shown. Left out: 1 to 200."},
		{100, 300, "100 tickets are shown. Left out: 1 to 75 and 126 to 250."},
	} {
		var history []api.Event
		for _, ticket := range timeline.Tickets(test.head, test.last) {
			history = append(history, accepted(ticket, "a"))
		}
		if got := draw(t, history...).Label; !strings.HasSuffix(got, test.want) {
			t.Errorf("head %d of %d: %q does not end in %q", test.head, test.last, got, test.want)
		}
	}
}
