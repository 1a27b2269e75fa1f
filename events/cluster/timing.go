package cluster

import (
	"time"
	_ "unsafe" // for linkname
)

const (
	// beatEvery is how long the active node leaves the stream without an entry.
	beatEvery = 300 * time.Millisecond
	// leaseFor is how long the active node may act on an entry, from before it published it.
	leaseFor = 1800 * time.Millisecond
	// claimAfter is how long a standby waits, from after it read that entry. It exceeds leaseFor by
	// more than two clocks drift.
	claimAfter = 2 * time.Second
	// claimGrace gives the active node the first turn when JetStream is back from an election.
	claimGrace = 600 * time.Millisecond
	// giveUpAfter is when an active node that cannot renew its lease breaks off its calls in flight.
	// So its successor takes no resolution for as long.
	giveUpAfter = 5 * time.Second

	pollEvery      = 40 * time.Millisecond
	requestTimeout = time.Second
)

// JetStream misses a dead leader only after 4 to 9 seconds and has no option for that, so its
// variables are set here. Only a clustered server reads them, and safety does not rest on them.
// TestJetStreamHasTheTimersThatAreShortened fails if a new version renames them.
var (
	//go:linkname raftHeartbeat github.com/nats-io/nats-server/v2/server.hbInterval
	raftHeartbeat time.Duration
	//go:linkname raftElectionFrom github.com/nats-io/nats-server/v2/server.minElectionTimeout
	raftElectionFrom time.Duration
	//go:linkname raftElectionTo github.com/nats-io/nats-server/v2/server.maxElectionTimeout
	raftElectionTo time.Duration
)

func shortenElections() {
	raftHeartbeat, raftElectionFrom, raftElectionTo = 250*time.Millisecond, time.Second, 2250*time.Millisecond
}
