package index

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	bolt "go.etcd.io/bbolt"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

type laneRow struct {
	Mark lanes.Mark  `json:"mark"`
	Hash events.Hash `json:"hash"`
	View api.Lane    `json:"view"`
}

func (r *laneRow) head() events.Head {
	return events.Head{Lane: r.Mark.Name, Position: r.Mark.Position, ID: r.Mark.LastID, Hash: r.Hash}
}

// Damage is a fault that was found while the index caught up.
type Damage struct {
	Detail string `json:"detail"`
	// Known is the highest position that the lane is known to have reached.
	Known uint64 `json:"known"`
}

type sessionRow struct {
	Start     events.ID        `json:"start"`
	Agent     events.StandIn   `json:"agent"`
	First     api.Ref          `json:"first"`
	FirstCall time.Time        `json:"first_call"`
	LastCall  time.Time        `json:"last_call"`
	Calls     uint64           `json:"calls"`
	Recent    []api.Ref        `json:"recent"`
	State     api.SessionState `json:"state"`
}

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
	for position, size := binary.Uvarint(rest); size > 0; position, size = binary.Uvarint(rest) {
		row.positions, rest = append(row.positions, position), rest[size:]
	}
	return row
}

// lanePrefix starts the keys of one lane. No name holds a zero byte.
func lanePrefix(lane string) []byte { return append([]byte(lane), 0) }

func numbered(lane string, n uint64) []byte {
	return binary.BigEndian.AppendUint64(lanePrefix(lane), n)
}

// within yields what follows the prefix in each key that has it, and the value.
func within(b *bolt.Bucket, prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		c := b.Cursor()
		for k, v := c.Seek(prefix); k != nil && bytes.HasPrefix(k, prefix) && yield(k[len(prefix):], v); {
			k, v = c.Next()
		}
	}
}

// newestBefore yields, backwards, the id that follows the prefix in each key and the value. It
// starts below an id or, given zero, at the end.
func newestBefore(b *bolt.Bucket, prefix []byte, before events.ID) iter.Seq2[events.ID, []byte] {
	return func(yield func(events.ID, []byte) bool) {
		c, bound := b.Cursor(), cmp.Or(before, lastID)
		start := c.Prev
		if k, _ := c.Seek(slices.Concat(prefix, bound[:])); k == nil {
			start = c.Last
		}
		for k, v := start(); k != nil && bytes.HasPrefix(k, prefix) && yield(events.ID(k[len(prefix):]), v); {
			k, v = c.Prev()
		}
	}
}

// numbers returns the numbers that follow a prefix in a bucket's keys.
func (x *Index) numbers(bucket, prefix []byte) (found []uint64) {
	x.view(func(tx *bolt.Tx) {
		for k := range within(tx.Bucket(bucket), prefix) {
			found = append(found, binary.BigEndian.Uint64(k))
		}
	})
	return found
}

// names returns the keys of buckets, in order and each once.
func (x *Index) names(buckets ...[]byte) (found []string) {
	x.view(func(tx *bolt.Tx) {
		for _, bucket := range buckets {
			for k := range within(tx.Bucket(bucket), nil) {
				found = append(found, string(k))
			}
		}
	})
	slices.Sort(found)
	return slices.Compact(found)
}

// encode puts a checksum before a row. bbolt has none, and a wrong count here would put a wrong
// number in the log.
func encode(row any) ([]byte, error) {
	b, err := json.Marshal(row)
	return append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(b)), b...), err
}

// decode returns the row in b, or nil if there is no sound one.
func decode[Row any](b []byte) *Row {
	row := new(Row)
	if len(b) < crc32.Size || binary.BigEndian.Uint32(b) != crc32.ChecksumIEEE(b[crc32.Size:]) ||
		json.Unmarshal(b[crc32.Size:], row) != nil {
		return nil
	}
	return row
}
