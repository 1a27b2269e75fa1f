package api

import "time"

// NewSignIn asks to sign in through the gateway's OpenID provider.
type NewSignIn struct {
	// Port is where the caller listens on 127.0.0.1. The browser is sent there with code and state.
	Port uint16 `json:"port,omitzero"`
}

// PendingSignIn is a sign-in that has begun.
type PendingSignIn struct {
	URL      string `json:"url"`      // for the person to open
	State    string `json:"state"`    // comes back with the code
	Verifier string `json:"verifier"` // a secret, without which the code is of no use
}

// SignInCode finishes a sign-in.
type SignInCode struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier"`
}

// SignInToken is a bearer token that lasts as long as a sign-in.
type SignInToken struct {
	Name      string    `json:"name"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}
