package channels

import (
	"errors"
	"io"
	"slices"

	"github.com/inturn-gateway/inturn/events/redact"
)

// capture is the start of a stream that was read to its end. It may hold secrets.
type capture struct {
	data    []byte
	dropped bool  // the stream went on past data
	err     error // why the stream broke off
}

// captureStream keeps up to room bytes and drops the rest as it comes. The expected size, if it is
// not negative, saves growing the buffer.
func captureStream(r io.Reader, room int, expected int64) capture {
	const usualSize = 512
	if expected < 0 {
		expected = usualSize
	}
	// One more byte lets the read that finds the end go without growing.
	c := capture{data: make([]byte, 0, min(expected, int64(room))+1)}
	for len(c.data) <= room {
		c.data = slices.Grow(c.data, 1)
		n, err := r.Read(c.data[len(c.data):min(cap(c.data), room+1)])
		c.data = c.data[:len(c.data)+n]
		if err != nil {
			if !errors.Is(err, io.EOF) {
				c.err = err
			}
			c.dropped = len(c.data) > room
			return c
		}
	}
	c.dropped = true
	_, c.err = io.Copy(io.Discard, r)
	return c
}

func (c capture) whole() bool { return !c.dropped && c.err == nil }

// shown is what may be kept of a capture.
type shown struct {
	data      []byte
	redacted  bool
	truncated bool
}

// show returns at most limit bytes, without secrets.
func (c capture) show(secrets *redact.Redactor, limit int) shown {
	data, redacted := secrets.Cut(c.data, limit, !c.whole())
	s := shown{redacted: redacted, truncated: !c.whole() || max(len(c.data), len(data)) > limit}
	if len(data) > 0 {
		s.data = data[:min(len(data), limit)] // Markers may be longer than what they replace.
	}
	return s
}
