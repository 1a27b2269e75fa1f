// Package client calls an inturn gateway over HTTP, HTTPS or its Unix socket.
//
// A request is sent once: the client follows no redirect, uses no proxy and repeats no write. A
// refusal is an [*api.Problem]. A call that got no answer gives a [*ConnectionError], which says
// whether the gateway may have acted on it; to make a submit safe to repeat, give it a Key.
package client

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"unicode/utf16"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// DefaultURL is where a gateway listens unless it is told otherwise.
const DefaultURL = "http://127.0.0.1:7442"

// Options says which gateway to call, and as whom.
type Options struct {
	URL   string // http://, https:// or unix:///path/inturn.sock, or a cluster's with commas between; empty means DefaultURL
	Token string
	// CAFile names a PEM file whose certificates are trusted in place of the system's.
	CAFile string
	// AllowCleartext lets the token travel over http:// to an address that is not loopback.
	AllowCleartext bool

	Session   string          // calls with no session can use no grant
	Process   *events.Process // the program behind the session, shown to reviewers
	UserAgent string
}

// FromEnv reads INTURN_URL, INTURN_TOKEN, INTURN_CA, INTURN_SESSION and INTURN_ALLOW_CLEARTEXT=1.
func FromEnv() Options {
	return Options{
		URL:            os.Getenv("INTURN_URL"),
		Token:          os.Getenv("INTURN_TOKEN"),
		CAFile:         os.Getenv("INTURN_CA"),
		AllowCleartext: os.Getenv("INTURN_ALLOW_CLEARTEXT") == "1",
		Session:        os.Getenv("INTURN_SESSION"),
	}
}

// Client calls one gateway with one token. It is safe for concurrent use.
type Client struct {
	address   string // as the user wrote it, for errors
	header    http.Header
	nodes     []node
	preferred atomic.Int64 // the node that a call tries first
}

// New checks the options and returns a client. It does not connect.
func New(options Options) (*Client, error) {
	options.URL = cmp.Or(trim(options.URL), DefaultURL)
	nodes, err := newNodes(options)
	if err != nil {
		return nil, err
	}
	header, err := newHeader(options)
	if err != nil {
		return nil, err
	}
	return &Client{address: options.URL, header: header, nodes: nodes}, nil
}

// Close drops the client's idle connections.
func (c *Client) Close() {
	for _, n := range c.nodes {
		n.transport.CloseIdleConnections()
	}
}

func newHeader(options Options) (http.Header, error) {
	header := http.Header{"User-Agent": {cmp.Or(options.UserAgent, "inturn-go")}}
	if token := trim(options.Token); token != "" {
		if strings.ContainsFunc(token, isControl) {
			return nil, errors.New("the token holds a line break or another control character; set INTURN_TOKEN to the token alone")
		}
		header.Set("Authorization", "Bearer "+token)
	}
	if session := trim(options.Session); session != "" {
		if strings.ContainsFunc(session, isControl) {
			return nil, errors.New("the session's name holds a control character; set INTURN_SESSION to one line of text")
		}
		header.Set(api.SessionHeader, session)
	}
	if options.Process != nil {
		claim, err := json.Marshal(options.Process)
		if err != nil {
			return nil, fmt.Errorf("describing the process: %w", err)
		}
		header.Set(api.ProcessHeader, asciiJSON(claim))
	}
	return header, nil
}

// trim removes what a value picks up on its way through a file: a byte order mark and line ends.
func trim(s string) string { return strings.TrimSpace(strings.TrimPrefix(s, "\ufeff")) }

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

// asciiJSON escapes what a header cannot carry. In JSON such characters occur only in strings.
func asciiJSON(value []byte) string {
	var ascii strings.Builder
	for _, r := range string(value) {
		if r < 0x7f {
			ascii.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String()
}
