package channels

import (
	"net/http"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// Match is what a target's patterns make of a call. The zero value is a write that matches no action.
type Match struct {
	// Hit is the pattern that the call matches. Its Action is nil if there is none.
	Hit
	// Read says that the call changes nothing, by its action or by the protocol's own rules.
	Read bool
	// Allowed lets a read that matches no action go without approval.
	Allowed bool

	// The rest is for a write that matches no action, and keeps it from being a way around one.

	// Resembles lists the writes that the call runs or lies under. It takes their lane, and needs
	// reviewers who could approve all of them.
	Resembles []Hit
	// Wrapper is an action that the call would match if it did not run those, such as sudo {args...}.
	Wrapper *Action
	// Unclear says that the call may do more than Resembles shows, or that its lane cannot be told.
	Unclear bool
}

// Hit is a pattern that a call falls under.
type Hit struct {
	Action  *Action
	Pattern string
	Params  map[string]string
	// LaneValues has a value for each of Action.LaneFields, unless NoLane is set.
	LaneValues []string
	// NoLane says that the call does not give those values, so it takes its target's lane.
	NoLane bool
	// Or, in Match.Resembles, lists other actions that the call might be instead.
	Or []*Action
}

// SetParam gives a parameter its value.
func (h *Hit) SetParam(name, value string) {
	if h.Params == nil {
		h.Params = map[string]string{}
	}
	h.Params[name] = value
}

// Denial is the error for a call that the configuration forbids. It wraps an *api.Problem.
type Denial struct {
	Action  string // empty if the call is denied for matching none
	problem *api.Problem
}

func (d *Denial) Error() string { return d.problem.Detail }

func (d *Denial) Unwrap() error { return d.problem }

// Deny returns a [*Denial].
func Deny(action, format string, args ...any) error {
	return &Denial{action, api.Errorf(http.StatusForbidden, format, args...)}
}

// BadRequest refuses a request that the agent has to correct.
func BadRequest(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

// TooLarge refuses a request that is over a limit in bytes. The subject is such as "the body is".
func TooLarge(subject string, limit int) error {
	return api.Errorf(http.StatusRequestEntityTooLarge, "%s over the limit of %d KiB; send less", subject, limit>>10)
}
