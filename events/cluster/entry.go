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
	// Generation is that of the stream's key. It counts the erasures, this entry's too.
	Generation uint64 `json:"generation,omitzero"`
}

// entry is a message of the stream: a line of JSON, and then an encrypted commit.
type entry struct {
	header
	Sequence uint64 // of the commit
	sealed   []byte
}

func (h *header) encode(c *archive.Commit, key streamKey) (broker.Message, error) {
	line, err := json.Marshal(h)
	return broker.Message{Sequence: c.Sequence - h.Base, Data: key.advance(h.Generation).seal(append(line, '\n'), c.AppendTo(nil))}, err
}

// open returns the entry's commit. If the key is a later one or is damaged, the error is errBehind.
func (e *entry) open(key streamKey) (*archive.Commit, error) {
	data, ok := key.advance(e.Generation).open(e.sealed)
	if !ok {
		return nil, errBehind
	}
	c, err := archive.ParseCommit(data)
	if err != nil {
		return nil, errUnreadable(e.Sequence, err)
	}
	return c, nil
}

func parseEntries(messages []broker.Message, err error) ([]*entry, error) {
	if err != nil {
		return nil, err
	}
	entries := make([]*entry, len(messages))
	for i, m := range messages {
		line, sealed, _ := bytes.Cut(m.Data, []byte("\n"))
		e := &entry{sealed: sealed}
		if err := json.Unmarshal(line, &e.header); err != nil {
			return nil, errUnreadable(m.Sequence, err)
		}
		e.Sequence, entries[i] = e.Base+m.Sequence, e
	}
	return entries, nil
}

func errUnreadable(sequence uint64, err error) error {
	return fmt.Errorf("commit %d cannot be read, and may be of a newer inturn: %w", sequence, err)
}
