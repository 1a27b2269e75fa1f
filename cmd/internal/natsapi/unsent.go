package natsapi

import (
	"math"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	// maxUnsent bounds what the server holds for all of one principal's connections. It is above what
	// the server holds for one, so that a single stuck connection is closed before it holds up the rest.
	maxUnsent = server.MAX_PENDING_SIZE + 32<<20
	// countEvery is how many bytes are published between two counts of what is unsent.
	countEvery = 4 << 20
	// recount is the time between two counts while there is too much. The server has no event for it.
	recount = 20 * time.Millisecond
)

// sendPacer paces what the gateway publishes to one principal.
type sendPacer struct {
	mu        sync.Mutex
	uncounted int
}

// send publishes a message once the principal's clients have room for it. The server closes a
// connection that takes nothing for some seconds, so the wait has an end.
func (t *tenant) send(message *nats.Msg) error {
	t.pacer.mu.Lock()
	defer t.pacer.mu.Unlock()
	size := message.Size() * t.account.Interest(message.Subject) // each subscriber gets a copy
	if size > maxUnsent {
		return nats.ErrMaxPayload
	}
	if t.pacer.uncounted += size; t.pacer.uncounted > countEvery {
		for t.ctx.Err() == nil && t.unsent()+size > maxUnsent {
			time.Sleep(recount)
		}
		t.pacer.uncounted = 0
	}
	return t.conn.PublishMsg(message)
}

func (t *tenant) unsent() (bytes int) {
	connections, _ := t.clients() // without a count the answer goes, and the server's own limit applies
	for _, connection := range connections {
		bytes += connection.Pending
	}
	return bytes
}

// clients lists every connection in the account but the gateway's own.
func (t *tenant) clients() ([]*server.ConnInfo, error) {
	list, err := t.server.broker.Connz(&server.ConnzOptions{Account: t.account.Name, User: t.who.Name, Limit: math.MaxInt32})
	if err != nil {
		return nil, err
	}
	return list.Conns, nil
}
