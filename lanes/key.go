package lanes

// FreesKey reports whether the ticket ended in a way that proves the call did nothing and that
// invites another try. Its key then names no ticket, and no repeat joins it.
func (t *Ticket) FreesKey() bool { return t.State == Cancelled && t.Decision.Via == ViaHangUp }

// ViaHangUp is what Via says when a ticket is cancelled because its caller has gone.
const ViaHangUp = "hang-up"
