package projections

import (
	"cmp"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Event returns an event as a line of Activity.
func Event(e *events.Event) api.Event {
	line := api.Event{
		ID: e.ID.String(), Lane: e.Lane, Position: e.Position, Time: e.Time, Ticket: e.Ticket, Event: e.Kind,
		Attempt: e.Attempt, Outcome: e.Outcome, Resolution: e.Resolution, WaitingFor: e.WaitingFor,
		Session: e.Session, Subject: subject(e), Actor: cmp.Or(e.Actor, e.Via), Via: e.Via, Reason: e.Reason,
	}
	if e.Kind != events.Recovered {
		line.Grant = e.Link
	}
	if a := e.Admission; a != nil {
		line.Action, line.Caller, line.Target = a.Policy.Action, e.Actor, a.Call.Target
		line.Digest = events.Digest(e.Lane, e.Ticket, a.Fingerprint)
		line.Call = describe.Line(describe.ShowHead(a.Call, a.Policy.Timeout))
		if a.Session != nil {
			line.Session = a.Session.ID
		}
	}
	if e.Result != nil {
		line.Status, line.ExitCode = e.Result.Status, e.Result.ExitCode
	}
	if e.Poll != nil {
		line.Progress = e.Poll.Status
	}
	return line
}

// EventOutline is Event for one who sees only the outline of the event's ticket.
func EventOutline(e *events.Event) api.Event {
	line := api.Event{
		ID: e.ID.String(), Lane: e.Lane, Position: e.Position, Time: e.Time, Ticket: e.Ticket, Event: e.Kind,
		Outcome: e.Outcome, Resolution: e.Resolution, WaitingFor: e.WaitingFor, Withheld: true,
	}
	if e.Kind != events.Accepted {
		line.Actor, line.Via = cmp.Or(e.Actor, e.Via), e.Via
	}
	return line
}

// IsBookkeeping reports whether Activity shows an event only when its lane is asked for.
func IsBookkeeping(e *events.Event) bool {
	byRetention := e.Kind == events.Erased && e.By.IsZero()
	return byRetention || e.Kind == events.Checkpointed || e.Kind == events.LaneRegistered || e.Kind == events.SessionEnded
}

func subject(e *events.Event) string {
	switch {
	case e.Token != nil:
		return e.Token.Name
	case e.Tools != nil:
		return e.Tools.Target
	case e.Person != nil:
		return e.Person.Name
	case e.Secret != nil:
		return e.Secret.Name
	case e.Kind == events.LaneRegistered:
		return string(e.Public)
	default:
		return e.Config
	}
}
