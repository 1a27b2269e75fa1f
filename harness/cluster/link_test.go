package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"testing"

	"github.com/inturn-gateway/inturn/events/cluster"
)

// link is a proxy from one node to another. While it is cut it holds every byte and closes nothing,
// as a network that drops packets does.
type link struct {
	address string
	open    sync.RWMutex // locked while the link is cut
}

func startLink(t testing.TB, to string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	l := &link{address: listener.Addr().String()}
	go cluster.Accept(listener, func(near net.Conn) {
		defer near.Close()
		if far, err := net.Dial("tcp", to); err == nil {
			cluster.Pipe(t.Context(), held{near, l}, held{far, l})
		}
	})
	return l
}

type held struct {
	net.Conn
	link *link
}

func (h held) Read(b []byte) (int, error) {
	n, err := h.Conn.Read(b)
	h.link.open.RLock()
	defer h.link.open.RUnlock()
	return n, err
}

// steadyAddress is free, and below the ports that the system hands out, so it is still free when a
// killed node comes back. It is held until the node's first start.
func steadyAddress() net.Listener {
	for {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 10_000+rand.IntN(20_000))); err == nil {
			return listener
		}
	}
}
