package index

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

type laneRow struct {
	Meta lanes.Meta  `json:"mark"`
	Hash events.Hash `json:"hash"`
	View api.Lane    `json:"view"`
}

func (r *laneRow) head() events.Head {
	return events.Head{Lane: r.Meta.Name, Position: r.Meta.Position, ID: r.Meta.LastID, Hash: r.Hash}
}

// encodeBacklog gives a single byte for a lane that has none.
func encodeBacklog(l *lanes.Lane) []byte {
	backlog, ok := projections.BacklogOf(l)
	if !ok {
		return []byte{1}
	}
	encoded, _ := binary.Append(nil, binary.BigEndian, &backlog) // It fails only for a type without a fixed size.
	return encoded
}

// Damage is a fault that was found while the index caught up.
type Damage struct {
	Detail string `json:"detail"`
	// Known is the highest position that the lane is known to have reached.
	Known uint64 `json:"known"`
}

type sessionRow struct {
	Start     events.ID        `json:"start"`
	Agent     events.Pseudonym `json:"agent"`
	First     api.Ref          `json:"first"`
	FirstCall time.Time        `json:"first_call"`
	LastCall  time.Time        `json:"last_call"`
	Calls     uint64           `json:"calls"`
	Recent    []api.Ref        `json:"recent"`
	State     api.SessionState `json:"state"`
	Processes []processRow     `json:"processes,omitzero"`
}

// processRow counts one process's calls in a session. Who it is stays sealed in its first call.
type processRow struct {
	Pseudonym events.Pseudonym `json:"pseudonym"`
	First     api.Ref          `json:"first"`
	Calls     uint64           `json:"calls"`
}

// usualEvents is how many events make most tickets what they are.
const usualEvents = 4

// ticketRow says where the events lie that made a ticket what it is.
type ticketRow struct {
	state     lanes.State
	positions []uint64
}

func (r ticketRow) encode() []byte {
	b := append([]byte(r.state), 0)
	for _, position := range r.positions {
		b = binary.AppendUvarint(b, position)
	}
	return b
}

func decodeTicket(b []byte) ticketRow {
	state, rest, _ := bytes.Cut(b, []byte{0})
	row := ticketRow{state: lanes.State(state)}
	row.positions = slices.Grow(row.positions, min(len(rest), usualEvents))
	for position, size := binary.Uvarint(rest); size > 0; position, size = binary.Uvarint(rest) {
		row.positions, rest = append(row.positions, position), rest[size:]
	}
	return row
}

// lanePrefix starts the keys of one lane. No name holds a zero byte.
func lanePrefix(lane string) []byte { return append([]byte(lane), 0) }

func numbered(lane string, n uint64) []byte {
	return binary.BigEndian.AppendUint64(append(append(make([]byte, 0, len(lane)+1+8), lane...), 0), n)
}

// decode returns the row in b, or nil if there is none.
func decode[Row any](b []byte) *Row {
	row := new(Row)
	if b == nil || json.Unmarshal(b, row) != nil {
		return nil
	}
	return row
}
