package lanes

import (
	"fmt"

	"github.com/inturn-gateway/inturn/events"
)

// Dispatch records the next attempt of a ticket whose turn it is. Only then may it be sent.
type Dispatch struct {
	Ticket       uint64
	Precondition *events.Precondition // from the read just before it, if any
}

func (c Dispatch) decide(d *decision) error {
	t := d.Ticket(c.Ticket)
	switch {
	case t == nil:
		return ErrNotOpen
	case !t.awaitsAttempt():
		return ErrWrongState
	case !d.now.Before(t.Deadline):
		return ErrOverdue
	case d.Paused || d.Ahead(t.Number) != 0:
		return ErrNotInTurn
	}
	e := d.emit(events.Dispatched, t.Number, Actor{}, "")
	e.Attempt, e.Request, e.Precondition = t.Attempt+1, t.Accepted.Request, c.Precondition
	return nil
}

// Report records what a channel learned from an attempt or a poll.
type Report struct {
	Ticket   uint64
	Attempt  int
	Evidence events.Evidence
}

func (c Report) decide(d *decision) error {
	t, evidence := d.Ticket(c.Ticket), c.Evidence
	if t == nil || t.Phase == Idle || t.Attempt != c.Attempt {
		return ErrWrongState
	}
	e := d.emit(events.Concluded, t.Number, Actor{}, evidence.Detail)
	e.Attempt, e.Poll, e.Result = t.Attempt, evidence.Poll, evidence.Result
	if t.InDoubt && (evidence.Outcome == events.Failed || evidence.Outcome == events.Unknown) {
		e.Reason = fmt.Sprintf("an earlier attempt was sent and may have been applied; on attempt %d alone: %s", t.Attempt, evidence.Detail)
	}
	switch ended, pause := d.retry(t, evidence); {
	case evidence.Outcome == "":
		e.Kind = events.Polled
	case evidence.Outcome == events.Succeeded:
		e.Outcome = events.Succeeded
	case ended != "":
		e.Kind, e.Outcome, e.Pause = events.AttemptEnded, ended, events.Duration(pause)
	case t.InDoubt || evidence.Outcome == events.Unknown: // a later refusal says nothing about the attempt that may have arrived
		e.Outcome = t.outcomeInDoubt()
	default:
		e.Outcome = events.Failed
	}
	return nil
}

// Withdraw stops a ticket from being sent, or sent again, for a reason of the gateway's own.
type Withdraw struct {
	Ticket uint64
	Reason string
}

func (c Withdraw) decide(d *decision) error {
	switch t := d.Ticket(c.Ticket); {
	case t == nil:
		return ErrNotOpen
	case t.State.Unsent():
		d.emit(events.Cancelled, t.Number, Actor{Via: ViaGateway}, c.Reason)
	case t.awaitsAttempt():
		d.giveUp(t, c.Reason)
	default:
		return ErrWrongState
	}
	return nil
}

// giveUp closes a ticket between two attempts.
func (d *decision) giveUp(t *Ticket, why string) {
	e := d.emit(events.Concluded, t.Number, Actor{}, fmt.Sprintf("%s; not tried again: %s", t.Detail, why))
	e.Attempt, e.Outcome = t.Attempt, events.Failed
	if t.InDoubt {
		e.Outcome = t.outcomeInDoubt()
	}
}
