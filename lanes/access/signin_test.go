package access

import (
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

func TestASignInNeedsItsKeyItsTokenAndItsTime(t *testing.T) {
	keys, start := events.NewKeys(), time.Now()
	inForce := func(tokenOfAlice string) Identities {
		return Identities{}.Next(Registry{Configured: []events.Token{
			{Name: "alice", Role: events.Reviewer, SHA256: events.HashToken(tokenOfAlice)},
			{Name: "bob", Role: events.Reviewer, SHA256: events.HashToken("b")},
		}}, keys, time.Now)
	}
	signIn := func(name string) SignedIn {
		who, _ := inForce("a").Authenticate(name[:1])
		made, err := NewSignIn(keys.SignInSecret(), who, start)
		if err != nil {
			t.Fatal(err)
		}
		return made
	}
	alice, bob := signIn("alice"), signIn("bob")
	for name, c := range map[string]struct {
		tokens Identities
		keys   *events.Keys
		given  SignedIn
		after  time.Duration
		want   string
	}{
		"just in time":     {inForce("a"), keys, alice, SignInLife - time.Second, "alice"},
		"too late":         {inForce("a"), keys, alice, SignInLife, ""},
		"a replaced token": {inForce("new"), keys, alice, 0, ""},
		"a rotated key":    {inForce("a"), keys.Rotated(), alice, 0, ""},
		"another's proof":  {inForce("a"), keys, SignedIn{alice.Claims, bob.Proof}, 0, ""},
		"an earlier proof": {inForce("a"), keys, SignedIn{signIn("alice").Claims, alice.Proof}, 0, ""},
		"nothing":          {inForce("a"), keys, SignedIn{}, 0, ""},
	} {
		if who, _, err := c.tokens.CheckSignIn(c.keys.SignInSecret(), c.given, start.Add(c.after)); who.Name != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s: got %q, %v", name, who.Name, err)
		}
	}
}
