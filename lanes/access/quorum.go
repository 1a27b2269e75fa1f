package access

import (
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Electorate is everyone who could approve a call, now or by signing in.
type Electorate struct {
	voters []voter
}

type voter struct {
	name    string // empty for the members of a provider's group, of whom there may be any number
	view    View
	runTime bool
	expires time.Time
}

// Electorate returns those who could vote with the tokens in force. The provider says who is in its
// groups only as they sign in, so each is taken to have enough members.
func (r Registry) Electorate(inForce []events.Token) Electorate {
	var e Electorate
	add := func(t events.Token) {
		if t.Has(events.Review) && !t.Suspended && !t.Unconfirmed {
			e.voters = append(e.voters, voter{t.Name, ViewOf(&t), t.CreatedBy != "", t.Expires})
		}
	}
	for _, t := range inForce {
		add(t)
	}
	accounts := []events.Token{{Role: events.Reviewer}}
	for _, t := range r.Configured {
		if t = r.rotated(t); t.Subject != "" && !r.isRevoked(&t) {
			t.Expires = time.Time{}
			accounts = append(accounts, t)
		}
	}
	for _, account := range accounts {
		inAll := account
		for i := range r.Groups {
			if g := &r.Groups[i]; g.OIDC != "" {
				add(g.Join(account))
				inAll = g.Join(inAll)
			}
		}
		add(account)
		add(inAll)
	}
	return e
}

// Count says how many different people, up to the quorum, could approve a call in a lane. The lane may be a template.
func (e Electorate) Count(lane string, named events.Reviewers, quorum int, now time.Time) int {
	var found []string
	for i := 0; i < len(e.voters) && len(found) < quorum; i++ {
		switch v := &e.voters[i]; {
		case v.runTime && quorum > 1, !v.expires.IsZero() && !now.Before(v.expires), !v.view.isAmong(named), !v.view.MayReach(lane):
		case v.name == "":
			return quorum
		case !slices.Contains(found, v.name):
			found = append(found, v.name)
		}
	}
	return len(found)
}
