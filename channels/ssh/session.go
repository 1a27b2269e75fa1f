package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/capture"
	"github.com/inturn-gateway/inturn/channels/ssh/staging"
)

// session is an open session channel (RFC 4254, section 6) on which nothing has been started.
// ssh.Session is not used, because it reports a refused command like a lost one, and a signal like
// an exit status.
type session struct {
	conn     *sshConn
	channel  ssh.Channel
	requests <-chan *ssh.Request

	stdout, stderr capture.Live
}

// run is what became of a command.
type run struct {
	refused        bool // the host said that it did not start the command
	stdinCut       bool // the end of stdin never left
	staging        staging.Progress
	exitStatus     *int
	signal         string
	stdout, stderr capture.Stream

	refusal  error // of the dispatch's Permit
	lost     bool  // the connection ended before the session did
	leftOpen bool  // the command has ended, but a process that it started holds its outputs
}

func (r *run) ended() bool { return r.exitStatus != nil || r.signal != "" }

// neverStarted reports proof that the staging of stdin began and cannot have finished.
func (r *run) neverStarted() bool {
	return r.staging.Begun && !r.staging.Done && (r.stdinCut || r.ended() && r.stderr.Whole())
}

var errOutputCut = errors.New("some output may be missing")

// openSession closes the connection if it fails.
func (c *sshConn) openSession(ctx context.Context) (*session, error) {
	stop := context.AfterFunc(ctx, c.Close)
	channel, requests, err := c.client.OpenChannel("session", nil)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("open an SSH session: %w", err)
	}
	return &session{conn: c, channel: channel, requests: requests}, nil
}

// run starts the command. It returns when the session or its connection has closed, or the grace
// after the command's end has passed. Each output is kept up to room bytes. With stage, the command
// starts only when all of its stdin is on the host.
func (s *session) run(d channels.Dispatch, room int, stage bool) run {
	var r run
	command, stderrRoom := d.Call.Command, room
	if stage {
		command, stderrRoom = staging.Wrap(command, len(d.Call.Stdin)), room+len(staging.Begun+staging.Done)
	}
	stdout, cutStdout := interruptible(s.channel)
	stderr, cutStderr := interruptible(s.channel.Stderr())
	var outputs, input sync.WaitGroup
	var refused, stdinCut bool
	outputs.Go(func() { r.stdout = s.stdout.Read(stdout, room) })
	outputs.Go(func() { r.stderr = s.stderr.Read(stderr, stderrRoom) })
	input.Go(func() { refused, stdinCut = s.start(d, command) })

	if s.awaitClose(&r) {
		// The outputs end in the same way whether the host closed the session or the connection broke.
		r.lost = s.conn.stream.lost.Load()
		input.Wait()
		r.refused, r.stdinCut = refused, stdinCut
	} else {
		r.leftOpen = true
		cutStdout()
		cutStderr()
	}
	outputs.Wait()
	if r.lost {
		r.stdout.Err, r.stderr.Err = errOutputCut, errOutputCut
	}
	if stage {
		r.stderr.Data, r.staging = staging.Read(r.stderr.Data)
	}
	return r
}

// awaitClose notes how the command ended. It reports false if the session outlasts that by
// outputGrace.
func (s *session) awaitClose(r *run) bool {
	var graceOver <-chan time.Time
	for {
		select {
		case <-graceOver:
			return false
		case request, open := <-s.requests:
			if !open {
				return true
			}
			r.note(request)
			if r.ended() && graceOver == nil {
				graceOver = time.After(outputGrace)
			}
		}
	}
}

func (r *run) note(request *ssh.Request) {
	var exit struct{ Status uint32 }
	var killed struct {
		Signal string
		Rest   []byte `ssh:"rest"`
	}
	switch {
	case request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &exit) == nil:
		r.exitStatus = new(int(exit.Status))
	case request.Type == "exit-signal" && ssh.Unmarshal(request.Payload, &killed) == nil:
		r.signal = killed.Signal
	default:
		_ = request.Reply(false, nil)
	}
}

// interruptible returns a reader of output that cut ends. What comes after that is read and dropped.
func interruptible(output io.Reader) (_ io.Reader, cut func()) {
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, output)
		writer.CloseWithError(err)
		_, _ = io.Copy(io.Discard, output)
	}()
	return reader, func() { writer.CloseWithError(errOutputCut) }
}

// start sends the command and its input. Other errors than a refusal mean that the session has
// ended, and run reports how.
func (s *session) start(d channels.Dispatch, command string) (refused, stdinCut bool) {
	hops := s.conn.login.hops
	labels := []Variable{
		{Name: "INTURN_LANE", Value: d.Lane},
		{Name: "INTURN_TICKET", Value: strconv.FormatUint(d.Ticket, 10)},
		{Name: "INTURN_ATTEMPT", Value: strconv.Itoa(d.Attempt)},
	}
	if d.Probe {
		labels = nil
	}
	for _, variable := range slices.Concat(hops[len(hops)-1].Env, labels) {
		_, _ = s.channel.SendRequest("env", false, ssh.Marshal(variable))
	}
	started, err := s.channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{command}))
	if err != nil {
		return false, true
	}
	if !started {
		s.conn.Close()
		return true, true
	}
	if _, err := s.channel.Write(d.Call.Stdin); err != nil {
		return false, true
	}
	_ = s.channel.CloseWrite()
	return false, false
}
