package channels

import (
	"errors"
	"io"

	"github.com/inturn-gateway/inturn/events"
)

// Receiver is a caller who takes the answer to a read straight from the sender, so that the ticket
// need keep only its start. A sender calls at most one method, and only for a read that succeeds.
type Receiver interface {
	// Take hands over an answer that has arrived whole. It reports false if the caller has left.
	Take(*events.Result) bool
	// Open hands over the status and headers of an answer that is still arriving, and returns where
	// to write its body. Closing that says that the body is whole. From here on the policy's timeout
	// does not hold, and the receiver calls stop when the sender has to give up.
	Open(head *events.Result, stop func(why error)) (io.WriteCloser, error)
}

// ErrCallerLeft is the error of [Receiver.Open] after which the answer is kept like any other.
var ErrCallerLeft = errors.New("the caller has left")
