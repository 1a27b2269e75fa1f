package channeltest

import (
	"time"

	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Probed routes a request, and returns its ticket with its action's preview and check.
func (f *Fixture) Probed(r api.Request) (probe.Ticket, probe.Probes) {
	d := f.Route(r)
	return probe.Ticket{Dispatch: d, Sender: f.Attempt}, f.Config.Actions[d.Policy.Action].Probes()
}

// Preview takes the preview of a request.
func (f *Fixture) Preview(r api.Request) *events.Preview {
	ticket, probes := f.Probed(r)
	return probes.Preview.Take(ticket)
}

// Finding runs the check of a request once.
func (f *Fixture) Finding(r api.Request) lanes.Finding {
	ticket, probes := f.Probed(r)
	return probes.Check.Run(ticket, time.Now())
}
