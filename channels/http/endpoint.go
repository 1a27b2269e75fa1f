package http

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http/httpguts"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// EndpointKeys say how a URL is reached. A channel whose protocol runs over HTTP embeds them too.
type EndpointKeys struct {
	Credential     Credential `json:"credential,omitzero" jsonschema:"What the gateway adds to each call." local:"true"`
	CA             string     `json:"ca,omitzero" jsonschema:"PEM file of the only authorities to trust." local:"true"`
	Proxy          string     `json:"proxy,omitzero" jsonschema:"An outbound proxy that takes CONNECT, as http://HOST:PORT." local:"true"`
	AllowCleartext bool       `json:"allow_cleartext,omitzero" jsonschema:"Send the credential over http:// beyond loopback." local:"true"`
}

// Read checks the keys of a target whose URL, u, stands at urlAt. The result has no actions.
func (keys *EndpointKeys) Read(at, urlAt yamlfile.Pos, u *url.URL) *Target {
	t := &Target{URL: u, CA: at.In("ca").ExistingFile(keys.CA), Credential: keys.Credential}
	t.Credential.check(at.In("credential"), keys.AllowCleartext)
	if keys.Proxy == "" {
		at.In("credential").Refuse("needs the target to have a proxy", "proxy")
	} else if t.Proxy = at.In("proxy").WebURL(keys.Proxy); t.Proxy != nil && t.Proxy.Scheme != "http" {
		at.In("proxy").Errorf("the proxy itself is reached without TLS; write http://HOST:PORT")
	} else if t.Proxy != nil && u.Scheme == "http" && t.Credential.header() != "" && !keys.AllowCleartext {
		at.In("proxy").Confidential(t.Proxy)
	}
	if u.Scheme == "http" {
		at.Refuse("needs an https:// url", "ca")
		at.In("credential").Refuse("needs an https:// url", "client_cert")
	}
	if t.Credential.header() != "" && !keys.AllowCleartext {
		urlAt.Confidential(u)
	}
	return t
}

// EndpointKey stands for the settings that an [Endpoint] uses, apart from the URL.
func (t *Target) EndpointKey() string {
	credential, _ := json.Marshal(t.Credential, json.Deterministic(true)) // it holds only text
	return fmt.Sprint(t.CA, t.Proxy, string(credential))
}

// Endpoint sends messages to a target's URL for another channel, with the care that a call gets.
type Endpoint struct{ client *client }

// Endpoint prepares one. It connects to nothing.
func (t *Target) Endpoint(env channels.Env) (*Endpoint, error) {
	c, err := t.newClient(env)
	return &Endpoint{c}, err
}

// Message is one request to an endpoint.
type Message struct {
	Method string
	Header http.Header
	Body   []byte
	Read   bool         // it changes nothing, so a connection that has long been idle will do
	Permit func() error // as in [channels.Dispatch]
}

// Do sends a message at most once, with the credential, and gives the answer to read. An error with
// sent false proves that the target read nothing. The connection is reset unless the body is read to its end.
func (e *Endpoint) Do(ctx context.Context, m Message, read func(*http.Response)) (sent bool, _ error) {
	for name, values := range m.Header {
		if !httpguts.ValidHeaderFieldValue(values[0]) {
			return false, fmt.Errorf("the header %s holds a line break or a control character; a header takes one line of text", name)
		}
	}
	if m.Header["User-Agent"] == nil {
		m.Header["User-Agent"] = defaultUserAgent
	}
	r, err := e.client.newRequest(ctx, m.Method, cmp.Or(e.client.target.URL.RequestURI(), "/"), m.Header, m.Body)
	if err != nil {
		return false, err
	}
	idleLimit := writeIdle
	if m.Read {
		idleLimit = readIdle
	}
	return e.client.sendOnce(r, idleLimit, m.Permit, read)
}

// Close closes the idle connections.
func (e *Endpoint) Close() { e.client.Close() }

// StatusEvidence says what an answer's status and headers prove.
func StatusEvidence(policy *events.Policy, status int, header http.Header) events.Evidence {
	return evidenceOf(policy, &answer{status: status, header: header})
}
