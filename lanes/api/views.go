package api

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// Lane is the state of one lane.
type Lane struct {
	Lane       string `json:"lane"`
	Unordered  bool   `json:"unordered,omitzero"` // a lane of reads, which has no head
	Position   uint64 `json:"position"`           // of its last event
	LastTicket uint64 `json:"last_ticket"`
	Open       int    `json:"open"`

	Head      uint64    `json:"head,omitzero"`
	HeadState State     `json:"head_state,omitzero"`
	HeadSince time.Time `json:"head_since,omitzero"`
	Held      bool      `json:"held,omitzero"` // by an unknown outcome
	Paused    bool      `json:"paused,omitzero"`
	Damage    string    `json:"damage,omitzero"` // why it is stopped until a reviewer recovers it
}

// Lanes is a page of lanes, by name.
type Lanes struct {
	Lanes []Lane `json:"lanes"`
	Next  string `json:"next,omitzero"`
}

// Status is the state of the gateway as a whole.
type Status struct {
	Name     string                `json:"name"` // of the caller
	Role     events.Role           `json:"role"`
	Roles    []events.ReviewerRole `json:"roles,omitzero"` // of a reviewer
	Groups   []string              `json:"groups,omitzero"`
	Lanes    []string              `json:"lanes,omitzero"` // if set, patterns for the only lanes that the reviewer sees
	Paused   bool                  `json:"paused"`
	Draining bool                  `json:"draining,omitzero"`
	Damage   string                `json:"damage,omitzero"` // to the control lane, which stops all sending
}

// SessionState says whether a session can still call and use its grants.
type SessionState string

// The states of a session.
const (
	SessionActive  SessionState = "active"
	SessionEnded   SessionState = "ended"
	SessionRevoked SessionState = "revoked"
)

// Session is one agent process. An agent's calls that name no session share one with no name.
type Session struct {
	ID      string          `json:"id"`
	Agent   string          `json:"agent"`
	Name    string          `json:"name,omitzero"`
	Process *events.Process `json:"process,omitzero"` // of its first call
	State   SessionState    `json:"state"`
	// Processes are the last few that have called under its name.
	Processes []SessionProcess `json:"processes,omitzero"`

	FirstCall time.Time `json:"first_call"`
	LastCall  time.Time `json:"last_call"`
	Calls     uint64    `json:"calls"`
	Recent    []string  `json:"recent"` // the refs of its last few calls, oldest first
	Grants    []Grant   `json:"grants,omitzero"`
}

// SessionProcess is a process, and how many of a session's calls it made.
type SessionProcess struct {
	events.Process
	Calls uint64 `json:"calls"`
}

// Sessions is a page of sessions, the newest first.
type Sessions struct {
	Sessions []Session `json:"sessions"`
	Next     string    `json:"next,omitzero"`
}

// Event is one line of Activity.
type Event struct {
	ID       string      `json:"id"`
	Lane     string      `json:"lane"`
	Position uint64      `json:"position"`
	Time     time.Time   `json:"time"`
	Ticket   uint64      `json:"ticket,omitzero"`
	Event    events.Kind `json:"event"`

	Action  string `json:"action,omitzero"` // accepted
	Caller  string `json:"caller,omitzero"` // accepted; and the agent whose session ended or was revoked
	Target  string `json:"target,omitzero"` // accepted
	Call    string `json:"call,omitzero"`   // accepted: method and path, or the command
	Digest  string `json:"digest,omitzero"` // accepted
	Session string `json:"session,omitzero"`

	Attempt    int               `json:"attempt,omitzero"`
	Outcome    events.Outcome    `json:"outcome,omitzero"`
	Status     int               `json:"status,omitzero"`
	ExitCode   *int              `json:"exit_code,omitzero"`
	Progress   string            `json:"progress,omitzero"` // the polled status
	Resolution events.Resolution `json:"resolution,omitzero"`
	WaitingFor uint64            `json:"waiting_for,omitzero"`
	Grant      uint64            `json:"grant,omitzero"`
	Subject    string            `json:"subject,omitzero"` // what a control event is about

	Actor  string `json:"actor,omitzero"`
	Via    string `json:"via,omitzero"`
	Reason string `json:"reason,omitzero"`

	Withheld bool `json:"withheld,omitzero"` // as on its ticket
}

// Activity is a page of events, oldest first. An event's id is a cursor too: it gives the events
// after that one.
type Activity struct {
	Events []Event `json:"events"`
	Next   string  `json:"next,omitzero"`
}

// Change is one step of the live feed: a lane as it now stands, and the cards that changed in it.
// When the gateway as a whole is paused or resumed, Lane is the control lane.
type Change struct {
	Lane  Lane     `json:"lane"`
	Cards []Ticket `json:"cards"`
}
