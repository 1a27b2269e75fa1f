package audit

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// exportLog is an export read as an [events.Log]. It keeps a few bytes for each frame.
type exportLog struct {
	file  io.ReaderAt
	lanes map[string]*section
}

// section is one lane's part of an export.
type section struct {
	head   events.Head
	frames []frameMark
}

type frameMark struct {
	kind    byte
	length  int
	offset  int64  // of its payload
	reached uint64 // the highest position in this frame or before it
}

func (s *section) add(offset int64, kind byte, payload []byte) {
	mark := frameMark{kind: kind, length: len(payload), offset: offset}
	if n := len(s.frames); n > 0 {
		mark.reached = s.frames[n-1].reached
	}
	for record, err := range s.records(kind, payload) {
		if err == nil {
			s.head.Position, s.head.ID, s.head.Hash = record.Position, record.ID, record.Hash
			mark.reached = max(mark.reached, record.Position)
		}
	}
	s.frames = append(s.frames, mark)
}

// records yields what one frame holds. Every error is a *events.DamageError.
func (s *section) records(kind byte, payload []byte) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		if kind == damageFrame {
			cause := errors.New(string(payload[8:]))
			yield(events.Record{}, &events.DamageError{Lane: s.head.Lane, Position: binary.BigEndian.Uint64(payload), Cause: cause})
			return
		}
		var last uint64
		for record, err := range events.ParseRecords(payload) {
			if err != nil {
				err = &events.DamageError{Lane: s.head.Lane, Position: last + 1, Cause: err}
			}
			if !yield(record, err) {
				return
			}
			last = record.Position
		}
	}
}

func (l *exportLog) Head(_ context.Context, lane string) (events.Head, error) {
	if s := l.lanes[lane]; s != nil {
		return s.head, nil
	}
	return events.Head{Lane: lane}, nil
}

func (l *exportLog) Lanes(context.Context, events.ID) ([]string, error) {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.lanes)), func(lane string) bool { return len(l.lanes[lane].frames) == 0 }), nil
}

// Scan yields nothing, since an export keeps each lane by itself.
func (l *exportLog) Scan(_, _ events.ID, _ int) iter.Seq[*events.Record] {
	return func(func(*events.Record) bool) {}
}

func (l *exportLog) Read(ctx context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	return startAt(from, func(yield func(events.Record, error) bool) {
		s := l.lanes[lane]
		if s == nil {
			return
		}
		for _, mark := range s.framesFrom(from) {
			payload := make([]byte, mark.length) // its records outlive the loop
			_, err := io.ReadFull(io.NewSectionReader(l.file, mark.offset, int64(mark.length)), payload)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				yield(events.Record{}, err)
				return
			}
			for record, err := range s.records(mark.kind, payload) {
				if !yield(record, err) {
					return
				}
			}
		}
	})
}

// startAt drops what lies before a position, but for an error where that position should be.
func startAt(position uint64, records iter.Seq2[events.Record, error]) iter.Seq2[events.Record, error] {
	if position <= 1 {
		return records
	}
	return func(yield func(events.Record, error) bool) {
		var started bool
		var held error
		for record, err := range records {
			if !started && (err != nil || record.Position < position) {
				held = err
				continue
			}
			if held != nil && record.Position > position && !yield(events.Record{}, held) {
				return
			}
			if started, held = true, nil; !yield(record, err) {
				return
			}
		}
		if held != nil {
			yield(events.Record{}, held)
		}
	}
}

// framesFrom leaves out the frames up to the last one that ends with a record before a position.
// Damage behind that record may be where the position was.
func (s *section) framesFrom(position uint64) []frameMark {
	reaching := func(position uint64) int {
		i, _ := slices.BinarySearchFunc(s.frames, position, func(m frameMark, p uint64) int { return cmp.Compare(m.reached, p) })
		return i
	}
	i := reaching(position)
	if i == 0 || s.frames[i-1].reached == 0 {
		return s.frames
	}
	return s.frames[reaching(s.frames[i-1].reached)+1:]
}
