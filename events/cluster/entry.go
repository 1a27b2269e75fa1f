package cluster

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/broker"
)

// phase is how far a term has come.
type phase string

const (
	starting phase = "starting"
	serving  phase = "serving"
	resigned phase = "resigned"
)

// membership names a cluster's stream.
type membership struct {
	Cluster string `json:"cluster"` // made when the stream got its first entry
	// Base is the sequence of the log's last commit before that. An entry's sequence in the stream is
	// its commit's less Base.
	Base uint64 `json:"base"`
}

// header opens every entry, so that any one of them tells a node how things stand.
type header struct {
	membership
	Log     events.ID `json:"log"`
	Node    string    `json:"node"`
	Term    string    `json:"term"` // random, so that no two claims are alike
	Phase   phase     `json:"phase"`
	Routing string    `json:"routing,omitzero"` // what was last served with
	Key     uint64    `json:"key"`              // the id of the key that seals
	// Predecessors are the nodes that lost the log and have not been seen to stand down.
	Predecessors []string `json:"predecessors,omitzero"`
	// Erased is the sequence of the last erasure.
	Erased uint64 `json:"erased,omitzero"`

	// These are for one entry only; see Term.flush.
	Padding []byte `json:"padding,omitzero"`
	Flushed uint64 `json:"flushed,omitzero"`
}

// entry is a message of the stream: a line of JSON, and then a commit.
type entry struct {
	header
	*archive.Commit
}

func (e *entry) encode() (broker.Message, error) {
	data, err := json.Marshal(&e.header)
	return broker.Message{Sequence: e.Sequence - e.Base, Data: e.AppendTo(append(data, '\n'))}, err
}

func parseEntries(messages []broker.Message, err error) ([]*entry, error) {
	if err != nil {
		return nil, err
	}
	entries := make([]*entry, len(messages))
	for i, m := range messages {
		line, rest, _ := bytes.Cut(m.Data, []byte("\n"))
		entries[i] = new(entry)
		if err = json.Unmarshal(line, &entries[i].header); err == nil {
			entries[i].Commit, err = archive.ParseCommit(rest)
		}
		if err != nil {
			return nil, fmt.Errorf("commit %d cannot be read, and may be of a newer inturn: %w", m.Sequence, err)
		}
	}
	return entries, nil
}
