package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// defaultPolicy is where a target's policy starts. Its channel gives the timeout.
func defaultPolicy() events.Policy {
	return events.Policy{
		Approval:    events.Ask,
		Quorum:      1,
		Expires:     events.Duration(time.Hour),
		StaleAfter:  events.Duration(4 * time.Hour),
		Attempts:    3,
		RetryWindow: events.Duration(10 * time.Minute),
	}
}

// rules lays what the file says over an inherited policy.
func (at location) rules(p *events.Policy, file *rulesFile) {
	p.Expires = cmp.Or(file.Expires, p.Expires)
	p.StaleAfter = cmp.Or(file.StaleAfter, p.StaleAfter)
	p.Timeout = cmp.Or(file.Timeout, p.Timeout)
	p.Attempts = cmp.Or(file.Attempts, p.Attempts)
	p.RetryWindow = cmp.Or(file.RetryWindow, p.RetryWindow)
	at.reviewers(p, file)
}

func (at location) reviewers(p *events.Policy, file *rulesFile) {
	p.Quorum = cmp.Or(file.Quorum, p.Quorum)
	if file.Reviewers != nil {
		p.Reviewers = slices.Compact(slices.Sorted(slices.Values(file.Reviewers)))
	}
	if p.Reviewers != nil && p.Quorum > events.Reviewers(p.Reviewers).Most() {
		at.in("quorum").Errorf("%d approvals cannot come from %d reviewers; lower quorum or add to reviewers", p.Quorum, len(p.Reviewers))
	}
	listed := slices.DeleteFunc(at.config.Callers(), func(t events.Token) bool { return !t.Has(events.Review) })
	if file.Quorum > max(1, len(listed)) && p.Reviewers == nil && at.config.OIDC == nil {
		at.in("quorum").Warnf("only reviewers in this file count for a quorum, and it lists %d who may decide; add to reviewers", len(listed))
	}
	for _, name := range file.Reviewers {
		at := at.in("reviewers")
		if group, isGroup := strings.CutPrefix(name, events.GroupPrefix); isGroup {
			at.Known("group", []string{group}, at.config.groupNames())
			continue
		}
		at.Name(name)
		switch i := slices.IndexFunc(at.config.Tokens, func(t events.Token) bool { return t.Name == name }); {
		case i < 0 && at.config.Group(name) != nil:
			at.Errorf("%s is a group; write %q", name, events.GroupPrefix+name)
		case i < 0:
			at.Warnf("this file has no reviewer %q; nobody can decide under that name until it is listed under reviewers", name)
		case at.config.Tokens[i].Role != events.Reviewer:
			at.Errorf("%s is an agent, and agents never decide; name a reviewer", name)
		case !at.config.Tokens[i].Has(events.Review):
			at.Warnf("%s cannot decide without the role review; add it to their roles, or name another reviewer", name)
		}
	}
}
