// Package channels sends calls to their targets, over HTTP and SSH, and reports the evidence.
//
// A call is sent at most once for each [Set.Send]; whether to try again is the gateway's decision.
// The verdict is never a guess: a call is unsent only on proof that nothing left, and without an
// answer that settles it the outcome is unknown. Credentials are added here, and are removed from
// whatever comes back.
package channels

import "github.com/inturn-gateway/inturn/events"

// Dispatch is one attempt at one ticket.
type Dispatch struct {
	Lane    string
	Ticket  uint64
	Attempt int
	ID      events.ID // of the accepted event; it is the idempotency token
	Call    *events.Call
	Policy  *events.Policy
	// Permit, if set, is asked just before each write of the call to its socket, and must not block.
	// An error before the first byte leaves the call unsent, and a later one leaves it unknown.
	Permit func() error
}
