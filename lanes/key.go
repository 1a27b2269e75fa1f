package lanes

import "net/http"

// FreesKey reports whether the ticket ended in a way that proves the call did nothing and that
// invites another try. Its key then names no ticket, and no repeat joins it.
func (t *Ticket) FreesKey() bool { return t.HungUp() || t.rateLimited() }

// HungUp reports whether the ticket was cancelled because its caller had gone.
func (t *Ticket) HungUp() bool { return t.State == Cancelled && t.Decision.Via == ViaHangUp }

// rateLimited reports whether the ticket failed on a 429, with no attempt in doubt before it.
func (t *Ticket) rateLimited() bool {
	return t.State == Failed && !t.InDoubt && t.Resolution == nil &&
		t.Result != nil && t.Result.Status == http.StatusTooManyRequests
}

// ViaHangUp is what Via says when a ticket is cancelled because its caller has gone.
const ViaHangUp = "hang-up"
