package archive

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Commit is what one message of the commits stream holds. A segment holds the same bytes.
type Commit struct {
	Sequence   uint64
	Appends    [][]events.Record // each of one lane, and not empty
	Checkpoint Checkpoint
	Erasures   map[string][]events.Erasure // by lane
}

// Checkpoint is a signed note and its public key. Its zero value stands for none.
type Checkpoint struct {
	Note   []byte
	Signer string
}

// IsEmpty reports whether the commit only takes up a sequence.
func (c *Commit) IsEmpty() bool {
	return len(c.Appends) == 0 && c.Checkpoint.Note == nil && len(c.Erasures) == 0
}

// AppendTo appends the commit's frames.
func (c *Commit) AppendTo(b []byte) []byte {
	for _, records := range c.Appends {
		b = appendRecords(b, records)
	}
	if c.Checkpoint.Note != nil {
		b = appendFrame(b, checkpointFrame, func(b []byte) []byte {
			return append(append(append(b, c.Checkpoint.Signer...), '\n'), c.Checkpoint.Note...)
		})
	}
	if len(c.Erasures) > 0 {
		b = appendErasures(b, c.Erasures)
	}
	return appendFrame(b, commitFrame, func(b []byte) []byte { return be.AppendUint64(b, c.Sequence) })
}

func appendRecords(b []byte, records []events.Record) []byte {
	return appendFrame(b, recordsFrame, func(b []byte) []byte {
		for i := range records {
			b = append(b, records[i].Raw...)
		}
		return b
	})
}

func appendErasures(b []byte, erasures map[string][]events.Erasure) []byte {
	for _, lane := range slices.Sorted(maps.Keys(erasures)) {
		b = appendFrame(b, erasureFrame, func(b []byte) []byte {
			b = append(append(b, lane...), '\n')
			for _, e := range erasures[lane] {
				b = binary.AppendUvarint(binary.AppendUvarint(b, e.Position), e.By)
			}
			return b
		})
	}
	return b
}

// ParseCommit decodes what AppendTo wrote. The commit shares data's memory.
func ParseCommit(data []byte) (*Commit, error) {
	c := new(Commit)
	for f := range frames(data) {
		if err := c.take(f); err != nil {
			return nil, err
		}
	}
	if c.Sequence == 0 {
		return nil, errors.New("a commit is cut short")
	}
	return c, nil
}

func (c *Commit) take(f frame) error {
	switch line, rest, _ := bytes.Cut(f.payload[:min(len(f.payload), 512)], []byte("\n")); {
	case f.kind == recordsFrame:
		records, err := parseRecords(nil, f.payload)
		c.Appends = append(c.Appends, records)
		return err
	case f.kind == commitFrame && len(f.payload) == 8:
		c.Sequence = be.Uint64(f.payload)
	case f.kind == checkpointFrame && rest != nil:
		c.Checkpoint = Checkpoint{bytes.Clone(f.payload[len(line)+1:]), string(line)}
	case f.kind == erasureFrame && rest != nil:
		if c.Erasures == nil {
			c.Erasures = map[string][]events.Erasure{}
		}
		lane := string(line)
		for n := numbers(f.payload[len(line)+1:]); len(n) > 0; {
			c.Erasures[lane] = append(c.Erasures[lane], events.Erasure{Position: n.next(), By: n.next()})
		}
	default:
		return fmt.Errorf("%d bytes are not a frame that this inturn knows", len(f.raw))
	}
	return nil
}

// parseRecords appends the records of a frame, which has at least one.
func parseRecords(records []events.Record, payload []byte) ([]events.Record, error) {
	for {
		record, err := events.ParseRecord(payload)
		if err != nil {
			return nil, err
		}
		if records, payload = append(records, record), payload[len(record.Raw):]; len(payload) == 0 {
			return records, nil
		}
	}
}
