package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	nethttp "net/http"
	"sync"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/capture"
	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/channels/http"
	"github.com/inturn-gateway/inturn/lanes/config/secret"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// streamEnd is how long a stream may go on after its answer, before its connection is given up.
	streamEnd = 20 * time.Millisecond
	// quotedBody is how much of a refusal's body is shown.
	quotedBody = 300
)

// remote is the transport to a server over streamable HTTP. Each request has a connection to itself.
type remote struct {
	endpoint *http.Endpoint
	headers  map[string]secret.Setting
	keys     *channels.Keyring
	serve    func(*message) (reply []byte)

	mu               sync.Mutex
	session, version string // as the server and the last request named them
}

// statusError is an HTTP answer that is not a success.
type statusError struct {
	status int
	header nethttp.Header
	body   []byte // its start, without secrets
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s: %s", e.status, nethttp.StatusText(e.status), e.body)
}

func (*remote) usable() bool         { return true }
func (*remote) checkSettings() error { return nil } // each request reads its secrets afresh

func (r *remote) close() {
	header, err := r.header(new(exchange))
	if err != nil || header.Get(sessionHeader) == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), briefly)
	defer cancel()
	// A server that does not hear of it ends the session after a time.
	_, _ = r.endpoint.Do(ctx, http.Message{Method: nethttp.MethodDelete, Header: header}, func(*nethttp.Response) {})
}

func (r *remote) header(x *exchange) (nethttp.Header, error) {
	header := nethttp.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for name, setting := range r.headers {
		value, err := r.keys.Setting(setting)
		if err != nil {
			return nil, err
		}
		header.Set(name, value)
	}
	maps.Copy(header, x.header)
	r.mu.Lock()
	defer r.mu.Unlock()
	if x.version != "" {
		r.version = x.version
	}
	for name, value := range map[string]string{sessionHeader: r.session, "Mcp-Protocol-Version": r.version} {
		if value != "" {
			header.Set(name, value)
		}
	}
	return header, nil
}

func (r *remote) send(ctx context.Context, x *exchange) (m *message, err error) {
	header, err := r.header(x)
	if err != nil {
		return nil, err
	}
	var readErr error
	request := http.Message{Method: nethttp.MethodPost, Header: header, Body: x.data, Read: !x.writes, Permit: x.permit}
	x.written, err = r.endpoint.Do(ctx, request, func(response *nethttp.Response) { m, readErr = r.read(response, x) })
	if err != nil {
		return nil, err
	}
	return m, readErr
}

func (r *remote) read(response *nethttp.Response, x *exchange) (*message, error) {
	if response.StatusCode/100 != 2 {
		secrets := r.keys.Redactor()
		body := capture.Read(response.Body, quotedBody+secrets.Margin(), response.ContentLength).Keep(secrets, quotedBody)
		return nil, &statusError{response.StatusCode, response.Header, bytes.TrimSpace(body.Data)}
	}
	if x.method == "initialize" {
		r.mu.Lock()
		r.session = response.Header.Get(sessionHeader)
		r.mu.Unlock()
	}
	if x.id == 0 {
		return nil, nil
	}
	if media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); media == "text/event-stream" {
		return r.readStream(response.Body, x.id)
	}
	body := capture.Read(response.Body, maxMessage, response.ContentLength)
	switch m, err := parseMessage(bytes.TrimPrefix(body.Data, []byte("\ufeff"))); {
	case body.Err != nil:
		return nil, evidence.ConnectionLost(body.Err)
	case body.Dropped:
		return &message{tooLong: true}, nil
	case err != nil || m.answers() != x.id:
		return nil, errors.New("what came back is not the MCP answer to the request; check that the url is the server's endpoint for streamable HTTP")
	default:
		return m, nil
	}
}

// readStream does not resume a stream that breaks off.
func (r *remote) readStream(body io.ReadCloser, id uint64) (*message, error) {
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxMessage}) {
		if err != nil {
			return nil, evidence.ConnectionLost(err)
		}
		switch m, malformed := parseMessage([]byte(event.Data)); {
		case malformed != nil:
		case m.answers() == id:
			defer time.AfterFunc(streamEnd, func() { _ = body.Close() }).Stop()
			_, _ = io.Copy(io.Discard, body) // so that the connection can be used again
			return m, nil
		case m.method != "":
			if reply := r.serve(m); reply != nil {
				sendBriefly(r, &exchange{data: reply})
			}
		}
	}
	return nil, evidence.ConnectionLost(errors.New("the server ended the stream"))
}
