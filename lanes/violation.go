package lanes

import "fmt"

// Promise is a guarantee that the rules keep.
type Promise string

// The promises that Apply can find broken.
const (
	WholeLog     Promise = "the log is whole"
	TicketFirst  Promise = "a ticket comes first"
	NoOvertaking Promise = "no overtaking"
	OneDecision  Promise = "one decision"
	FullQuorum   Promise = "a full quorum"
	SameRequest  Promise = "what was approved is what is sent"
	SentOnce     Promise = "recorded, then sent, once"
	NoGuessing   Promise = "no guessing"
)

// Violation is an event that the rules forbid.
type Violation struct {
	Promise Promise
	Detail  string
}

func (v *Violation) Error() string { return fmt.Sprintf("%s (promise: %s)", v.Detail, v.Promise) }

func violation(p Promise, format string, args ...any) error {
	return &Violation{Promise: p, Detail: fmt.Sprintf(format, args...)}
}
