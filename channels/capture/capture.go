// Package capture keeps the start of an answer in bounded memory, and removes secrets from it.
package capture

import (
	"errors"
	"io"
	"slices"

	"github.com/inturn-gateway/inturn/events/redact"
)

// Stream is the start of a stream that was read to its end. It may hold secrets.
type Stream struct {
	Data    []byte
	Dropped bool  // the stream went on past Data
	Err     error // why the stream broke off
}

// Read keeps up to room bytes and drops the rest as it comes. The expected size, if it is
// not negative, saves growing the buffer.
func Read(r io.Reader, room int, expected int64) Stream {
	return read(r, room, expected, func([]byte) {})
}

// read is Read, and gives grown the data after each step.
func read(r io.Reader, room int, expected int64, grown func([]byte)) Stream {
	const usualSize = 512
	if expected < 0 {
		expected = usualSize
	}
	// One more byte lets the read that finds the end go without growing.
	c := Stream{Data: make([]byte, 0, min(expected, int64(room))+1)}
	for len(c.Data) <= room {
		c.Data = slices.Grow(c.Data, 1)
		n, err := r.Read(c.Data[len(c.Data):min(cap(c.Data), room+1)])
		c.Data = c.Data[:len(c.Data)+n]
		grown(c.Data)
		if err != nil {
			if !errors.Is(err, io.EOF) {
				c.Err = err
			}
			c.Dropped = len(c.Data) > room
			return c
		}
	}
	c.Dropped = true
	_, c.Err = io.Copy(io.Discard, r)
	return c
}

// Whole reports whether Data is all of the stream.
func (c Stream) Whole() bool { return !c.Dropped && c.Err == nil }

// Kept is what may be kept of a Stream.
type Kept struct {
	Data      []byte
	Redacted  bool
	Truncated bool
}

// Keep returns at most limit bytes, without secrets.
func (c Stream) Keep(secrets *redact.Redactor, limit int) Kept {
	data, redacted := secrets.Cut(c.Data, limit, !c.Whole())
	s := Kept{Redacted: redacted, Truncated: !c.Whole() || max(len(c.Data), len(data)) > limit}
	if len(data) > 0 {
		s.Data = data[:min(len(data), limit)] // Markers may be longer than what they replace.
	}
	return s
}
