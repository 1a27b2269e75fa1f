// Package routing goes from a request to its action, its lane and the approval that it needs. The
// target's channel parses and matches the request; the rules here are the same for every channel.
package routing

import (
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Table holds the targets and actions of one configuration. It does not change once that is read,
// so any number of goroutines may share it.
type Table struct {
	Targets map[string]*Target
	Actions map[string]*Action
}

// Target is a remote system.
type Target struct {
	Name        string
	Description string
	Destination string // where its calls go, as cards show it
	Channel     channels.Channel
	Remote      channels.Target // what its channel made of it
	Actions     []*channels.Action

	Unmatched events.Approval // Ask or Deny
	// Policy is what a call gets that matches no action. Actions inherit from it.
	Policy events.Policy
	// SetsQuorum says that Policy.Quorum is the operator's choice and not the default.
	SetsQuorum bool
	// DeniesByTime says that a condition could deny a call at one time and let it through at another.
	DeniesByTime bool
}

// ReadLane is where the target's reads take their tickets.
func (t *Target) ReadLane() string { return "_read-" + t.Name }

// Action is a named kind of call on a target.
type Action struct {
	channels.Action
	Target   *Target
	Patterns channels.Patterns

	Lane         string // the template as it was written; for a read, its target's lane of reads
	LaneTemplate pattern.Template

	Approval   events.Approval // of a call for which no condition holds
	Conditions []Condition
	Budgets    []Budget
}

// Example returns a request for the action, with value for every parameter and for every field that
// its lane is named after. Examples with one value share a lane.
func (a *Action) Example(value string) api.Request { return a.Patterns.Example(value) }

// Probes returns the action's preview and check.
func (a *Action) Probes() probe.Probes {
	if prober, ok := a.Patterns.(probe.Prober); ok {
		return prober.ActionProbes()
	}
	return probe.Probes{}
}

// Hazard says how a write could pass as this action's read, or is empty if none plainly could.
func (a *Action) Hazard() string {
	if !a.Policy.Read || a.Policy.Approval == events.Deny {
		return ""
	}
	switch risk, fix := a.Patterns.Hazard(); {
	case risk == "":
		return ""
	case a.Policy.Approval == events.Ask:
		return risk + " would pass unordered; " + fix
	default:
		return risk + " would pass unreviewed and unordered; " + fix
	}
}

func names[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
