package events

// Person is someone who has signed in through an OpenID provider, as the provider last described them.
type Person struct {
	Issuer  string   `json:"issuer"`
	Subject string   `json:"subject"`
	Name    string   `json:"name"`            // fixed at the first sign-in, and unlike any other name
	Groups  []string `json:"groups,omitzero"` // as the provider names them, sorted
	// Key stands where a token's SHA-256 does. Revoking it ends the person's sign-ins and approvals.
	Key string `json:"key"`
	// Unconfirmed says that the provider has said nothing of them for too long, so they may have left.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
}

// Account identifies a person at their provider.
type Account struct{ Issuer, Subject string }

// Account returns what identifies the person.
func (p *Person) Account() Account { return Account{p.Issuer, p.Subject} }
