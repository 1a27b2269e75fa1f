// Package config reads inturn.yaml and routes calls by it: it says which action a call matches,
// which lane it waits in and what it needs before it may be sent.
//
// A Config is never changed after Load returns it, so any number of goroutines may share one.
package config

import "github.com/inturn-gateway/inturn/events"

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
	Cluster *Cluster // nil: a single gateway

	Tokens  []events.Token // agents and reviewers, by name
	Targets map[string]*Target
	Actions map[string]*Action
	Notices []Notice
	Limits  Limits

	Secrets  []Secret // every secret that the file names
	Unmet    []*Error // secrets and files that are missing; only Inspect leaves any
	Warnings []*Error // what is allowed but unwise
}

// TLS names the PEM files that the HTTP and NATS listeners serve.
type TLS struct {
	Cert string `json:"cert" jsonschema:"PEM file with the certificate chain."`
	Key  string `json:"key" jsonschema:"PEM file with the private key."`
}

// Plan is what routing makes of a request.
type Plan struct {
	Lane   string
	Call   events.Call
	Policy events.Policy
}
