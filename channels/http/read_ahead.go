package http

import (
	"bytes"
	"io"
	"slices"
	"time"
)

// readAhead reports whether r ends within room bytes and so much time. The reader that it returns
// gives all that r would have given.
func readAhead(r io.Reader, room int, patience time.Duration) (all io.Reader, ended bool) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	var start []byte
	for len(start) <= room {
		start = slices.Grow(start, 4<<10)
		next := startRead(r, start[len(start):cap(start)])
		select {
		case <-next.done:
		case <-timer.C:
			return io.MultiReader(bytes.NewReader(start), next), false
		}
		if start = start[:len(start)+len(next.data)]; next.err != nil {
			next.data = nil
			return io.MultiReader(bytes.NewReader(start), next), len(start) <= room
		}
	}
	return io.MultiReader(bytes.NewReader(start), r), false
}

// startedRead is a reader whose first read is already under way.
type startedRead struct {
	r    io.Reader
	done chan struct{}
	data []byte
	err  error
}

func startRead(r io.Reader, buffer []byte) *startedRead {
	s := &startedRead{r: r, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		n, err := r.Read(buffer)
		s.data, s.err = buffer[:n], err
	}()
	return s
}

func (s *startedRead) Read(p []byte) (int, error) {
	<-s.done
	switch {
	case len(s.data) > 0:
		n := copy(p, s.data)
		s.data = s.data[n:]
		return n, nil
	case s.err != nil:
		return 0, s.err
	}
	return s.r.Read(p)
}
