package projections

import (
	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// addProbes puts the preview and the check's answer on a card. The gateway read those with its own
// authority, so they are only for a reviewer who may see the request, and never for an agent.
func addProbes(card *api.Ticket, t *lanes.Ticket) {
	card.Previewing, card.Check = t.AwaitsPreview(), check(t)
	if e := t.Previewed; e != nil && e.Preview != nil {
		card.Preview = &api.Preview{Change: e.Preview.Change, TakenAt: e.Time, TakenBehind: e.WaitingFor, Compared: e.Preview.State != ""}
	}
}

func check(t *lanes.Ticket) *api.Check {
	e := t.Checked
	if e == nil || e.Check == nil {
		if a := t.Admission(); t.State == lanes.Unknown && a != nil && a.Policy.Check {
			return &api.Check{Note: "has not run yet."}
		}
		return nil
	}
	c := &api.Check{CheckedAt: e.Time, Applied: e.Outcome == events.Succeeded, Error: e.Check.Error, Result: describe.ShowResult(e.Check.Result)}
	switch {
	case t.Resolution != nil && t.Resolution.Via == lanes.ViaCheck:
		c.Note = "found the call applied."
	case c.Applied:
		c.Note = "is true, but was not seen to be false before the send, so it proves nothing."
	case e.Outcome == events.Failed:
		c.Note = "found no sign of the call. That proves nothing: it may still be under way."
	default:
		c.Note = "could not tell."
	}
	return c
}

// ProbeWeight estimates the bytes that a ticket's preview and check take.
func ProbeWeight(t *lanes.Ticket) (weight int) {
	if e := t.Previewed; e != nil && e.Preview != nil {
		weight += e.Preview.Size()
	}
	for _, e := range [...]*events.Event{t.Baseline, t.Checked} {
		if e != nil && e.Check != nil && e.Check.Result != nil {
			weight += e.Check.Result.Size()
		}
	}
	return weight
}
