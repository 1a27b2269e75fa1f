package channels

import (
	"sync"

	"github.com/inturn-gateway/inturn/events"
)

// Outputs lets the gateway read what calls in flight have put out so far. The zero value is ready for use.
type Outputs struct {
	readers sync.Map // attemptOf → func() *events.Result
}

type attemptOf struct {
	lane   string
	ticket uint64
}

// OfferOutput makes the attempt's output readable until withdraw is called. The gateway calls read
// only when somebody asks, from any goroutine. Like evidence, its result is bounded and holds no secret.
func (d Dispatch) OfferOutput(read func() *events.Result) (withdraw func()) {
	outputs, key, channel := d.Outputs, attemptOf{d.Lane, d.Ticket}, d.Call.Channel
	if outputs == nil {
		return func() {}
	}
	outputs.readers.Store(key, func() *events.Result {
		result := read()
		result.Channel = channel
		return result
	})
	return func() { outputs.readers.Delete(key) }
}

// Read returns a ticket's output so far, or nil if its channel offers none at this moment.
func (o *Outputs) Read(lane string, ticket uint64) *events.Result {
	if read, ok := o.readers.Load(attemptOf{lane, ticket}); ok {
		return read.(func() *events.Result)()
	}
	return nil
}
