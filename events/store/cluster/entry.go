package cluster

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
)

const (
	// groupBytes is the size up to which appends share an entry.
	groupBytes    = 1 << 20
	maxEntryBytes = store.MaxAppendBytes + groupBytes + 64<<10
)

// phase is how far a term has come.
type phase string

const (
	starting phase = "starting"
	serving  phase = "serving"
	resigned phase = "resigned"
)

// header opens every entry, so that any one of them tells a node how things stand.
type header struct {
	Cluster string    `json:"cluster"` // made when the stream got its first entry
	Log     events.ID `json:"log"`
	Node    string    `json:"node"`
	Term    string    `json:"term"` // random, so that no two claims are alike
	Phase   phase     `json:"phase"`
	Routing string    `json:"routing,omitzero"` // what was last served with
	Key     uint64    `json:"key"`              // the id of the key that seals
	// Predecessors are the nodes that lost the log and have not been seen to stand down.
	Predecessors []string `json:"predecessors,omitzero"`
}

// checkpoint is a signed note and its public key.
type checkpoint struct {
	Note   []byte `json:"note,omitzero"`
	Signer string `json:"signer,omitzero"`
}

// entry is a message of the stream: a line of JSON, and then records of any lanes, end to end.
type entry struct {
	Header     header     `json:"header"`
	Checkpoint checkpoint `json:"checkpoint,omitzero"`

	records  []events.Record
	sequence uint64
}

func (e *entry) encode() ([]byte, error) {
	data, err := json.Marshal(e)
	return appendRecords(append(data, '\n'), e.records), err
}

func parseEntry(sequence uint64, data []byte) (*entry, error) {
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	e := &entry{sequence: sequence}
	err := json.Unmarshal(line, e)
	if err == nil {
		e.records, err = parseRecords(rest)
	}
	if err != nil {
		return nil, fmt.Errorf("commit %d cannot be read, and may be of a newer inturn: %w", sequence, err)
	}
	return e, nil
}

func appendRecords(data []byte, records []events.Record) []byte {
	for i := range records {
		data = append(data, records[i].Raw...)
	}
	return data
}

func parseRecords(data []byte) (records []events.Record, _ error) {
	for record, err := range events.ParseRecords(data) {
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}
