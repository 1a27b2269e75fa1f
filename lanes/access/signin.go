package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
)

// SignInLife is how long a sign-in lasts unless its reviewer signs out.
const SignInLife = 12 * time.Hour

// SignedIn stands in for a reviewer's token in one browser. No node keeps it: any that has the key
// file can check it, so it outlasts a restart and a takeover. Neither half is of use without the other.
type SignedIn struct {
	Claims string // who signed in, and until when
	Proof  string // a MAC of the claims and of that reviewer's token
}

type signInClaims struct {
	events.SignIn
	Name string `json:"name"`
}

// NewSignIn signs in the holder of a token.
func NewSignIn(secret []byte, who Caller, now time.Time) (SignedIn, error) {
	claims, err := json.Marshal(signInClaims{events.SignIn{ID: rand.Text(), Until: now.Add(SignInLife).UTC()}, who.Name})
	encoded := base64.RawURLEncoding.EncodeToString(claims)
	return SignedIn{Claims: encoded, Proof: prove(secret, who.hash, encoded)}, err
}

// CheckSignIn returns the caller behind a sign-in, and what names it in the log. It refuses one
// that has run out, or whose token is not in force. It knows nothing of signing out.
func (s Identities) CheckSignIn(secret []byte, given SignedIn, now time.Time) (Caller, events.SignIn, error) {
	var claims signInClaims
	decoded, err := base64.RawURLEncoding.DecodeString(given.Claims)
	if err != nil || json.Unmarshal(decoded, &claims) != nil {
		return Caller{}, events.SignIn{}, ErrNoToken
	}
	id := s.Named(claims.Name)
	if id == nil || !now.Before(claims.Until) {
		return Caller{}, events.SignIn{}, ErrNoToken
	}
	for _, hash := range id.secrets() {
		if hmac.Equal([]byte(given.Proof), []byte(prove(secret, hash, given.Claims))) {
			return Caller{Name: id.Name, Role: id.Role, identity: id, hash: hash}, claims.SignIn, nil
		}
	}
	return Caller{}, events.SignIn{}, ErrNoToken
}

func prove(secret []byte, tokenHash, claims string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(tokenHash + " " + claims))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
