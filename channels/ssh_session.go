package channels

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"golang.org/x/crypto/ssh"
)

// session is an open session channel (RFC 4254, section 6) on which nothing has been started.
// ssh.Session is not used, because it reports a refused command like a lost one, and a signal like
// an exit status.
type session struct {
	conn     *sshConn
	channel  ssh.Channel
	requests <-chan *ssh.Request
}

// run is what became of a command.
type run struct {
	refused        bool // the host said that it did not start the command
	exitStatus     *int
	signal         string
	stdout, stderr capture
}

var errOutputCut = errors.New("some output may be missing")

// openSession closes the connection if it fails.
func (c *sshConn) openSession(ctx context.Context) (*session, error) {
	stop := context.AfterFunc(ctx, c.close)
	channel, requests, err := c.client.OpenChannel("session", nil)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("open an SSH session: %w", err)
	}
	return &session{conn: c, channel: channel, requests: requests}, nil
}

// run starts the command and returns when the session or its connection has closed.
func (s *session) run(d Dispatch, room int) run {
	var r run
	var streams sync.WaitGroup
	streams.Go(func() { r.stdout = captureStream(s.channel, room, -1) })
	streams.Go(func() { r.stderr = captureStream(s.channel.Stderr(), room, -1) })
	streams.Go(func() { r.refused = s.start(d) })

	for request := range s.requests {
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
	// The outputs end in the same way whether the host closed the session or the connection broke.
	lost := s.conn.socket.lost.Load()
	streams.Wait()
	if lost {
		r.stdout.err, r.stderr.err = errOutputCut, errOutputCut
	}
	return r
}

// start sends the command and its input. Other errors than a refusal mean that the session has
// ended, and run reports how.
func (s *session) start(d Dispatch) (refused bool) {
	for _, variable := range []struct{ Name, Value string }{
		{"INTURN_LANE", d.Lane},
		{"INTURN_TICKET", strconv.FormatUint(d.Ticket, 10)},
		{"INTURN_ATTEMPT", strconv.Itoa(d.Attempt)},
	} {
		_, _ = s.channel.SendRequest("env", false, ssh.Marshal(variable))
	}
	started, err := s.channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{d.Call.Command}))
	if err != nil {
		return false
	}
	if !started {
		s.conn.close()
		return true
	}
	if _, err := s.channel.Write(d.Call.Stdin); err == nil {
		_ = s.channel.CloseWrite()
	}
	return false
}
