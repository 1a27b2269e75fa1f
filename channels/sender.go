package channels

import (
	"context"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

// Sender reaches one target. It is safe for concurrent use, and nothing that it returns holds a secret.
type Sender interface {
	// Send sends a call at most once; whether to try again is the gateway's decision. The evidence is
	// never a guess: a call is unsent only on proof that nothing left, and without an answer that
	// settles it the outcome is unknown. The context ends at the policy's timeout.
	Send(context.Context, Dispatch) events.Evidence
	// Check reads the target's secrets and connects to it, but sends no call.
	Check(context.Context) error
	// Close releases what is idle. Calls in flight go on, and release theirs when they end.
	Close()
}

// Poller is a [Sender] whose work may outlast its call. Send then leaves the outcome empty, and
// Evidence.Poll holds the path to ask at.
type Poller interface {
	// Poll asks once whether the work has ended. The outcome is empty while it has not. Without a
	// usable answer Evidence.Poll is nil too, and Evidence.Detail says why.
	Poll(ctx context.Context, d Dispatch, path string) events.Evidence
}

// Persistent is a [Target] whose sender holds something that a reload should not restart, such as a process.
type Persistent interface {
	// SenderKey stands for all the settings that the sender uses. While a target keeps its name and
	// this key from one configuration to the next, it keeps its sender.
	SenderKey() string
}

// PublicValues is a [Target] that keeps values like secrets although they may be shown, such as a
// certificate. Those are not removed from answers.
type PublicValues interface {
	PublicValues() []secret.Source
}

// Env is what the gateway gives a sender.
type Env struct {
	Keys        *Keyring
	ResultBytes int // how much of an answer may be kept
}

// Dispatch is one attempt at one ticket.
type Dispatch struct {
	Lane    string
	Ticket  uint64
	Attempt int
	ID      events.ID // of the accepted event; it is the idempotency token
	Call    *events.Call
	Policy  *events.Policy
	Trace   *events.Trace // the caller's, or nil
	Outputs *Outputs      // see OfferOutput
	// Precondition, if set, is added to the call. Only a channel whose preview gave one gets one.
	Precondition *events.Precondition
	// Probe marks a call that package probe makes for the ticket. It must not carry the ticket's
	// labels, so that the target cannot take it for the ticket's own call.
	Probe bool
	// Permit, if set, is asked just before each write of the call to its socket, and must not block.
	// An error before the first byte leaves the call unsent, and a later one leaves it unknown.
	Permit func() error
	// Record is set if the policy's Until has Receipt. It returns once evidence without an outcome is
	// on disk, and only then may Send let the call take effect. From there on the gateway can poll, even
	// if it stops before Send returns.
	Record func(events.Evidence) error
	// Receiver, if set, takes the answer to a read as it arrives. A sender may ignore it.
	Receiver Receiver
}
