package lanes

// HangUp is Withdraw for a ticket whose caller has gone. The cancellation records that cause, which
// frees the ticket's key.
type HangUp Withdraw

func (c HangUp) decide(d *decision) error {
	if err := Withdraw(c).decide(d); err != nil {
		return err
	}
	d.events[0].Via = ViaHangUp
	return nil
}
