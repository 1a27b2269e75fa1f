package server

import (
	"container/list"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/httpdoor"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
)

const (

	// A reader that takes less than writeChunk in writeTimeout is cut off.
	writeChunk   = 256 << 10
	writeTimeout = 30 * time.Second
)

// crowd bounds the HTTP connections. Only those with a request under way count against the limit;
// an idle one stays until its room is needed, so idle connections never keep a caller out.
type crowd struct {
	limit int

	mu   sync.Mutex
	busy int
	idle list.List // of *conn, the longest idle first
}

func newCrowd(limit int) *crowd { return &crowd{limit: limit} }

// conn is a connection that belongs to a crowd.
type conn struct {
	net.Conn
	crowd *crowd

	// Guarded by crowd.mu.
	place        *list.Element // in crowd.idle, or nil
	used, closed bool
}

type connKey struct{}

// watch returns a listener whose connections join the crowd.
func (c *crowd) watch(listener net.Listener) net.Listener { return watched{listener, c} }

type watched struct {
	net.Listener
	crowd *crowd
}

func (l watched) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	joined := &conn{Conn: accepted, crowd: l.crowd}
	if oldest := l.crowd.join(joined); oldest != nil {
		oldest.Close()
	}
	return joined, nil
}

// join returns the connection that has to make room, if any.
func (c *crowd) join(joined *conn) *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	joined.place = c.idle.PushBack(joined)
	if c.busy+c.idle.Len() <= c.limit+config.SpareConnections {
		return nil
	}
	return c.idle.Front().Value.(*conn)
}

// admit passes requests to next while there is room for them.
func (c *crowd) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		carrier := r.Context().Value(connKey{}).(*conn)
		if !c.begin(carrier) {
			w.Header().Set("Connection", "close")
			httpdoor.Refuse(w, r, api.Errorf(http.StatusTooManyRequests,
				"%d connections are busy, which is the limit; try again, or raise limits.connections", c.limit))
			return
		}
		defer c.end(carrier)
		next.ServeHTTP(w, r)
	})
}

func (c *crowd) begin(carrier *conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy >= c.limit {
		return false
	}
	c.busy++
	carrier.used = true
	carrier.leaveIdle()
	return true
}

func (c *crowd) end(carrier *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy--
	if !carrier.closed {
		carrier.place = c.idle.PushBack(carrier)
	}
}

// closeUnused closes the connections that never carried a request, which Shutdown would wait for.
func (c *crowd) closeUnused() {
	var unused []*conn
	c.mu.Lock()
	for place := c.idle.Front(); place != nil; place = place.Next() {
		if idle := place.Value.(*conn); !idle.used {
			unused = append(unused, idle)
		}
	}
	c.mu.Unlock()
	for _, idle := range unused {
		idle.Close()
	}
}

func (c *conn) leaveIdle() {
	if c.place != nil {
		c.crowd.idle.Remove(c.place)
		c.place = nil
	}
}

func (c *conn) Close() error {
	c.crowd.mu.Lock()
	c.closed = true
	c.leaveIdle()
	c.crowd.mu.Unlock()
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
