package mark

import (
	"os"

	"github.com/inturn-gateway/inturn/events"
)

// Of returns what the mark keeps of the records of one append.
func Of(records []events.Record, key *events.ReadingKey) (p Progress, revoked []Revocation) {
	for i := range records {
		r := &records[i]
		p.Event, p.Ticket = r.ID, max(p.Ticket, r.Ticket, r.LastTicket)
		if r.Kind != events.TokenRevoked && r.Kind != events.TokenRotated && r.Kind != events.SessionRevoked {
			continue
		}
		switch e, _ := key.Open(r); { // this key has just sealed it
		case e.Kind == events.TokenRotated:
			revoked = append(revoked, Replaced(e.Token)...)
		case e.Token != nil:
			for _, hash := range e.Token.Hashes() {
				revoked = append(revoked, Revocation{Token: hash})
			}
		case e.Session != "":
			revoked = append(revoked, Revocation{Session: e.Session})
		}
	}
	return p, revoked
}

// Replaced returns what the mark keeps of a token's rotations.
func Replaced(t *events.Token) (replaced []Revocation) {
	for _, hash := range t.Replaced() {
		replaced = append(replaced, Revocation{Token: hash, Replaced: true})
	}
	return replaced
}

// RevokedTokens returns, by SHA-256, the tokens that the mark at path knows to be revoked. It gives
// none if the file cannot be read. A gateway may be using the file.
func RevokedTokens(path string) map[string]bool {
	text, _ := os.ReadFile(path)
	tokens := map[string]bool{}
	for _, r := range parseRevocations(text) {
		if r.Token != "" && !r.Replaced {
			tokens[r.Token] = true
		}
	}
	return tokens
}
