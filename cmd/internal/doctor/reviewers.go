package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/mark"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/sso"
)

// expiresSoon is how long before a token expires it earns a warning.
const expiresSoon = 14 * 24 * time.Hour

// checkQuorums finds the calls that too few reviewers could approve. It learns of revoked tokens from the mark.
func (r *Report) checkQuorums(cfg *config.Config) {
	registry := cfg.Registry()
	registry.Revoked = mark.RevokedTokens(cfg.MarkFile)
	inForce, _ := registry.InForce()
	electorate := registry.Electorate(inForce)
	check := func(what, lane string, approval events.Approval, quorum int, named []string) {
		if approval == events.Allow || approval == events.Deny {
			return
		}
		if found := electorate.Count(lane, named, quorum, time.Now()); found < quorum {
			r.add(Warn, "reviewers", "the quorum of %s cannot be met: it needs %d, and %d can approve in lane %s; "+
				"add a reviewer who has the role review and that lane, replace a revoked or expired token, or lower the quorum", what, quorum, found, lane)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Actions)) {
		a := cfg.Actions[name]
		check("action "+name, a.Lane, a.Approval, a.Policy.Quorum, a.Policy.Reviewers)
		for _, c := range a.Conditions {
			named := c.Reviewers
			if named == nil {
				named = a.Policy.Reviewers
			}
			check("action "+name+" when `"+c.When.String()+"`", a.Lane, c.Approval, c.Quorum, named)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Targets)) {
		if t := cfg.Targets[name]; t.SetsQuorum || t.Policy.Reviewers != nil {
			check("target "+name, name, t.Unmatched, t.Policy.Quorum, t.Policy.Reviewers)
		}
	}
}

func (r *Report) checkExpiry(cfg *config.Config) {
	for i := range cfg.Tokens {
		if t := &cfg.Tokens[i]; !t.Expires.IsZero() && time.Until(t.Expires) < expiresSoon {
			r.add(Warn, "tokens", "the token of %s is good only until %s; replace it, and move its expires", t.Name, t.Expires.Format(time.RFC3339))
		}
	}
}

func (r *Report) checkProvider(ctx context.Context, cfg *config.Config) {
	if cfg.OIDC == nil {
		return
	}
	if err := sso.Probe(ctx, cfg.OIDC); err != nil {
		r.add(Fail, "oidc", "nobody can sign in: %.300v; check oidc.issuer", err)
	} else {
		r.add(OK, "oidc", "%s answers", cfg.OIDC.Issuer)
	}
	var unlinked []string
	for i := range cfg.Tokens {
		if t := &cfg.Tokens[i]; t.Has(events.Review) && t.Subject == "" {
			unlinked = append(unlinked, t.Name)
		}
	}
	if len(unlinked) > 0 {
		r.add(Warn, "oidc", "someone who has a token and also signs in counts twice in a quorum; if that can be so for %s, give them oidc_subject",
			strings.Join(unlinked, ", "))
	}
}
