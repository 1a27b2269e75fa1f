package capture

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

var errUnfinished = errors.New("the stream has not ended")

// Live is a stream that others may look at while it is being read. The zero value is ready for use.
type Live struct {
	mu      sync.Mutex
	data    []byte // the reader only appends to it, so it is shared and never copied
	dropped bool
}

// Read is [Read], for one stream.
func (l *Live) Read(r io.Reader, room int) Stream {
	return read(r, room, -1, func(data []byte) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.data, l.dropped = data, len(data) > room
	})
}

// SoFar returns the lines that have come. It holds back an unfinished line, which may end in the
// middle of a secret or of a character. A carriage return ends a line too, as in a progress bar.
func (l *Live) SoFar() Stream {
	l.mu.Lock()
	data, dropped := l.data, l.dropped
	l.mu.Unlock()
	end := len(data)
	if !dropped {
		end = bytes.LastIndexAny(data, "\r\n") + 1
	}
	return Stream{Data: data[:end:end], Dropped: dropped, Err: errUnfinished}
}
