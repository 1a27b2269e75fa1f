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
	Legend string `xml:"text"`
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
	p := draw(t, accepted(42, "a"), accepted(43, "b"), happened(42, events.CardShown),
		happened(43, events.Approved), happened(42, events.Approved),
		happened(42, events.Dispatched), ended(42, events.Succeeded), happened(43, events.Dispatched), ended(43, events.Failed))

	const want = "Accepted in ticket order: 42 a, 43 b. Decided out of ticket order: 43 approved, 42 approved. " +
		"Sent in ticket order: 42 sent, 43 sent. Finished in ticket order: 42 succeeded, 43 failed."
	if diff := cmp.Diff(want, p.Label); diff != "" {
		t.Error(diff)
	}
	var paths []string
	for _, line := range p.Lines {
		paths = append(paths, line.Path)
	}
	if diff := cmp.Diff([]string{
		"M166 122C202 122 202 72 238 72", "M166 72C202 72 202 122 238 122",
		"M402 122C438 122 438 72 474 72", "M402 72C438 72 438 122 474 122",
		"M638 72C674 72 674 72 710 72", "M638 122C674 122 674 122 710 122",
	}, paths); diff != "" {
		t.Error(diff)
	}
}

func TestALaterEventOfAStageKeepsThePlaceAndChangesTheLabel(t *testing.T) {
	p := draw(t, happened(6, events.Approved), accepted(7, "a"), accepted(8, "a"),
		happened(7, events.Approved), happened(8, events.Approved), happened(7, events.Dispatched),
		api.Event{Ticket: 7, Event: events.Dispatched, Attempt: 2}, ended(7, events.Unknown), happened(8, events.Cancelled),
		api.Event{Ticket: 7, Event: events.Resolved, Resolution: events.NotApplied})

	const want = "Accepted in ticket order: 7 a, 8 a. Decided in ticket order: 7 approved, 8 cancelled. " +
		"Sent in ticket order: 7 sent again. Finished in ticket order: 7 not-applied."
	if diff := cmp.Diff(want, p.Label); diff != "" {
		t.Error(diff)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `"><script>x</script>`
	if got, want := draw(t, accepted(1, name)).Columns[0].Boxes[0].Title, "Ticket 1: "+name+", position 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongHistorySaysWhatItLeavesOut(t *testing.T) {
	var history []api.Event
	for ticket := range uint64(timeline.MaxTickets + 3) {
		history = append(history, accepted(ticket+1, "a"))
	}
	p := draw(t, history...)
	if boxes := p.Columns[0].Boxes; len(boxes) != timeline.MaxTickets || boxes[0].Title != "Ticket 4: a, position 4" {
		t.Errorf("%d boxes, the first %q", len(boxes), boxes[0].Title)
	}
	if !strings.HasSuffix(p.Legend, "Older tickets left out: 3.") {
		t.Errorf("legend %q", p.Legend)
	}
}
