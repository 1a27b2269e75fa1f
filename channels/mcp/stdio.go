package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/inturn-gateway/inturn/channels"
)

const (
	readBuffer = 64 << 10
	// keptBuffer is the largest buffer that is kept from one message to the next.
	keptBuffer = 4 << 20
	// idMargin is how much of each end of an overlong message is searched for its id.
	idMargin = 64
)

var errStopped = errors.New("the server was stopped")

// stdio is the transport to a local server: one message on each line, many requests at once.
type stdio struct {
	*process
	program *program
	env     map[string]string
	keys    *channels.Keyring
	serve   func(*message) (reply []byte)

	writing chan struct{} // held for the whole of a line
	broken  atomic.Bool   // nothing more may be written
	drained chan struct{} // closed when stdout has been read to its end
	end     func()

	mu      sync.Mutex
	waiting map[uint64]chan *message // nil once the server has been stopped
	exit    error                    // how it ended; set by then
	dead    bool                     // its whole group was seen to die
}

func startStdio(p *program, keys *channels.Keyring, serve func(*message) []byte) (*stdio, error) {
	s := &stdio{
		program: p, keys: keys, serve: serve,
		writing: make(chan struct{}, 1), drained: make(chan struct{}), waiting: map[uint64]chan *message{},
	}
	var err error
	if s.env, err = p.environment(keys); err != nil {
		return nil, err
	}
	cmd, err := p.command(s.env)
	if err != nil {
		return nil, err
	}
	if s.process, err = startProcess(cmd); err != nil {
		return nil, err
	}
	s.end = sync.OnceFunc(s.shutDown)
	go s.read()
	go func() {
		select {
		case <-s.exited:
		case <-s.drained:
		}
		s.end()
	}()
	return s, nil
}

// shutDown tells the requests that are still unanswered only once nothing can be running them.
func (s *stdio) shutDown() {
	s.broken.Store(true)
	dead := s.stop() && closesWithin(s.drained, exitOnSignal)
	closeAll(s.stdout)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, answer := range s.waiting {
		close(answer)
	}
	s.waiting, s.exit, s.dead = nil, s.exitError(s.keys.Redactor()), dead
}

func (s *stdio) close() { s.end() }

func (s *stdio) usable() bool { return !s.broken.Load() }

func (s *stdio) checkSettings() error {
	env, err := s.program.environment(s.keys)
	if err == nil && !maps.Equal(env, s.env) {
		return errors.New("a secret of the server has changed since it was started")
	}
	return err
}

func (s *stdio) send(ctx context.Context, x *exchange) (*message, error) {
	if x.id == 0 {
		return nil, s.write(ctx, x)
	}
	x.answer = make(chan *message, 1)
	s.mu.Lock()
	if s.waiting != nil {
		s.waiting[x.id] = x.answer
	}
	s.mu.Unlock()
	err := s.write(ctx, x)
	if !x.written {
		s.forget(x)
	}
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, errStopped) && isClosed(s.exited) {
		s.end()
		return nil, s.exit
	} else if err != nil {
		return nil, err
	}
	select {
	case m, answered := <-x.answer:
		if !answered {
			s.end() // which has set exit when it returns
			return nil, s.exit
		}
		return m, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// forget drops the answer to a request, should it still come.
func (s *stdio) forget(x *exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiting, x.id)
}

// wasSeenToDie may be asked once a request's answer channel is closed.
func (s *stdio) wasSeenToDie() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dead
}

// write asks the permit before each system call, since a long line may wait between two of them.
func (s *stdio) write(ctx context.Context, x *exchange) error {
	line := append(onOneLine(x.data), '\n')
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	raw, err := s.stdin.SyscallConn()
	if err != nil || s.broken.Load() {
		return errStopped
	}
	var disarm func()
	waitErr := raw.Write(func(fd uintptr) (done bool) {
		for err = nil; len(line) > 0 && (err == nil || errors.Is(err, syscall.EINTR)); {
			if err = cmp.Or(ctx.Err(), x.permitted()); err == nil {
				var n int
				if n, err = syscall.Write(int(fd), line); n > 0 {
					line, x.written = line[n:], true
				}
			}
		}
		if errors.Is(err, syscall.EAGAIN) && disarm == nil {
			disarm = s.interruptWith(ctx)
		}
		return !errors.Is(err, syscall.EAGAIN)
	})
	if disarm != nil {
		disarm()
	}
	if x.written && len(line) > 0 { // The next line would run on from this one.
		s.broken.Store(true)
	}
	if waitErr != nil {
		return cmp.Or(ctx.Err(), errStopped)
	}
	return err
}

// interruptWith makes a write that waits for room end with ctx.
func (s *stdio) interruptWith(ctx context.Context) (disarm func()) {
	fired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(fired)
		_ = s.stdin.SetWriteDeadline(time.Now()) // a closed pipe has ended the write already
	})
	return func() {
		if !stop() {
			<-fired
			_ = s.stdin.SetWriteDeadline(time.Time{})
		}
	}
}

// onOneLine turns line breaks into spaces, in place. In JSON they can stand only between tokens.
func onOneLine(data []byte) []byte {
	for _, lineBreak := range []byte("\n\r") {
		for rest := data; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i:]
		}
	}
	return data
}

// read passes over lines that are not messages, since many servers print a greeting.
func (s *stdio) read() {
	defer close(s.drained)
	in := bufio.NewReaderSize(s.stdout, readBuffer)
	var line []byte
	for tooLong := false; ; {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); len(line) > maxMessage {
			line, tooLong = append(line[:idMargin], line[len(line)-idMargin:]...), true
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if tooLong {
			s.deliver(overlong(text))
		} else if m, malformed := parseMessage(bytes.Clone(text)); malformed == nil {
			s.deliver(m)
		}
		if err != nil {
			return
		}
		if line, tooLong = line[:0], false; cap(line) > keptBuffer {
			line = nil
		}
	}
}

var (
	idAtStart = regexp.MustCompile(`^\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,\s*"(?:result|error|jsonrpc)"`)
	idAtEnd   = regexp.MustCompile(`"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}$`)
)

// overlong makes a message of the two ends of one, which is where servers write the id.
func overlong(ends []byte) *message {
	m := &message{tooLong: true}
	if found := idAtStart.FindSubmatch(ends); found != nil {
		m.id = bytes.Clone(found[1])
	} else if found := idAtEnd.FindSubmatch(ends[max(len(ends)-idMargin, 0):]); found != nil {
		m.id = bytes.Clone(found[1])
	}
	return m
}

func (s *stdio) deliver(m *message) {
	if m.method != "" {
		if reply := s.serve(m); reply != nil {
			go sendBriefly(s, &exchange{data: reply}) // The server may not read until its output has been read.
		}
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if answer := s.waiting[m.answers()]; answer != nil {
		delete(s.waiting, m.answers())
		answer <- m
	}
}
