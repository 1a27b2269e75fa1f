package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/channels/socket"
)

// A target may close an idle connection just as a request is written to it, and nothing then shows
// whether the request was read. These bounds keep a write far from that moment.
const (
	// writeIdle is the longest that a connection may have been idle to carry a write.
	writeIdle = 250 * time.Millisecond
	// readIdle is the same for a read, which loses little in that race.
	readIdle = 30 * time.Second
	// trialIdle is how long one connection must stay open after its answer before the target is
	// believed to keep connections at all. Some hang up without saying so.
	trialIdle = 7 * time.Millisecond
	// closeMemory is how long a close by the target shortens the bounds above.
	closeMemory = 10 * time.Second

	maxHeaderBytes = 256 << 10
)

// httpConn is an HTTP/1.1 connection. HTTP/2 is not offered: it would put several lanes on one
// connection, whose loss would leave them all unknown.
type httpConn struct {
	client   *http.ClientConn
	socket   *httpSocket
	identity string // the client certificate it was made with
	reused   bool
	idleFor  time.Duration // before its present request
}

func (c *httpConn) Close() { _ = c.client.Close() }

// roundTrip sends a request, gives the answer to read, and returns its status.
func (c *httpConn) roundTrip(r request, read func(*http.Response)) (status int, _ error) {
	// Left to net/http, a timeout would first wait for room to write the closing alert of TLS.
	defer context.AfterFunc(r.Context(), c.reset)()
	response, err := c.client.RoundTrip(r.withBody())
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	read(response)
	return response.StatusCode, nil
}

// reset gives up the request under way. Once it returns, no more of it can leave this machine.
func (c *httpConn) reset() {
	_ = c.socket.Close()
	c.Close()
}

// httpConns dials one target and decides which idle connections are safe to use again.
type httpConns struct {
	scheme  string
	address string
	dialer  dialer
	idle    socket.Pool[*httpConn]

	mu          sync.Mutex
	keepsAlive  bool          // a connection has stayed open for trialIdle
	closesAfter time.Duration // the shortest idle time after which the target lately closed one
	closedAt    time.Time
}

func newHTTPConns(base *url.URL, d dialer) *httpConns {
	return &httpConns{scheme: base.Scheme, address: hostPort(base), dialer: d, idle: socket.Pool[*httpConn]{Keep: readIdle}}
}

func hostPort(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
}

// reuse returns a reserved connection that has been idle for less than limit, or nil.
func (h *httpConns) reuse(identity string, limit time.Duration) *httpConn {
	for {
		conn, idleFor, ok := h.idle.Take()
		if !ok {
			return nil
		}
		shortest, longest := h.safeIdle(limit)
		conn.reused, conn.idleFor = true, max(idleFor, shortest)
		if conn.idleFor < longest && conn.identity == identity {
			time.Sleep(conn.idleFor - idleFor)
			if conn.client.Reserve() == nil {
				return conn
			}
			h.sawClose(conn.idleFor)
		}
		conn.Close()
	}
}

// safeIdle narrows the idle times at which a connection is used by what the target has shown.
func (h *httpConns) safeIdle(limit time.Duration) (shortest, longest time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.keepsAlive {
		shortest = trialIdle
	}
	if time.Since(h.closedAt) < closeMemory {
		limit = min(limit, h.closesAfter/4)
	}
	return shortest, limit
}

func (h *httpConns) sawClose(idleFor time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// A busy machine notices a close late, so the shortest time is the one to believe. A like one
	// confirms it; a much longer one lets it lapse, since it may have been a restart.
	switch {
	case idleFor < h.closesAfter || time.Since(h.closedAt) >= closeMemory:
		h.closesAfter, h.closedAt = idleFor, time.Now()
	case idleFor < 2*h.closesAfter:
		h.closedAt = time.Now()
	}
	h.keepsAlive = h.keepsAlive && idleFor > trialIdle
}

// release takes back a connection whose answer was read to its end.
func (h *httpConns) release(conn *httpConn) {
	if conn.idleFor >= trialIdle {
		h.mu.Lock()
		h.keepsAlive = true
		h.mu.Unlock()
	}
	if conn.client.Available() == 0 {
		conn.reset()
		return
	}
	conn.socket.End()
	h.idle.Put(conn)
}

// dial makes a connection. Its error proves that no request was sent.
func (h *httpConns) dial(ctx context.Context, tlsConfig *tls.Config, identity string) (*httpConn, error) {
	conn := &httpConn{identity: identity}
	// A transport of its own ties the connection to its socket. It reads no proxy from the environment, and a ClientConn
	// neither sends a request twice nor follows a redirect.
	transport := &http.Transport{
		TLSClientConfig:        tlsConfig,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			tcp, err := h.dialer.dial(ctx, address)
			if err != nil {
				return nil, err
			}
			conn.socket = &httpSocket{Conn: tcp, onClose: func() {
				// The gateway closes a connection only after taking it out of the pool.
				if idleFor, ok := h.idle.Remove(conn); ok {
					h.sawClose(idleFor)
				}
			}}
			return conn.socket, nil
		},
	}
	var err error
	if conn.client, err = transport.NewClientConn(ctx, h.scheme, h.address); err != nil {
		return nil, fmt.Errorf("connect to %s: %w", h.address, socket.ExplainTLS(err))
	}
	return conn, nil
}
