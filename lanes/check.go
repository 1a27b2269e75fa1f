package lanes

import "github.com/inturn-gateway/inturn/events"

// check says why e may not come next. It reads only clear headers.
func (l *Lane) check(e *events.Event) error {
	if err := l.checkSequence(e); err != nil {
		return err
	}
	switch e.Kind {
	case events.Accepted:
		return l.checkAdmission(e)
	case events.CardShown, events.Endorsed, events.Approved, events.Rejected, events.Expired, events.Cancelled,
		events.Granted, events.Dispatched, events.AttemptEnded, events.Polled, events.Concluded, events.Resolved,
		events.Previewed, events.Reopened, events.Checked:
		return l.checkTicket(e)
	case events.Erased:
		return l.checkErasure(e)
	case events.GrantEnded:
		if l.grantAt(e.Link) == nil {
			return violation(WholeLog, "no grant stands at position %d", e.Link)
		}
	case events.Paused, events.Resumed, events.Recovered:
	case events.LaneRegistered, events.Checkpointed, events.Configured, events.Restored, events.TokenCreated,
		events.TokenRevoked, events.TokenConfirmed, events.SecretSet, events.SecretRemoved, events.SessionEnded, events.SessionRevoked,
		events.ToolsAccepted,
		events.SignedOut, events.TokenRotated, events.PersonUpdated:
		if l.Name != events.ControlLane {
			return violation(WholeLog, "%s belongs in the control lane", e.Kind)
		}
	default:
		return violation(WholeLog, "%.40q is not a kind of event", e.Kind)
	}
	if e.Ticket != 0 {
		return violation(WholeLog, "%s is not about a ticket, yet names %d", e.Kind, e.Ticket)
	}
	return nil
}

func (l *Lane) checkSequence(e *events.Event) error {
	recovery := e.Kind == events.Recovered
	switch {
	case e.Lane != l.Name:
		return violation(WholeLog, "the event belongs to lane %.200q", e.Lane)
	case recovery && (e.Link != l.Position || e.Position <= l.Position || e.LastTicket < l.LastTicket):
		return violation(WholeLog, "the recovery does not continue from position %d and ticket %d", l.Position, l.LastTicket)
	case !recovery && e.Position != l.Position+1:
		return violation(WholeLog, "position %d follows position %d", e.Position, l.Position)
	case e.ID.Compare(l.LastID) <= 0:
		return violation(WholeLog, "id %s does not rise above %s", e.ID, l.LastID)
	case e.Epoch < l.Epoch:
		return violation(WholeLog, "a writer of epoch %d wrote after one of epoch %d", e.Epoch, l.Epoch)
	}
	return nil
}

func (l *Lane) checkAdmission(e *events.Event) error {
	switch {
	case l.Name == events.ControlLane:
		return violation(WholeLog, "the control lane has no tickets")
	case e.Ticket != l.NextTicket(e.LastTicket) || e.Ticket == 0:
		return violation(TicketFirst, "ticket %d was accepted after ticket %d", e.Ticket, l.LastTicket)
	case e.Read != l.Unordered():
		return violation(NoOvertaking, "ticket %d is in the wrong kind of lane: reads, and only reads, are unordered", e.Ticket)
	case e.WantsPreview && (e.Quorum == 0 || e.Read):
		return violation(SameRequest, "ticket %d wants a preview, and is no write that a reviewer decides", e.Ticket)
	case e.Request.IsZero():
		return violation(SameRequest, "ticket %d names no request", e.Ticket)
	}
	return nil
}

func (l *Lane) checkTicket(e *events.Event) error {
	t := l.Ticket(e.Ticket)
	switch {
	case e.Ticket == 0 || e.Ticket > l.LastTicket:
		return violation(TicketFirst, "ticket %d has the event %s before it was accepted", e.Ticket, e.Kind)
	case t == nil:
		return violation(OneDecision, "ticket %d has the event %s after it was final", e.Ticket, e.Kind)
	}
	switch e.Kind {
	case events.CardShown:
		if e.Ticket <= l.Shown {
			return violation(TicketFirst, "card %d was shown after card %d", e.Ticket, l.Shown)
		}
	case events.Endorsed, events.Approved:
		return l.checkVote(t, e)
	case events.Rejected, events.Expired, events.Cancelled:
		if !t.State.Unsent() || e.Kind == events.Rejected && t.State != Pending {
			return violation(OneDecision, "ticket %d was %s when it was %s", t.Number, e.Kind, t.State)
		}
	case events.Granted:
		return l.checkGrant(t, e)
	case events.Dispatched:
		return l.checkDispatch(t, e)
	case events.Previewed, events.Reopened:
		return t.checkPreview(e)
	case events.Checked, events.Resolved:
		return t.checkResolution(e)
	default:
		return t.checkEvidence(e)
	}
	return nil
}

func (l *Lane) checkVote(t *Ticket, e *events.Event) error {
	approval, quorum := e.Kind == events.Approved, t.Accepted.Quorum
	switch {
	case t.State != Pending:
		return violation(OneDecision, "ticket %d was %s when it was %s", t.Number, e.Kind, t.State)
	case e.Request != t.Accepted.Request:
		return violation(SameRequest, "ticket %d was %s for another request than was accepted", t.Number, e.Kind)
	case t.Reopened() && e.Link != 0:
		return violation(SameRequest, "ticket %d was reopened, and then approved by a grant", t.Number)
	case t.AwaitsPreview() && e.Link == 0:
		return violation(SameRequest, "ticket %d was %s before its card had its preview", t.Number, e.Kind)
	case approval && e.Link != 0:
		if g := l.grantAt(e.Link); g == nil || !g.fits(&t.Accepted.Header) {
			return violation(FullQuorum, "no grant at position %d covers ticket %d", e.Link, t.Number)
		}
	case approval && quorum == 0:
	case e.By.IsZero() || e.By == t.Accepted.By || t.votedBy(e.By):
		return violation(FullQuorum, "ticket %d has a vote that is not from a further reviewer", t.Number)
	case approval != (len(t.Votes)+1 >= quorum):
		return violation(FullQuorum, "ticket %d was %s with %d of %d votes", t.Number, e.Kind, len(t.Votes)+1, quorum)
	}
	return nil
}

func (l *Lane) checkDispatch(t *Ticket, e *events.Event) error {
	switch ahead := l.Ticket(l.Ahead(t.Number)); {
	case ahead != nil && ahead.State == Unknown:
		return violation(NoGuessing, "ticket %d was dispatched before the unknown ticket %d was resolved", t.Number, ahead.Number)
	case ahead != nil:
		return violation(NoOvertaking, "ticket %d was dispatched while ticket %d was %s", t.Number, ahead.Number, ahead.State)
	case t.State == Pending:
		return violation(SameRequest, "ticket %d was dispatched before it was approved", t.Number)
	case !t.awaitsAttempt() || e.Attempt != t.Attempt+1:
		return violation(SentOnce, "ticket %d was dispatched as attempt %d when attempt %d had left it %s", t.Number, e.Attempt, t.Attempt, t.State)
	case e.Request != t.Accepted.Request:
		return violation(SameRequest, "ticket %d was dispatched with another request than was approved", t.Number)
	case l.Paused:
		return violation(OneDecision, "ticket %d was dispatched while its lane was paused", t.Number)
	}
	return nil
}

// checkEvidence checks attempt-ended, polled and outcome.
func (t *Ticket) checkEvidence(e *events.Event) error {
	if t.State != Dispatched || e.Attempt != t.Attempt {
		return violation(SentOnce, "ticket %d has the event %s for attempt %d, which is not under way", t.Number, e.Kind, e.Attempt)
	}
	var supported bool
	switch {
	case e.Kind == events.Polled:
		supported = t.Phase != Idle
	case e.Kind == events.AttemptEnded:
		repeatable := e.Outcome == events.Failed || e.Outcome == events.Refused || e.Outcome == events.Unknown && t.Accepted.Idempotent
		if t.Phase != Sending || !repeatable {
			return violation(SentOnce, "ticket %d was set up for another attempt though it may have arrived", t.Number)
		}
		supported = true
	case e.Outcome == events.Succeeded:
		supported = t.Phase != Idle
	default:
		supported = e.Outcome == t.outcomeInDoubt() || e.Outcome == events.Failed && !t.InDoubt
	}
	if !supported {
		return violation(NoGuessing, "nothing before it supports this %s event of ticket %d", e.Kind, t.Number)
	}
	return nil
}
