package http

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/redact"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// targetKeys are the keys of an HTTP target in inturn.yaml.
type targetKeys struct {
	URL               string        `json:"url,omitzero" jsonschema:"Base URL of an HTTP target."`
	AllowEncodedSlash bool          `json:"allow_encoded_slash,omitzero" jsonschema:"The target takes %2F in a path as data, never as a separator."`
	MaxBody           yamlfile.Size `json:"max_body,omitzero" jsonschema:"The largest body of a call. Default: 1MiB; at most 16MiB."`
	Redact            yamlfile.List `json:"redact,omitzero" jsonschema:"Regular expressions whose one group is a secret, to be removed from the bodies of allowed reads, previews and checks."`

	EndpointKeys
	ruleKeys
}

// Target is a web service, with the patterns of its actions.
type Target struct {
	URL        *url.URL // without a last slash
	CA         string   // a PEM file of the only authorities to trust; empty: the system's
	Proxy      *url.URL // nil: none
	Credential Credential

	destination  string
	endsInSlash  bool // the url as it was written
	encodedSlash bool
	maxBody      int
	redact       []redact.Pattern
	rules        rules // for a call that matches no action
	table        pattern.Table[*route]
}

// ReadTarget implements [channels.Channel].
func (Channel) ReadTarget(_ string, at *yamlfile.Rest, policy *events.Policy) channels.Target {
	var keys targetKeys
	if !at.Decode(&keys) {
		return nil
	}
	destination := strings.TrimRight(keys.URL, "/")
	u := at.In("url").BaseURL(destination)
	if u == nil {
		return nil
	}
	t := keys.Read(at.Pos, at.In("url"), u)
	t.destination, t.endsInSlash, t.encodedSlash = destination, strings.HasSuffix(keys.URL, "/"), keys.AllowEncodedSlash
	if t.maxBody = int(cmp.Or(keys.MaxBody, api.MaxBodyBytes)); t.maxBody > api.MaxUploadBytes {
		at.In("max_body").Errorf("a call must fit in one record of the log; write at most 16MiB")
	}
	for _, expression := range keys.Redact {
		p, err := redact.ParsePattern(expression)
		if err != nil {
			at.In("redact").Errorf("cannot use %q: %v", expression, err)
		}
		t.redact = append(t.redact, p)
	}
	policy.Timeout = events.Duration(30 * time.Second)
	t.rules = t.readRules(at.Pos, rules{}, &keys.ruleKeys, policy)
	return t
}

// Channel implements [channels.Target].
func (*Target) Channel() channels.Channel { return Channel{} }

// Destination is the base URL without a last slash. A call's path is appended to it.
func (t *Target) Destination() string { return t.destination }
