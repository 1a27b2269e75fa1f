package http

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
)

// defaultUserAgent goes where the call names none, since some APIs refuse a request without one.
var defaultUserAgent = []string{"inturn"}

// request is ready to be sent, with its credentials.
type request struct {
	*http.Request
	body       []byte
	clientCert clientCert
}

// withBody returns the request with a body that has not been read.
func (r request) withBody() *http.Request {
	if len(r.body) == 0 {
		return r.Request
	}
	fresh := *r.Request
	fresh.Body = io.NopCloser(bytes.NewReader(r.body))
	return &fresh
}

// callRequest builds what was approved, plus the ticket and the credential.
func (c *client) callRequest(ctx context.Context, d channels.Dispatch) (request, error) {
	call := d.Call
	header := newHeader(call.Headers, call.FixedHeaders)
	if !d.Probe {
		labels := []string{d.Lane, strconv.FormatUint(d.Ticket, 10), strconv.Itoa(d.Attempt)}
		header["Inturn-Lane"], header["Inturn-Ticket"], header["Inturn-Attempt"] = labels[:1:1], labels[1:2:2], labels[2:]
	}
	if p := d.Precondition; p != nil {
		header.Set(p.Name, p.Value)
	}
	if call.IdempotencyHeader != "" {
		header.Set(call.IdempotencyHeader, d.ID.String())
	}
	body := call.Body
	if call.TicketField != "" {
		var err error
		if body, err = withTicket(body, call.TicketField, d.Ticket); err != nil {
			return request{}, fmt.Errorf("ticket_field needs a body that is one JSON object: %w", err)
		}
	}
	if path, _, _ := strings.Cut(call.Path, "?"); path != "" && path[0] != '/' {
		return request{}, fmt.Errorf("the path %q does not start with a slash", call.Path)
	}
	r, err := c.newRequest(ctx, call.Method, c.basePath+call.Path, header, body)
	addTrace(header, d.Trace)
	return r, err
}

// newHeader merges headers that have canonical names. The fixed ones win.
func newHeader(own, fixed map[string]string) http.Header {
	header := http.Header{"User-Agent": defaultUserAgent}
	for name, value := range own {
		header[name] = []string{value}
	}
	for name, value := range fixed {
		header[name] = []string{value}
	}
	return header
}

// newRequest addresses the target's host. The path is escaped already, and is sent byte for byte.
func (c *client) newRequest(ctx context.Context, method, path string, header http.Header, body []byte) (request, error) {
	// net/url takes an opaque path that starts with two slashes to name a host.
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsFunc(path, breaksRequestLine) {
		return request{}, fmt.Errorf("%q is not an escaped path on the target", path)
	}
	address := &url.URL{Scheme: c.target.URL.Scheme, Host: c.target.URL.Host}
	address.Opaque, address.RawQuery, address.ForceQuery = strings.Cut(path, "?")
	plain := http.Request{Method: method, URL: address, Header: header, ContentLength: int64(len(body))}

	r := request{Request: plain.WithContext(ctx), body: body}
	var err error
	if r.clientCert, err = c.clientCert(); err != nil {
		return request{}, err
	}
	return r, c.authorize(r)
}

func breaksRequestLine(r rune) bool { return r <= ' ' || r == 0x7f }

func basePath(base *url.URL) string { return strings.TrimRight(base.EscapedPath(), "/") }
