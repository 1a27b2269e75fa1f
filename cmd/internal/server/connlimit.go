package server

import (
	"container/list"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/proxy"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

const (

	// A reader that takes less than writeChunk in writeTimeout is cut off.
	writeChunk   = 256 << 10
	writeTimeout = 30 * time.Second
)

// connLimiter bounds the HTTP connections. Only those with a request under way count against the limit;
// an idle one stays until its room is needed, so idle connections never keep a caller out.
type connLimiter struct {
	limit int

	mu   sync.Mutex
	busy int
	idle list.List // of *conn, the longest idle first
}

func newConnLimiter(limit int) *connLimiter { return &connLimiter{limit: limit} }

// conn is a connection that a connLimiter counts.
type conn struct {
	net.Conn
	limiter *connLimiter

	// Guarded by limiter.mu.
	entry        *list.Element // in limiter.idle, or nil
	used, closed bool
}

type connKey struct{}

// watch returns a listener whose connections are counted.
func (c *connLimiter) watch(listener net.Listener) net.Listener { return limitedListener{listener, c} }

type limitedListener struct {
	net.Listener
	limiter *connLimiter
}

func (l limitedListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	joined := &conn{Conn: accepted, limiter: l.limiter}
	if oldest := l.limiter.join(joined); oldest != nil {
		oldest.Close()
	}
	return joined, nil
}

// join returns the connection that has to make room, if any.
func (c *connLimiter) join(joined *conn) *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	joined.entry = c.idle.PushBack(joined)
	if c.busy+c.idle.Len() <= c.limit+config.SpareConnections {
		return nil
	}
	return c.idle.Front().Value.(*conn)
}

// admit passes requests to next while there is room for them.
func (c *connLimiter) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client := r.Context().Value(connKey{}).(*conn)
		if !c.begin(client) {
			w.Header().Set("Connection", "close")
			proxy.Refuse(w, r, api.Errorf(http.StatusTooManyRequests,
				"%d connections are busy, which is the limit; try again, or raise limits.connections", c.limit))
			return
		}
		defer c.end(client)
		next.ServeHTTP(w, r)
	})
}

func (c *connLimiter) begin(client *conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy >= c.limit {
		return false
	}
	c.busy++
	client.used = true
	client.leaveIdle()
	return true
}

func (c *connLimiter) end(client *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy--
	if !client.closed {
		client.entry = c.idle.PushBack(client)
	}
}

// closeUnused closes the connections that never carried a request, which Shutdown would wait for.
func (c *connLimiter) closeUnused() {
	var unused []*conn
	c.mu.Lock()
	for entry := c.idle.Front(); entry != nil; entry = entry.Next() {
		if idle := entry.Value.(*conn); !idle.used {
			unused = append(unused, idle)
		}
	}
	c.mu.Unlock()
	for _, idle := range unused {
		idle.Close()
	}
}

func (c *conn) leaveIdle() {
	if c.entry != nil {
		c.limiter.idle.Remove(c.entry)
		c.entry = nil
	}
}

func (c *conn) Close() error {
	c.limiter.mu.Lock()
	c.closed = true
	c.leaveIdle()
	c.limiter.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite lets net/http end its side first, so that a refusal reaches a client who is still sending.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// Write asks for progress, not for an end: a WriteTimeout would cut long waits and live feeds.
func (c *conn) Write(p []byte) (written int, err error) {
	for chunk := range slices.Chunk(p, writeChunk) {
		if err := c.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(chunk)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
