package config

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/events"
)

// rules is how one kind of call is treated: those of an action, or a target's unmatched ones.
type rules struct {
	// Policy is what such a call gets, unless something about it makes that stricter.
	Policy            events.Policy
	IdempotencyHeader string
	Headers           map[string]string // fixed, by canonical name
	allowHeaders      []string
	askFields         []string
	setsQuorum        bool // the file gives it, as opposed to the default
}

func defaultRules(t *Target) rules {
	timeout := 30 * time.Second
	if t.IsSSH() {
		timeout = 10 * time.Minute
	}
	return rules{Policy: events.Policy{
		Approval:    events.Ask,
		Quorum:      1,
		Expires:     duration(time.Hour),
		StaleAfter:  duration(4 * time.Hour),
		Timeout:     duration(timeout),
		Attempts:    3,
		RetryWindow: duration(10 * time.Minute),
	}}
}

// rules lays what the file says over the inherited rules r.
func (at place) rules(t *Target, r rules, file *rulesFile) rules {
	p := &r.Policy
	p.Expires = cmp.Or(file.Expires, p.Expires)
	p.StaleAfter = cmp.Or(file.StaleAfter, p.StaleAfter)
	p.Timeout = cmp.Or(file.Timeout, p.Timeout)
	p.Attempts = cmp.Or(file.Attempts, p.Attempts)
	p.RetryWindow = cmp.Or(file.RetryWindow, p.RetryWindow)
	p.Outcomes = overlay(p.Outcomes, at.in("outcomes").outcomes(t, file.Outcomes))
	at.reviewers(p, file)
	r.setsQuorum = r.setsQuorum || file.Quorum > 0
	if t.IsSSH() {
		at.refuse("is for HTTP targets", "idempotency_header", "headers", "allow_headers", "ask_fields")
		return r
	}

	switch file.IdempotencyHeader {
	case "":
	case "none":
		r.IdempotencyHeader = ""
	default:
		r.IdempotencyHeader = at.in("idempotency_header").freeHeader(t, file.IdempotencyHeader)
	}
	fixed := map[string]string{}
	for name, value := range file.Headers {
		at := at.in("headers").in(name)
		if name = at.freeHeader(t, name); fixed[name] != "" {
			at.errorf("%s is given twice, in different letter case; keep one", name)
		}
		if fixed[name] = value; !httpguts.ValidHeaderFieldValue(value) {
			at.errorf("a header cannot hold a line break or control character; remove it")
		}
	}
	r.Headers = overlay(r.Headers, fixed)
	if _, clash := r.Headers[r.IdempotencyHeader]; clash && r.IdempotencyHeader != "" {
		at.in("headers").errorf("%s is the idempotency header, which differs for each ticket; remove it here", r.IdempotencyHeader)
	}
	for _, name := range file.AllowHeaders {
		r.allowHeaders = append(slices.Clip(r.allowHeaders), at.in("allow_headers").freeHeader(t, name))
	}
	for _, name := range file.AskFields {
		if name == "" || strings.ContainsAny(name, " []") {
			at.in("ask_fields").errorf("%q is not a field's name; write expand, which covers expand[] and expand[0] too", name)
		}
		r.askFields = append(slices.Clip(r.askFields), name)
	}
	return r
}

func (at place) reviewers(p *events.Policy, file *rulesFile) {
	p.Quorum = cmp.Or(file.Quorum, p.Quorum)
	if file.Reviewers != nil {
		p.Reviewers = slices.Compact(slices.Sorted(slices.Values(file.Reviewers)))
	}
	if p.Reviewers != nil && p.Quorum > len(p.Reviewers) {
		at.in("quorum").errorf("%d approvals cannot come from %d reviewers; lower quorum or add to reviewers", p.Quorum, len(p.Reviewers))
	}
	listed := slices.DeleteFunc(slices.Clone(at.config.Tokens), func(t events.Token) bool { return !t.Has(events.Review) })
	if file.Quorum > max(1, len(listed)) && p.Reviewers == nil {
		at.in("quorum").warnf("only reviewers in this file count for a quorum, and it lists %d who may decide; add to reviewers", len(listed))
	}
	for _, name := range file.Reviewers {
		at := at.in("reviewers")
		at.name(name)
		switch i := slices.IndexFunc(at.config.Tokens, func(t events.Token) bool { return t.Name == name }); {
		case i < 0:
			at.warnf("this file has no reviewer %q; nobody can decide under that name until it is listed under reviewers", name)
		case at.config.Tokens[i].Role != events.Reviewer:
			at.errorf("%s is an agent, and agents never decide; name a reviewer", name)
		case !at.config.Tokens[i].Has(events.Review):
			at.warnf("%s cannot decide without the role review; add it to their roles, or name another reviewer", name)
		}
	}
}

func (at place) outcomes(t *Target, file map[string]events.Outcome) map[int]events.Outcome {
	kind, lowest, highest := "an HTTP status", 200, 599
	if t.IsSSH() {
		kind, lowest, highest = "an exit status", 0, 255
	}
	outcomes := map[int]events.Outcome{}
	for key, outcome := range file {
		status, err := strconv.Atoi(key)
		if err != nil || status < lowest || status > highest || strconv.Itoa(status) != key {
			at.in(key).errorf("%q is not %s; write one number from %d to %d", key, kind, lowest, highest)
		}
		outcomes[status] = outcome
	}
	return outcomes
}

// headerName returns the canonical name of a header that a configuration may set.
func (at place) headerName(name string) string {
	name = http.CanonicalHeaderKey(name)
	if !httpguts.ValidHeaderFieldName(name) {
		at.errorf("%q is not a header's name; write it as in X-Api-Version", name)
	} else if isReserved(name) {
		at.errorf("only the gateway may set %s; remove it", name)
	}
	return name
}

// freeHeader is a headerName that the target's credential does not use.
func (at place) freeHeader(t *Target, name string) string {
	if name = at.headerName(name); t.Credential.sets(name) {
		at.errorf("%s carries the target's credential; remove it here", name)
	}
	return name
}

// overlay returns the entries of both maps and changes neither. Those of over win.
func overlay[K comparable, V any](under, over map[K]V) map[K]V {
	if len(over) == 0 {
		return under
	}
	both := map[K]V{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}
