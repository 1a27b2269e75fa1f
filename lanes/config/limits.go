package config

import (
	"cmp"
	"math"
	"time"
)

// Limits are the bounds that an operator can change. The fixed ones are in package api.
type Limits struct {
	ResultBytes       int
	OpenPerLane       int // for each agent
	OpenPerAgent      int
	OpenBytesPerAgent int
	NewLanesPerMinute int // for each agent
	Waiters           int
	WaitersPerAgent   int
	StreamsPerAgent   int
	Connections       int
	ReadsPerTarget    int           // in flight
	WritesPerTarget   int           // in flight
	InFlight          int           // calls to all targets
	OpenBytes         int           // of all agents; only the memory sets it
	Shutdown          time.Duration // how long calls in flight may take to finish
}

// SpareConnections are let in past Limits.Connections, so that there is always one to say 429 on.
const SpareConnections = 128

// maxResultBytes keeps an outcome, with its result in base64, within one message of the log.
const maxResultBytes = 4 << 20

func (at location) limits(file limitsFile) Limits {
	if file.ResultBytes > maxResultBytes {
		at.in("result_bytes").Errorf("a result must fit in one record of the log; write at most 4MiB")
	}
	return Limits{
		ResultBytes:       int(cmp.Or(file.ResultBytes, 1<<20)),
		OpenPerLane:       cmp.Or(file.OpenPerLane, 20_000),
		OpenPerAgent:      cmp.Or(file.OpenPerAgent, 120_000),
		OpenBytesPerAgent: int(cmp.Or(file.OpenBytesPerAgent, 256<<20)),
		NewLanesPerMinute: cmp.Or(file.NewLanesPerMinute, 120_000),
		Waiters:           cmp.Or(file.Waiters, 20_000),
		WaitersPerAgent:   cmp.Or(file.WaitersPerAgent, 10_000),
		StreamsPerAgent:   cmp.Or(file.StreamsPerAgent, 256),
		Connections:       cmp.Or(file.Connections, 16_384),
		ReadsPerTarget:    cmp.Or(file.ReadsPerTarget, 256),
		WritesPerTarget:   cmp.Or(file.WritesPerTarget, 1024),
		InFlight:          cmp.Or(file.InFlight, 2048),
		OpenBytes:         math.MaxInt,
		Shutdown:          cmp.Or(time.Duration(file.Shutdown), 20*time.Second),
	}
}
