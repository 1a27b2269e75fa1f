package lanes

import (
	"errors"

	"github.com/inturn-gateway/inturn/events"
)

// Why an approval of a ticket with a preview can be refused.
var (
	ErrNoPreviewYet = errors.New("the preview is still being taken")
	ErrNoDigest     = errors.New("the approval does not say which preview it is for")
)

// AwaitsPreview reports whether the ticket is pending and its card still lacks its preview.
func (t *Ticket) AwaitsPreview() bool {
	return t.State == Pending && t.Accepted.WantsPreview && t.Previewed == nil
}

// Reopened reports whether the ticket has lost an approval because its resource changed.
func (t *Ticket) Reopened() bool { return t.Previewed != nil && t.Previewed.Kind == events.Reopened }

// Unapplied reports whether the ticket awaits an attempt, and no earlier one can have had an effect.
// Only then does a look at the target show it as it is without this call.
func (t *Ticket) Unapplied() bool { return t.awaitsAttempt() && !t.InDoubt }

// ApprovedState returns the state of the resource that a reviewer approved the call for. It is
// empty if nothing was read, or if no reviewer decided this very ticket. It needs the key.
func (t *Ticket) ApprovedState() string {
	if t.Previewed == nil || t.Previewed.Preview == nil || t.Decision == nil || t.Decision.Link != 0 {
		return ""
	}
	return t.Previewed.Preview.State
}

// checkDigest holds an approval to the preview that its reviewer saw.
func (t *Ticket) checkDigest(digest string) error {
	switch {
	case !t.Accepted.WantsPreview:
		return nil
	case t.Previewed == nil:
		return ErrNoPreviewYet
	case digest == "":
		return ErrNoDigest
	case digest != t.Digest():
		return ErrWrongDigest
	}
	return nil
}

// AddPreview puts its first preview on a pending ticket's card.
type AddPreview struct {
	Ticket  uint64
	Preview *events.Preview
	Behind  uint64 // the head of the lane when the resource was read, if that was another ticket
}

func (c AddPreview) decide(d *decision) error {
	if t := d.Ticket(c.Ticket); t == nil || !t.AwaitsPreview() {
		return ErrWrongState
	}
	e := d.emit(events.Previewed, c.Ticket, Actor{}, "")
	e.Preview, e.WaitingFor = c.Preview, c.Behind
	return nil
}

// Reopen makes a ticket pending again, in its place, with a new preview and no votes.
type Reopen struct {
	Ticket  uint64
	Preview *events.Preview
	Reason  string
}

func (c Reopen) decide(d *decision) error {
	if t := d.Ticket(c.Ticket); t == nil || !t.Unapplied() || t.Previewed == nil {
		return ErrWrongState
	}
	d.emit(events.Reopened, c.Ticket, Actor{Via: ViaGateway}, c.Reason).Preview = c.Preview
	return nil
}

// checkPreview judges previewed and reopened.
func (t *Ticket) checkPreview(e *events.Event) error {
	switch {
	case e.Kind == events.Previewed && !t.AwaitsPreview():
		return violation(SameRequest, "ticket %d was given a preview that it did not wait for", t.Number)
	case e.Kind == events.Reopened && (!t.Unapplied() || t.Previewed == nil):
		return violation(OneDecision, "ticket %d was reopened, though it has no approved preview or may have been applied", t.Number)
	}
	return nil
}
