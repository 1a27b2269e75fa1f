package lanes

import (
	"errors"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Why a command can be refused. A refused command records nothing.
var (
	ErrNotOpen         = errors.New("the ticket is not open")
	ErrWrongState      = errors.New("the ticket's state does not allow this")
	ErrOverdue         = errors.New("the ticket's time is up")
	ErrWrongDigest     = errors.New("the digest is not this card's")
	ErrNotReviewer     = errors.New("the action names other reviewers")
	ErrRunTimeReviewer = errors.New("the action needs reviewers that the configuration lists")
	ErrAlreadyVoted    = errors.New("this reviewer has approved already")
	ErrNotInTurn       = errors.New("it is not the ticket's turn")
)

// What Via says when the gateway itself acts.
const (
	ViaPolicy  = "policy"
	ViaGrant   = "grant"
	ViaTimer   = "timer"
	ViaGateway = "gateway"
)

// Actor is whoever gives a command.
type Actor struct {
	Name      string
	Via       string
	Pseudonym events.Pseudonym
}

// Command is something asked of a lane.
type Command interface {
	decide(d *decision) error
}

// Decide returns the events that a command leads to at time now, and leaves the lane as it is. The
// caller gives each an id and an epoch, records them and applies them.
func Decide(l *Lane, c Command, now time.Time) ([]*events.Event, error) {
	d := decision{Lane: l, now: now.UTC().Truncate(time.Millisecond)}
	if err := c.decide(&d); err != nil {
		return nil, err
	}
	return d.events, nil
}

// decision gathers the events of one command.
type decision struct {
	*Lane
	now    time.Time
	events []*events.Event
}

func (d *decision) emit(kind events.Kind, ticket uint64, by Actor, reason string) *events.Event {
	e := &events.Event{
		Header: events.Header{
			Lane: d.Name, Position: d.Position + uint64(len(d.events)) + 1, Time: d.now,
			Kind: kind, Ticket: ticket, By: by.Pseudonym,
		},
		Body: events.Body{Actor: by.Name, Via: by.Via, Reason: reason},
	}
	d.events = append(d.events, e)
	return e
}

// find returns the open ticket that a command is about, if its state is one that allowed accepts.
func (d *decision) find(number uint64, digest string, allowed func(State) bool) (*Ticket, error) {
	switch t := d.Ticket(number); {
	case t == nil:
		return nil, ErrNotOpen
	case !allowed(t.State):
		return nil, ErrWrongState
	case t.State.Unsent() && !d.now.Before(t.Deadline):
		return nil, ErrOverdue
	case digest != "" && digest != t.Digest() && digest != t.callDigest():
		return nil, ErrWrongDigest
	default:
		return t, nil
	}
}

func only(state State) func(State) bool { return func(s State) bool { return s == state } }
