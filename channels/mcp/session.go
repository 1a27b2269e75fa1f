package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/channels"
)

const (
	// handshakeVersion is the last version of the protocol that opens with initialize. In
	// statelessVersion, each request says what the handshake said.
	handshakeVersion = "2025-11-25"
	statelessVersion = "2026-07-28"

	// The gateway claims no capability, so a server has no reason to ask it for anything.
	clientInfo       = `{"name":"inturn","version":"1"}`
	initializeParams = `"protocolVersion":"` + handshakeVersion + `","capabilities":{},"clientInfo":` + clientInfo
	statelessMeta    = `"` + sdk.MetaKeyProtocolVersion + `":"` + statelessVersion + `","` +
		sdk.MetaKeyClientInfo + `":` + clientInfo + `,"` + sdk.MetaKeyClientCapabilities + `":{}`

	// briefly bounds the sending of a message that nobody waits for.
	briefly = time.Second
)

// transport carries messages to one server.
type transport interface {
	// send sends a message at most once, and returns its answer if it is a request.
	send(context.Context, *exchange) (*message, error)
	// usable reports, quickly, whether a message could still be sent.
	usable() bool
	// checkSettings returns an error if the server has to be started again to get its secrets.
	checkSettings() error
	// close returns once a local server has been stopped.
	close()
}

// exchange is one message to a server, and what became of it.
type exchange struct {
	id      uint64 // 0 unless it is a request
	method  string
	data    []byte
	version string      // of the protocol, once that is agreed
	header  http.Header // for a remote server
	writes  bool
	permit  func() error

	written bool          // some of it has left
	answer  chan *message // from a local server; it is closed if the server is stopped first
}

func (x *exchange) permitted() error {
	if x.permit == nil {
		return nil
	}
	return x.permit()
}

func sendBriefly(t transport, x *exchange) {
	ctx, cancel := context.WithTimeout(context.Background(), briefly)
	defer cancel()
	_, _ = t.send(ctx, x) // The next request finds out if the server is gone.
}

// session is one run of a local server, or one session with a remote one.
type session struct {
	keys *channels.Keyring

	opened chan struct{} // closed once transport is set, or could not be
	ready  chan struct{} // closed once the rest of this group is set
	transport
	failure      error
	version      string
	instructions string
	capabilities map[string]jsontext.Value

	lastID  atomic.Uint64
	refused atomic.Pointer[string] // the method of the server's last request
	tools   toolCache

	// The sender's lock guards these.
	users   int
	retired bool
}

// handshake agrees on a version. It tries initialize first, since older servers may end on anything else.
func (s *session) handshake(ctx context.Context) error {
	m, err := s.initialize(ctx)
	_, refused := errors.AsType[*jsonrpc.Error](err)
	if status, ok := errors.AsType[*statusError](err); refused || ok && status.status == http.StatusBadRequest {
		s.version = statelessVersion
		if discovered, failure := s.ask(ctx, "server/discover", ""); failure == nil {
			m, err = discovered, nil
		}
	}
	if err != nil {
		return err
	}
	s.instructions = unquote(m.get("instructions"))
	_ = json.Unmarshal(m.get("capabilities"), &s.capabilities, lenient) // a server may have none
	return nil
}

func (s *session) initialize(ctx context.Context) (*message, error) {
	m, err := s.ask(ctx, "initialize", initializeParams)
	if err != nil {
		return nil, err
	}
	if s.version = unquote(m.get("protocolVersion")); !slices.Contains(sdk.SupportedProtocolVersions(), s.version) {
		return nil, fmt.Errorf("it speaks the protocol's version %.40q, which this inturn does not; upgrade inturn", s.version)
	}
	_, err = s.send(ctx, s.notification("notifications/initialized", ""))
	return m, err
}

// ask makes a request of the gateway's own. The params are the members of an object.
func (s *session) ask(ctx context.Context, method, params string) (*message, error) {
	m, err := s.send(ctx, s.request(method, "", []byte(params)))
	if err != nil {
		return nil, err
	}
	return m, m.failure()
}

// request puts a request together by hand, so that arguments keep their bytes. Both meta and the
// params, laid end to end, are the members of an object.
func (s *session) request(method, meta string, params ...[]byte) *exchange {
	x := &exchange{id: s.lastID.Add(1), method: method, version: s.version}
	if s.version == statelessVersion {
		x.header = http.Header{"Mcp-Method": {method}}
		if meta != "" {
			meta += ","
		}
		meta += statelessMeta
	}
	size := 0
	for _, part := range params {
		size += len(part)
	}
	b := strconv.AppendUint(append(make([]byte, 0, size+len(meta)+128), `{"jsonrpc":"2.0","id":`...), x.id, 10)
	b = append(appendQuote(append(b, `,"method":`...), method), `,"params":{`...)
	for _, part := range params {
		b = append(b, part...)
	}
	if meta != "" {
		if size > 0 {
			b = append(b, ',')
		}
		b = append(append(append(b, `"_meta":{`...), meta...), '}')
	}
	b = append(b, "}}"...)
	x.data = b
	return x
}

func (s *session) notification(method, params string) *exchange {
	return &exchange{
		method: method, version: s.version, header: http.Header{"Mcp-Method": {method}},
		data: fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%q,"params":{%s}}`, method, params),
	}
}

// cancel tells the server that nobody waits for an answer. That is only advice.
func (s *session) cancel(x *exchange) {
	sendBriefly(s.transport, s.notification("notifications/cancelled", `"requestId":`+strconv.FormatUint(x.id, 10)))
}

// serve takes a server's own request or notification, and returns the reply, if it needs one.
func (s *session) serve(m *message) (reply []byte) {
	switch {
	case m.method == "notifications/tools/list_changed":
		s.tools.changes.Add(1)
		return nil
	case m.id == nil:
		return nil
	case m.method == "ping":
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{}}`, []byte(m.id))
	}
	s.refused.Store(new(m.method))
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, []byte(m.id), jsonrpc.CodeMethodNotFound,
		"the inturn gateway does not pass on a server's requests for sampling, roots or input")
}
