package http

import (
	"net/url"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// targetKeys are the keys of an HTTP target in inturn.yaml.
type targetKeys struct {
	URL               string     `json:"url,omitzero" jsonschema:"Base URL of an HTTP target."`
	Credential        Credential `json:"credential,omitzero" jsonschema:"What the gateway adds to each call." local:"true"`
	CA                string     `json:"ca,omitzero" jsonschema:"PEM file of the only authorities to trust." local:"true"`
	AllowCleartext    bool       `json:"allow_cleartext,omitzero" jsonschema:"Send the credential over http:// beyond loopback." local:"true"`
	AllowEncodedSlash bool       `json:"allow_encoded_slash,omitzero" jsonschema:"The target takes %2F in a path as data, never as a separator."`

	ruleKeys
}

// Target is a web service, with the patterns of its actions.
type Target struct {
	URL        *url.URL // without a last slash
	CA         string   // a PEM file of the only authorities to trust; empty: the system's
	Credential Credential

	destination  string
	endsInSlash  bool // the url as it was written
	encodedSlash bool
	rules        rules // for a call that matches no action
	table        pattern.Table[*route]
}

// ReadTarget implements [channels.Channel].
func (Channel) ReadTarget(_ string, at *yamlfile.Rest, policy *events.Policy) channels.Target {
	var keys targetKeys
	if !at.Decode(&keys) {
		return nil
	}
	t := &Target{
		CA: at.In("ca").ExistingFile(keys.CA), Credential: keys.Credential, encodedSlash: keys.AllowEncodedSlash,
		destination: strings.TrimRight(keys.URL, "/"), endsInSlash: strings.HasSuffix(keys.URL, "/"),
	}
	if t.URL = at.In("url").BaseURL(t.destination); t.URL == nil {
		return nil
	}
	t.Credential.check(at.In("credential"), keys.AllowCleartext)
	if t.URL.Scheme == "http" {
		at.Refuse("needs an https:// url", "ca")
		at.In("credential").Refuse("needs an https:// url", "client_cert")
	}
	if t.Credential.header() != "" && !keys.AllowCleartext {
		at.In("url").Confidential(t.URL)
	}
	policy.Timeout = events.Duration(30 * time.Second)
	t.rules = t.readRules(at.Pos, rules{}, &keys.ruleKeys, policy)
	return t
}

// Channel implements [channels.Target].
func (*Target) Channel() channels.Channel { return Channel{} }

// Destination is the base URL without a last slash. A call's path is appended to it.
func (t *Target) Destination() string { return t.destination }
