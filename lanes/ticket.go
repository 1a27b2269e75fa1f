package lanes

import (
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Ticket is the state that one ticket's events lead to. A Ticket never changes; an event makes a new one.
// What comes from the bodies of events is empty for a reader without the key.
type Ticket struct {
	Number   uint64
	State    State
	Accepted *events.Event
	Votes    []*events.Event // the endorsements
	// Decision is the approval or rejection, or the expiry or cancellation that came after it.
	Decision   *events.Event
	Resolution *events.Event
	Previewed  *events.Event // the previewed or reopened event that holds the card's preview
	// Baseline is the run of the check before the send, and Checked the latest one after it.
	Baseline, Checked *events.Event
	Precondition      *events.Precondition // what its latest attempt carries

	Attempt int
	Phase   Phase
	InDoubt bool // an earlier attempt may have arrived
	// Inherited says that one node of a cluster began an attempt and another recorded its end.
	Inherited bool
	epoch     uint64 // of its last event

	ChangedAt   time.Time // when it entered its state
	FirstSentAt time.Time
	PhaseSince  time.Time
	Deadline    time.Time // when it ends if nothing more is sent; zero if it has no such time
	retryAt     time.Time

	Detail string
	Result *events.Result
	Poll   *events.Poll
	Erased bool // its request or its answer is gone
}

// Phase is where a dispatched ticket stands.
type Phase int

// The phases.
const (
	Idle    Phase = iota // no attempt is under way
	Sending              // an attempt is recorded and has no answer yet
	Polling              // the target took the call and is still at work
)

// Fold returns the ticket that these events make, which Apply has taken before. It gives nil if
// they do not start with the acceptance.
func Fold(history []*events.Event) *Ticket {
	if len(history) == 0 || history[0].Kind != events.Accepted {
		return nil
	}
	t := new(Ticket)
	for _, e := range history {
		t = t.after(e)
	}
	return t
}

// Admission returns what was frozen when the ticket was accepted. It needs the key.
func (t *Ticket) Admission() *events.Admission { return t.Accepted.Admission }

// Caller returns the name of the ticket's agent. It needs the key.
func (t *Ticket) Caller() string { return t.Accepted.Actor }

// Digest returns the name of the ticket's card. It needs the key.
func (t *Ticket) Digest() string {
	if t.Previewed != nil {
		return events.PreviewedDigest(t.callDigest(), t.Previewed.ID)
	}
	return t.callDigest()
}

// callDigest is the digest without the preview. It will do for any decision but an approval.
func (t *Ticket) callDigest() string {
	return events.Digest(t.Accepted.Lane, t.Number, t.Admission().Fingerprint)
}

// RetryAt returns the earliest time for the next attempt, which is zero for the first.
func (t *Ticket) RetryAt() time.Time { return t.retryAt }

func (t *Ticket) awaitsAttempt() bool {
	return t.State == Approved || t.State == Dispatched && t.Phase == Idle
}

func (t *Ticket) votedBy(reviewer events.Pseudonym) bool {
	return slices.ContainsFunc(t.Votes, func(vote *events.Event) bool { return vote.By == reviewer })
}

// after returns the ticket as it stands after an event.
func (t *Ticket) after(e *events.Event) *Ticket {
	next := *t
	next.Inherited, next.epoch = t.Inherited || t.Phase == Sending && e.Epoch != t.epoch, e.Epoch
	next.Erased = t.Erased || e.Erased || e.Kind == events.Erased
	switch e.Kind {
	case events.Accepted:
		next.Number, next.State, next.Accepted = e.Ticket, Pending, e
	case events.Endorsed:
		next.Votes = append(slices.Clip(t.Votes), e)
	case events.Approved, events.Rejected, events.Expired, events.Cancelled:
		next.State, next.Decision = State(e.Kind), e
	case events.Previewed:
		next.Previewed = e
	case events.Reopened:
		next.State, next.Previewed, next.Votes, next.Decision = Pending, e, nil, nil
		next.Baseline, next.Result, next.Detail = nil, nil, ""
	case events.Checked:
		if t.State == Unknown {
			next.Checked = e
		} else {
			next.Baseline = e
		}
	case events.Dispatched:
		next.State, next.Phase, next.Attempt = Dispatched, Sending, e.Attempt
		if t.State == Approved {
			next.FirstSentAt = e.Time
		}
		if !t.InDoubt { // the refusal of an earlier attempt is no answer to this one
			next.Result, next.Precondition = nil, e.Precondition
		}
	case events.AttemptEnded:
		next.Phase, next.InDoubt = Idle, t.InDoubt || e.Outcome == events.Unknown
		next.retryAt = e.Pause.After(e.Time)
		next.keepEvidence(e)
	case events.Polled:
		next.Phase, next.InDoubt = Polling, false
		next.keepEvidence(e)
	case events.Concluded:
		next.State, next.Phase = State(e.Outcome), Idle
		next.keepEvidence(e)
	case events.Resolved:
		next.State, next.Resolution = resolvedState(e.Resolution), e
	case events.Recovered:
		next.State, next.Phase = State(t.outcomeInDoubt()), Idle
		next.Detail = "this ticket was open where the lane was restored or recovered, so the log cannot say whether it was sent"
	}
	if next.State != t.State {
		next.ChangedAt = e.Time
	}
	if next.Phase != t.Phase {
		next.PhaseSince = e.Time
	}
	next.Deadline = next.deadline()
	return &next
}

func (t *Ticket) keepEvidence(e *events.Event) {
	t.Detail = e.Reason
	if e.Result != nil {
		t.Result = e.Result
	}
	if e.Poll != nil {
		t.Poll = e.Poll
	}
}

// outcomeInDoubt is the outcome of a call that may or may not have arrived.
func (t *Ticket) outcomeInDoubt() events.Outcome {
	if t.Accepted.Read {
		return events.Failed
	}
	return events.Unknown
}

func (t *Ticket) deadline() time.Time {
	switch a := t.Admission(); {
	case a == nil:
		return time.Time{}
	case t.State == Pending:
		return a.Policy.Expires.After(t.ChangedAt)
	case t.State == Approved:
		return a.Policy.StaleAfter.After(t.ChangedAt)
	case t.awaitsAttempt():
		return a.Policy.RetryWindow.After(t.FirstSentAt)
	default:
		return time.Time{}
	}
}

// resolvedState returns the state that a resolution leads to, or "" if there is no such resolution.
func resolvedState(r events.Resolution) State {
	switch r {
	case events.Applied:
		return Succeeded
	case events.NotApplied:
		return Failed
	case events.Abandon:
		return Abandoned
	default:
		return ""
	}
}
