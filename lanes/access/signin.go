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

// signInLife is how long a sign-in lasts unless its reviewer signs out.
const signInLife = 12 * time.Hour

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
func NewSignIn(secret []byte, id *Identity, now time.Time) (SignedIn, error) {
	claims, err := json.Marshal(signInClaims{events.SignIn{ID: rand.Text(), Until: now.Add(signInLife).UTC()}, id.Name})
	encoded := base64.RawURLEncoding.EncodeToString(claims)
	return SignedIn{Claims: encoded, Proof: prove(secret, id, encoded)}, err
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
	if id == nil || !hmac.Equal([]byte(given.Proof), []byte(prove(secret, id, given.Claims))) || !now.Before(claims.Until) {
		return Caller{}, events.SignIn{}, ErrNoToken
	}
	return Caller{Name: id.Name, Role: id.Role, identity: id}, claims.SignIn, nil
}

func prove(secret []byte, id *Identity, claims string) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(id.SHA256 + " " + claims))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
