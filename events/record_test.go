package events_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
)

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	v, _ := loadVectors()
	origin, sound := events.Origin(v.Log, v.Lane).Hash, v.record(0).Raw
	for bit := range 8 * len(sound) {
		raw := slices.Clone(sound)
		raw[bit/8] ^= 1 << (bit % 8)
		if record, err := events.ParseRecord(raw); err == nil && record.Follows(origin) {
			t.Errorf("the record still follows with bit %d flipped", bit)
		}
	}
}

func TestEveryCutIsMalformed(t *testing.T) {
	v, _ := loadVectors()
	raw := v.record(0).Raw
	for size := range raw {
		if _, err := events.ParseRecord(raw[:size]); !errors.Is(err, events.ErrMalformed) {
			t.Errorf("cut to %d bytes: got %v", size, err)
		}
	}
}

// The chain covers a record's parts and not their lengths, so a length must have one spelling.
func TestAPaddedLengthIsMalformed(t *testing.T) {
	v, _ := loadVectors()
	raw := v.record(1).Raw
	if raw[0] >= 0x80 {
		t.Fatal("the header's length is more than one byte")
	}
	padded := slices.Concat([]byte{raw[0] | 0x80, 0}, raw[1:])
	if _, err := events.ParseRecord(padded); !errors.Is(err, events.ErrMalformed) {
		t.Errorf("got %v", err)
	}
}

func TestARecordBelongsToOneLogAndLane(t *testing.T) {
	v, _ := loadVectors()
	record := v.record(0)
	same(t, "follows in another lane", record.Follows(events.Origin(v.Log, "other").Hash), false)
	same(t, "follows in another log", record.Follows(events.Origin(events.ID{1}, v.Lane).Hash), false)
}

func TestABodyOpensOnlyUnderItsHeader(t *testing.T) {
	v, keys := loadVectors()
	moved := must(events.ParseRecord(bytes.Replace(v.record(0).Raw, []byte("accepted"), []byte("approved"), 1)))
	if _, err := keys.Open(&moved); !errors.Is(err, events.ErrWrongKey) {
		t.Errorf("got %v", err)
	}
}

func TestABodyIsNotReadableWithoutTheKey(t *testing.T) {
	e := events.Event{Body: events.Body{Actor: "agent-a", Reason: "not UTF-8: \xff"}}
	keys := events.NewKeys()
	record := must(keys.Seal(&e, events.Hash{}))
	same(t, "the actor is in the clear", bytes.Contains(record.Raw, []byte("agent-a")), false)
	same(t, "body without a key", must((*events.ReadingKey)(nil).Open(&record)).Body, events.Body{})
	same(t, "body", must(keys.Open(&record)).Body, events.Body{Actor: "agent-a", Reason: "not UTF-8: \ufffd"})
}

func TestALaterVersionIsNamed(t *testing.T) {
	v, _ := loadVectors()
	raw := slices.Clone(v.record(1).Raw)
	raw[1] = 3
	if _, err := events.ParseRecord(raw); err == nil || !strings.Contains(err.Error(), "format version 3") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseRecords(f *testing.F) {
	v, keys := loadVectors()
	first, second := v.record(0).Raw, v.record(1).Raw
	for _, seed := range [][]byte{
		first, slices.Concat(first, second), first[:len(first)/2], slices.Concat(second, first[:1]), {},
		make([]byte, 40), bytes.Repeat([]byte{0xff}, 11), {0xff, 0xff, 0xff, 0xff, 0x03},
	} {
		f.Add(seed)
	}
	origin := events.Origin(v.Log, v.Lane).Hash
	f.Fuzz(func(t *testing.T, data []byte) {
		rest := data
		for record, err := range events.ParseRecords(data) {
			if err != nil {
				same(t, "the error is ErrMalformed", errors.Is(err, events.ErrMalformed), true)
				return
			}
			var next bool
			if rest, next = bytes.CutPrefix(rest, record.Raw); !next {
				t.Fatalf("record %x is not what comes next", record.Raw)
			}
			if record.Follows(origin) && !bytes.Equal(record.Raw, first) {
				t.Fatalf("record %x passes for the first", record.Raw)
			}
			if e, err := keys.Open(&record); err == nil && e.Actor != "agent-a" && e.Actor != "release-lead" && (!e.Erased || e.Actor != "") {
				t.Fatalf("a body that nobody sealed opened: %+v", e.Body)
			}
		}
		same(t, "bytes left over", len(rest), 0)
	})
}

func FuzzParseHeads(f *testing.F) {
	v, _ := loadVectors()
	heads := must(hex.DecodeString(v.Heads))
	f.Add(slices.Concat(heads, heads))
	f.Add(heads[:len(heads)-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if parsed, err := events.ParseHeads(data); err == nil && !bytes.Equal(events.AppendHeads(nil, parsed...), data) {
			t.Fatalf("%x parses to %v, which is written otherwise", data, parsed)
		}
	})
}
