package channels

import (
	"maps"
	"slices"
	"strconv"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// Action is what routing and a channel both know of an action.
type Action struct {
	Name        string
	Description string
	Match       []string // the patterns, as they were written
	// LaneFields are the fields in the template of the action's lane, in order.
	LaneFields []string
	// Policy is what the action's calls get, unless something about one makes that stricter. If
	// conditions choose among several approvals, it has the loosest.
	Policy events.Policy

	// [Target.AddAction] sets the rest, and the parts of Policy that only its channel has.

	Params      []Param
	TicketField string // the member of a call's JSON that is given the ticket number, or empty
}

// Param is a parameter of an action's patterns.
type Param struct {
	Name     string
	Always   bool // each of the patterns has it
	Required bool // a request that names the action must give it
}

// ParamNames lists the names of the parameters.
func (a *Action) ParamNames() []string {
	names := make([]string, len(a.Params))
	for i, p := range a.Params {
		names[i] = p.Name
	}
	return names
}

// Binds reports whether each of the action's patterns has the parameter.
func (a *Action) Binds(name string) bool {
	return slices.ContainsFunc(a.Params, func(p Param) bool { return p.Name == name && p.Always })
}

// Patterns are those of one action, as its channel has parsed them.
type Patterns interface {
	// Expand fills in the fields that a request leaves to the action that it names. Routing has seen
	// that the action has each of its params.
	Expand(*api.Request) error
	// Example returns a request that names the action, with value for every parameter and for every
	// field that its lane is named after. Examples with one value share a lane.
	Example(value string) api.Request
	// Hazard says which writes would pass if the action were a read, and how to prevent that. The
	// risk is the start of a sentence that goes on "would pass". It is empty if none plainly would.
	Hazard() (risk, fix string)
}

// OutcomeKeys is embedded in the keys of a channel whose answers have a number for a status.
type OutcomeKeys struct {
	Outcomes map[string]events.Outcome `json:"outcomes,omitzero" jsonschema:"The outcome of an HTTP status or an exit status."`
}

// ReadOutcomes lays the outcomes over those that the policy has inherited.
func (keys OutcomeKeys) ReadOutcomes(at yamlfile.Pos, policy *events.Policy, kind string, lowest, highest int) {
	outcomes := map[int]events.Outcome{}
	for key, outcome := range keys.Outcomes {
		status, err := strconv.Atoi(key)
		if err != nil || status < lowest || status > highest || strconv.Itoa(status) != key {
			at.In("outcomes").In(key).Errorf("%q is not %s; write one number from %d to %d", key, kind, lowest, highest)
		}
		outcomes[status] = outcome
	}
	policy.Outcomes = Overlay(policy.Outcomes, outcomes)
}

// Overlay returns the entries of both maps and changes neither. Those of over win.
func Overlay[K comparable, V any](under, over map[K]V) map[K]V {
	if len(over) == 0 {
		return under
	}
	both := map[K]V{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}
