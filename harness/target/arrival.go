// Package target has recording stand-ins for the systems behind a gateway: servers for HTTP, SSH
// and PostgreSQL, all on loopback. Each keeps its own account of what reached it, so that a check need
// not take the gateway's word.
//
// All embed a [Recorder], which lists arrivals, holds them and loses their answers. The package
// imports nothing of inturn.
package target

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Arrival is one request or command that reached a target whole.
type Arrival struct {
	Seq  int // 1, 2, 3 in order of arrival
	Time time.Time

	// Lane, Ticket and Attempt come from the Inturn-* headers or the INTURN_* variables.
	Lane    string
	Ticket  uint64
	Attempt int
	// Overlapped says that an earlier write in the same lane had not been answered yet.
	Overlapped bool

	Method string
	Path   string // as it was sent, with its query
	Header http.Header
	Body   []byte

	User    string
	Command string
	Stdin   []byte
}

// String renders the arrival as one line of logfmt.
func (a Arrival) String() string {
	line := fmt.Sprintf("ticket=%d lane=%s attempt=%d", a.Ticket, word(a.Lane), a.Attempt)
	if a.Method != "" {
		line += fmt.Sprintf(" method=%s path=%s body=%q", a.Method, word(a.Path), a.Body)
	} else {
		line += fmt.Sprintf(" command=%q stdin=%q", a.Command, a.Stdin)
	}
	if a.Overlapped {
		line += " overlapped=true"
	}
	return line + " time=" + a.Time.UTC().Format(time.RFC3339Nano)
}

// stamp fills in the gateway's labels. One that is missing or malformed stays zero.
func (a *Arrival) stamp(lane, ticket, attempt string) {
	a.Lane = lane
	a.Ticket, _ = strconv.ParseUint(ticket, 10, 64)
	a.Attempt, _ = strconv.Atoi(attempt)
}

// word quotes text only if it would not stay one word of one line.
func word(text string) string {
	for _, r := range text {
		if r <= ' ' || r > '~' || r == '"' {
			return strconv.Quote(text)
		}
	}
	return text
}

// Answer is what a target says to an arrival. The zero value is a success with no content.
type Answer struct {
	Status int // 0 means 200
	Header http.Header
	Body   []byte

	ExitCode int
	Stdout   []byte
	Stderr   []byte
	// Then, if set, runs once the outputs are written, and gives the rest of stdout. It may block.
	Then func() []byte

	// Lose drops the connection in place of an answer.
	Lose bool
}

// Handler chooses the answer to an arrival. It may block, and is called concurrently.
type Handler func(Arrival) Answer

// Match selects arrivals.
type Match func(Arrival) bool

// Any matches every arrival.
func Any(Arrival) bool { return true }

// InLane matches the arrivals of one lane.
func InLane(lane string) Match {
	return func(a Arrival) bool { return a.Lane == lane }
}

// Ticket matches every attempt of one ticket.
func Ticket(lane string, ticket uint64) Match {
	return func(a Arrival) bool { return a.Lane == lane && a.Ticket == ticket }
}
