// Package config reads inturn.yaml and routes calls by it: it says which action a call matches,
// which lane it waits in and what it needs before it may be sent.
//
// A Config is never changed after Load returns it, so any number of goroutines may share one.
package config

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Config is a checked configuration, with its defaults filled in and its paths made absolute.
type Config struct {
	Path   string
	SHA256 string // of the file, in lower-case hex

	Listen     string
	NATSListen string
	Socket     string
	TLS        *TLS   // nil: both listeners speak in the clear
	PublicURL  string // empty, or a URL without a trailing slash

	Data    string
	KeyFile string

	Tokens  []events.Token // agents and reviewers, by name
	Targets map[string]*Target
	Actions map[string]*Action
	Notices []Notice
	Limits  Limits
}

// TLS names the PEM files that the HTTP and NATS listeners serve.
type TLS struct {
	Cert string `json:"cert" jsonschema:"PEM file with the certificate chain."`
	Key  string `json:"key" jsonschema:"PEM file with the private key."`
}

// Limits are the bounds that an operator can change. The fixed ones are in package api.
type Limits struct {
	ResultBytes       int
	OpenPerLane       int
	OpenPerAgent      int
	OpenBytesPerAgent int
	NewLanesPerMinute int // for each agent
	Waiters           int
	WaitersPerAgent   int
	Connections       int
	Shutdown          time.Duration // how long calls in flight may take to finish
}

// Action is a named kind of call on a target.
type Action struct {
	Name        string
	Target      string
	Description string
	Match       []string
	Lane        string // the template; for a read, its target's lane of reads

	// Policy is what a matching call gets, unless something about the call makes it stricter.
	Policy            events.Policy
	TicketField       string
	IdempotencyHeader string
	Headers           map[string]string // fixed, the target's included, by canonical name
}

// Plan is what routing makes of a request.
type Plan struct {
	Lane   string
	Call   events.Call
	Policy events.Policy
}
