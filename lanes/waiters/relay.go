package waiters

import (
	"io"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Relay is where a waiting request is handed the answer to its read, apart from the ticket.
type Relay struct {
	// Revoked is closed when the request's token stops being in force.
	Revoked <-chan struct{}
	// Wake ends the request's wait, for an answer that is still arriving.
	Wake func()

	mu     sync.Mutex
	answer Relayed
	left   bool
}

// Relayed is an answer that was handed over.
type Relayed struct {
	Result  *events.Result
	Body    io.ReadCloser // nil if Result has the whole body
	Refusal error         // why there is neither
}

// Offer hands an answer over, and reports false if the request has left.
func (r *Relay) Offer(answer Relayed) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.left {
		return false
	}
	if r.answer = answer; answer.Body != nil {
		r.Wake()
	}
	return true
}

// Leave returns what was offered, and refuses any later offer.
func (r *Relay) Leave() Relayed {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.left = true
	return r.answer
}

// RelayOf returns the relay of a request that waits for a ticket, or nil.
func (tr *Tracker) RelayOf(ref api.Ref) *Relay {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, w := range tr.waiters[ref] {
		if w.Relay != nil {
			return w.Relay
		}
	}
	return nil
}
