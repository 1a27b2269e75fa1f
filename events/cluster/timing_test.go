package cluster

import (
	"testing"
	"time"
)

// Before any test has started a broker. A name that JetStream no longer has would read as zero.
var stockTimers = [...]time.Duration{raftHeartbeat, raftElectionFrom, raftElectionTo}

func TestJetStreamHasTheTimersThatAreShortened(t *testing.T) {
	if want := [...]time.Duration{time.Second, 4 * time.Second, 9 * time.Second}; stockTimers != want {
		t.Errorf("JetStream's timers are %v, and were %v; look them up in its raft.go", stockTimers, want)
	}
}
