package mark

import "github.com/inturn-gateway/inturn/events"

// Of returns what the mark keeps of the records of one append.
func Of(records []events.Record, key *events.ReadingKey) (p Progress, revoked []Revocation) {
	for i := range records {
		r := &records[i]
		p.Event, p.Ticket = r.ID, max(p.Ticket, r.Ticket, r.LastTicket)
		if r.Kind != events.TokenRevoked && r.Kind != events.SessionRevoked {
			continue
		}
		switch e, _ := key.Open(r); { // this key has just sealed it
		case e.Token != nil:
			revoked = append(revoked, Revocation{Token: e.Token.SHA256})
		case e.Session != "":
			revoked = append(revoked, Revocation{Session: e.Session})
		}
	}
	return p, revoked
}
