// Package api holds the wire types that every front end shares: HTTP, NATS, MCP and the CLI's --json.
//
// They are written for github.com/go-json-experiment/json, which refuses repeated members and
// broken UTF-8 and keeps a request's JSON body byte for byte.
package api

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
)

// Headers that carry a caller's session, on HTTP and NATS alike.
const (
	SessionHeader = "Inturn-Session"
	// ProcessHeader is the caller's claim about its process: an events.Process as ASCII JSON.
	ProcessHeader = "Inturn-Process"
)

// UnservedHeader marks the 503 of a node that passed the request to no gateway, so it had no effect.
const UnservedHeader = "Inturn-Unserved"

// Request is what an agent asks for: an HTTP call (Target, Method, Path), an SSH command (Target,
// Command), SQL (Target, Select or Execute) or a named action (Action, Params).
type Request struct {
	Target string            `json:"target,omitzero"`
	Action string            `json:"action,omitzero"`
	Params map[string]string `json:"params,omitzero"`

	Method  string            `json:"method,omitzero"`
	Path    string            `json:"path,omitzero"`
	Query   map[string]string `json:"query,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`

	// At most one of these is the body.
	JSON       jsontext.Value    `json:"json,omitzero"`
	Form       map[string]string `json:"form,omitzero"`
	Body       string            `json:"body,omitzero"`
	BodyBase64 []byte            `json:"body_base64,omitzero"`

	Command     string `json:"command,omitzero"`
	Stdin       string `json:"stdin,omitzero"`
	StdinBase64 []byte `json:"stdin_base64,omitzero"`

	SQL

	Tool      string         `json:"tool,omitzero"` // of an MCP target, or one of MCPReads
	Arguments jsontext.Value `json:"arguments,omitzero"`

	Reason string `json:"reason,omitzero"` // shown on the card
	// Key names the request: the same key from the same agent gives the same ticket.
	Key string `json:"key,omitzero"`
	// After lists refs of the agent's earlier tickets that must succeed before this one is sent.
	After   []string        `json:"after,omitzero"`
	Timeout events.Duration `json:"timeout,omitzero"` // for one attempt; the action's is the cap
	// Read claims that the call changes nothing. Such a call always asks, and waits for no lane.
	Read bool `json:"read,omitzero"`

	// The caller's W3C trace context. It is recorded and passed on, and is no part of the call.
	Traceparent string `json:"traceparent,omitzero"`
	Tracestate  string `json:"tracestate,omitzero"`
}

// Decision is the body of an approval, a rejection or a cancellation.
type Decision struct {
	Digest string `json:"digest,omitzero"` // if set, it must be the card's
	Reason string `json:"reason,omitzero"`
	// For, on an approval, also approves the agent's waiting and later calls in the lane for so long.
	For events.Duration `json:"for,omitzero"`
}

// Resolution is a reviewer's finding on a ticket whose outcome is unknown.
type Resolution struct {
	As     events.Resolution `json:"as"`
	Reason string            `json:"reason"`
	Digest string            `json:"digest,omitzero"`
	// OldNodeDead states that the cluster node which was sending the call will never run again.
	OldNodeDead bool `json:"old_node_dead,omitzero"`
}

// Range selects the tickets From to To of a lane, both included, to reject or cancel in one step.
type Range struct {
	From   uint64 `json:"from"`
	To     uint64 `json:"to"`
	Reason string `json:"reason,omitzero"`
}

// RangeResult says which tickets of a Range were stopped and which open ones could not be.
type RangeResult struct {
	Stopped []string  `json:"stopped"`
	Skipped []Skipped `json:"skipped"`
}

// Skipped is a ticket that a Range left as it was.
type Skipped struct {
	Ref string `json:"ref"`
	Why string `json:"why"`
}

// Reasoned is the body of a call that takes only a reason: pause, resume, revoke.
type Reasoned struct {
	Reason string `json:"reason,omitzero"`
}

// Recovery brings a damaged lane back.
type Recovery struct {
	Reason string `json:"reason"`
	// LastTicket is the highest number that the target has seen, if the log has lost it.
	LastTicket uint64 `json:"last_ticket,omitzero"`
}

// Page selects part of a list.
type Page struct {
	Cursor string `json:"cursor,omitzero"` // the Next of the page before
	Limit  int    `json:"limit,omitzero"`  // 0 means DefaultPageSize
}

// Size is how many items the page may hold.
func (p Page) Size() int {
	if p.Limit <= 0 {
		return DefaultPageSize
	}
	return min(p.Limit, MaxPageSize)
}

// ActivityQuery filters Activity. Events keep their positions.
type ActivityQuery struct {
	Page
	Lane    string `json:"lane,omitzero"`
	Caller  string `json:"caller,omitzero"`  // every event of this agent's tickets
	Session string `json:"session,omitzero"` // every event of this session's tickets; its id or its name
	// Latest gives the last events before the cursor, or of all, in place of the first after it.
	Latest bool `json:"latest,omitzero"`
}
