package access

import (
	"net/http"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// Rotate returns a token with a new secret, for a caller who has passed CheckRotator. All else about
// it stays, so its tickets, grants and approvals stand, and so do the tokens that were made with it.
func Rotate(id, by *Identity, asked api.Rotation, now time.Time) (_ *events.Token, secret string, _ error) {
	if err := checkRotatable(id, by); err != nil {
		return nil, "", err
	}
	if asked.Overlap < 0 || time.Duration(asked.Overlap) > api.MaxOverlap {
		return nil, "", problem.BadInput("the overlap is %s; give a length of time up to %s, such as 1h", asked.Overlap, api.MaxOverlap)
	}
	token, secret := id.Token, newSecret()
	rotation := &events.Rotation{OverlapUntil: earlier(asked.Overlap.After(now).UTC(), id.Expires)}
	if old := id.Rotation; old != nil {
		rotation.Hashes, rotation.Expires = slices.Clone(old.Hashes), old.Expires
	}
	rotation.Hashes = append(rotation.Hashes, events.HashToken(secret))
	if asked.ExpiresIn != 0 {
		var err error
		if rotation.Expires, err = expiry(asked.ExpiresIn, by, now); err != nil {
			return nil, "", err
		}
		token.Expires = rotation.Expires
	} else if id.expired(now) {
		return nil, "", api.Errorf(http.StatusConflict, "the token of %s has expired; give the new one a life with --expires", id.Name)
	}
	token.Rotation = rotation
	return &token, secret, nil
}

// CheckRotator refuses to let a reviewer who is no admin rotate a token of another name.
func CheckRotator(by *Identity, name string) error {
	if by.Name != name && !by.Has(events.Admin) {
		return api.Errorf(http.StatusForbidden, "rotating another's token needs the role admin; without it you can rotate only that of %s", by.Name)
	}
	return nil
}

// checkRotatable keeps a rotation, whose caller learns the new secret, from giving that caller
// another's vote or lanes.
func checkRotatable(id, by *Identity) error {
	switch {
	case id.SignsIn:
		return api.Errorf(http.StatusConflict, "%s signs in through the OpenID provider, and has no token to rotate", id.Name)
	case id.Suspended:
		return api.Errorf(http.StatusConflict, "the token of %s is suspended; confirm it first, or revoke it", id.Name)
	case id.SHA256 == by.SHA256, id.Role == events.Agent:
		return nil
	case !id.MadeAtRunTime():
		return api.Errorf(http.StatusForbidden, "whoever rotates the token of %s could vote in their name, so only that token can do it; "+
			"ask them to, or give them a new token in the configuration", id.Name)
	case !by.View.AllLanes() && id.CreatedBy != by.Name:
		return api.Errorf(http.StatusForbidden, "%s may see lanes that you may not; ask an admin who has no lanes limit", id.Name)
	}
	return nil
}

// expiry returns when a token that lives so long, or with 0 for ever, expires. It is never after the
// token that asks for it.
func expiry(life events.Duration, by *Identity, now time.Time) (time.Time, error) {
	switch {
	case life < 0:
		return time.Time{}, problem.BadInput("a token cannot expire in %s; give a length of time such as 30d", life)
	case life == 0:
		return by.Expires, nil
	default:
		return earlier(life.After(now).UTC(), by.Expires), nil
	}
}

// earlier takes a zero limit for none.
func earlier(t, limit time.Time) time.Time {
	if !limit.IsZero() && limit.Before(t) {
		return limit
	}
	return t
}

// rotated returns a token as its rotations have left it. The configuration may name it by any secret that it has had.
func (r Registry) rotated(t events.Token) events.Token {
	last, found := r.Rotated[t.Name]
	if !found || !slices.Contains(last.Hashes(), t.SHA256) {
		return t
	}
	t.SHA256, t.Rotation = last.SHA256, last.Rotation
	if !t.Rotation.Expires.IsZero() {
		t.Expires = t.Rotation.Expires
	}
	return t
}

func (r Registry) isRevoked(t *events.Token) bool {
	return slices.ContainsFunc(t.Hashes(), func(hash string) bool { return r.Revoked[hash] })
}
