package access

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
)

// Tokens that inturn makes have this prefix and length.
const (
	madePrefix = "inturn_"
	madeLength = len(madePrefix) + 26
)

// NewToken makes the token that an admin asks for, or refuses it. Only the hash of its secret is in
// the token.
func (r Registry) NewToken(asked api.NewToken, maker *Identity, now time.Time) (_ *events.Token, secret string, _ error) {
	if err := cmp.Or(r.checkNewToken(&asked), checkRoles(&asked)); err != nil {
		return nil, "", err
	}
	secret = newSecret()
	token := &events.Token{
		Name: asked.Name, Role: asked.Role, SHA256: events.HashToken(secret), Targets: asked.Targets, Actions: asked.Actions,
		CreatedBy: maker.Name, CreatedWith: maker.SHA256,
	}
	token.SetRoles(asked.Roles...)
	var err error
	if asked.Role == events.Reviewer {
		if token.Lanes, err = maker.View.lanes.within(asked.Lanes); err != nil {
			return nil, "", problem.BadInput("%v", err)
		}
	}
	token.Expires, err = expiry(asked.ExpiresIn, maker, now)
	return token, secret, err
}

func newSecret() string { return madePrefix + strings.ToLower(rand.Text()) }

func (r Registry) checkNewToken(asked *api.NewToken) error {
	inForce, _ := r.InForce()
	sameName := func(t events.Token) bool { return t.Name == asked.Name }
	switch {
	case !api.IsName(asked.Name):
		return problem.BadInput("%.200q cannot name a token; use only a-z, 0-9, - and _", asked.Name)
	case asked.Role != events.Agent && asked.Role != events.Reviewer:
		return problem.BadInput(`the role is %.40q; it must be "agent" or "reviewer"`, asked.Role)
	case asked.Role == events.Reviewer && len(asked.Targets)+len(asked.Actions) > 0:
		return problem.BadInput("only an agent can be limited to targets and actions; name an action's reviewers in the configuration")
	case asked.Role == events.Agent && len(asked.Lanes) > 0:
		return problem.BadInput("only a reviewer can be limited to lanes; limit an agent to targets and actions")
	case slices.Contains([]string{lanes.ViaPolicy, lanes.ViaGrant, lanes.ViaTimer, lanes.ViaGateway}, asked.Name):
		return problem.BadInput("%s is what the log calls a part of the gateway; choose another name", asked.Name)
	case slices.ContainsFunc(r.Configured, sameName):
		return api.Errorf(http.StatusConflict, "the configuration has the name %s; give it a new token there, or choose another name", asked.Name)
	case slices.ContainsFunc(inForce, sameName):
		return api.Errorf(http.StatusConflict, "%s has a token already; revoke it first, or choose another name", asked.Name)
	}
	return nil
}

func checkRoles(asked *api.NewToken) error {
	for _, role := range asked.Roles {
		switch {
		case asked.Role != events.Reviewer:
			return problem.BadInput(`only a reviewer has roles; leave them out, or ask for the role "reviewer"`)
		case !slices.Contains(events.ReviewerRoles(), role):
			return problem.BadInput("%.40q is not a reviewer's role; choose from %s", role, JoinRoles(events.ReviewerRoles(), ", "))
		}
	}
	return nil
}

// CheckRevocable refuses to revoke a token if that would leave no admin.
func (r Registry) CheckRevocable(t *events.Token) error {
	if left, _ := r.Without(t).InForce(); !Anyone(left, CreateToken) {
		return api.Errorf(http.StatusConflict, "without %s and the tokens made with it there would be no admin; "+
			"first give another reviewer in the configuration the role admin, or replace this token there", t.Name)
	}
	return nil
}
