package api

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
)

// MaxInFlightListed is how many calls a Drain names.
const MaxInFlightListed = 100

// DrainRequest asks the gateway to send nothing new.
type DrainRequest struct {
	// Node is the cluster node that is about to stop. Nothing is drained unless it is the active one.
	Node string `json:"node,omitzero"`
}

// Drain says how far a drain has come.
type Drain struct {
	Draining bool   `json:"draining"`      // nothing new is sent
	Drained  bool   `json:"drained"`       // and nothing is in flight, so the gateway can be stopped
	Node     string `json:"node,omitzero"` // the active node of a cluster

	InFlight []InFlight `json:"in_flight"`
	More     int        `json:"more,omitzero"` // how many further calls are in flight
}

// InFlight is a call that a drain waits for.
type InFlight struct {
	Ref     string          `json:"ref"`
	Since   time.Time       `json:"since"`
	Timeout events.Duration `json:"timeout"`
}
