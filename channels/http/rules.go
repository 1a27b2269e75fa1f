package http

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// ruleKeys are the keys that a target hands down to its actions and to unmatched calls.
type ruleKeys struct {
	channels.OutcomeKeys
	IdempotencyHeader string            `json:"idempotency_header,omitzero" jsonschema:"A header by which the target recognises a repeat, so that a lost answer is retried."`
	Headers           map[string]string `json:"headers,omitzero" jsonschema:"Fixed headers, shown on the card."`
	AllowHeaders      yamlfile.List     `json:"allow_headers,omitzero" jsonschema:"Headers that an agent may set without making the call ask."`
	AskFields         yamlfile.List     `json:"ask_fields,omitzero" jsonschema:"Fields of the query or the body that make a call ask, whatever its approval."`
}

// rules say what is added to one kind of call, and what makes it ask: for an action's calls, or for
// a target's unmatched ones.
type rules struct {
	idempotencyHeader string
	headers           map[string]string // fixed, by canonical name
	allowHeaders      []string
	askFields         []string
	graphQL           bool // the fields of a GraphQL document count too
}

// readRules lays what the keys say over the inherited rules r and the policy.
func (t *Target) readRules(at yamlfile.Pos, r rules, keys *ruleKeys, policy *events.Policy) rules {
	keys.ReadOutcomes(at, policy, "an HTTP status", 200, 599)
	switch keys.IdempotencyHeader {
	case "":
	case "none":
		r.idempotencyHeader = ""
	default:
		r.idempotencyHeader = t.freeHeader(at.In("idempotency_header"), keys.IdempotencyHeader)
	}
	fixed := map[string]string{}
	for name, value := range keys.Headers {
		at := at.In("headers").In(name)
		if name = t.freeHeader(at, name); fixed[name] != "" {
			at.Errorf("%s is given twice, in different letter case; keep one", name)
		}
		if fixed[name] = value; !httpguts.ValidHeaderFieldValue(value) {
			at.Errorf("a header cannot hold a line break or control character; remove it")
		}
	}
	r.headers = channels.Overlay(r.headers, fixed)
	if _, clash := r.headers[r.idempotencyHeader]; clash && r.idempotencyHeader != "" {
		at.In("headers").Errorf("%s is the idempotency header, which differs for each ticket; remove it here", r.idempotencyHeader)
	}
	for _, name := range keys.AllowHeaders {
		r.allowHeaders = append(slices.Clip(r.allowHeaders), t.freeHeader(at.In("allow_headers"), name))
	}
	for _, name := range keys.AskFields {
		if name == "" || strings.ContainsAny(name, " []") {
			at.In("ask_fields").Errorf("%q is not a field's name; write expand, which covers expand[] and expand[0] too", name)
		}
		r.askFields = append(slices.Clip(r.askFields), name)
	}
	return r
}

// headerName returns the canonical name of a header that a configuration may set.
func headerName(at yamlfile.Pos, name string) string {
	name = http.CanonicalHeaderKey(name)
	if !httpguts.ValidHeaderFieldName(name) {
		at.Errorf("%q is not a header's name; write it as in X-Api-Version", name)
	} else if isReserved(name) {
		at.Errorf("only the gateway may set %s; remove it", name)
	}
	return name
}

// freeHeader is a headerName that the target's credential does not use.
func (t *Target) freeHeader(at yamlfile.Pos, name string) string {
	if name = headerName(at, name); t.Credential.sets(name) {
		at.Errorf("%s carries the target's credential; remove it here", name)
	}
	return name
}
