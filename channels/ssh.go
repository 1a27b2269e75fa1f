package channels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config"
)

const (
	// sshIdle is how long a connection is kept for the next command.
	sshIdle = 5 * time.Second
	// sshLifetime is how long a connection takes new commands, and so how long a login outlasts
	// its removal on the host.
	sshLifetime = 5 * time.Minute
	// reopenTimeout is how long a kept connection may take to open a session before it is given up.
	reopenTimeout = 2 * time.Second
	// keepaliveEvery is the time between keepalives. A host that is silent for three is gone.
	keepaliveEvery = 15 * time.Second
	// maxHandshakes stays under sshd's default MaxStartups, past which it drops connections.
	maxHandshakes = 8
	// outputGrace is how long a command's outputs are read after its end. They stay open for as long
	// as a process that it left running holds them.
	outputGrace = 2 * time.Second
	// maxLeftOpen bounds the connections that are kept for such processes.
	maxLeftOpen = 64
)

// sshChannel runs commands on one host. Each command in flight has a connection to itself, so
// sshd's MaxSessions never makes one lane wait for another.
type sshChannel struct {
	hops        []config.Hop
	keys        *keyring
	resultBytes int
	streamStdin bool
	keepalive   time.Duration
	idle        pool[*sshConn]
	handshakes  chan struct{}
	leftOpen    chan struct{}

	mu        sync.Mutex
	lastLogin *login
}

func newSSHChannel(target *config.Target, keys *keyring, resultBytes int) *sshChannel {
	return &sshChannel{
		hops:        target.SSH,
		keys:        keys,
		resultBytes: resultBytes,
		streamStdin: target.StreamStdin,
		keepalive:   keepaliveEvery,
		idle:        pool[*sshConn]{keep: sshIdle},
		handshakes:  make(chan struct{}, maxHandshakes),
		leftOpen:    make(chan struct{}, maxLeftOpen),
	}
}

func (c *sshChannel) send(ctx context.Context, d Dispatch) events.Evidence {
	s, err := c.openSession(ctx)
	if err != nil {
		return unsent(c.keys.clean(err))
	}
	// Closing the socket is the only way to end a wait in x/crypto/ssh.
	stop := context.AfterFunc(ctx, s.conn.close)
	s.conn.tcp.begin(d.Permit)
	stage := len(d.Call.Stdin) > 0 && !c.streamStdin
	r := s.run(d, c.resultBytes+c.keys.redactor().Margin(), stage)
	if stop() && r.exitStatus != nil {
		s.conn.tcp.end()
		c.release(ctx, s, r.leftOpen)
		return c.judge(ctx, d.Policy, r, stage)
	}
	written, refusal := s.conn.tcp.seal()
	s.conn.close()
	if !written {
		return unsent(cmp.Or(refusal, ctx.Err(), errors.New("the connection was lost")))
	}
	r.refusal = refusal
	return c.judge(ctx, d.Policy, r, stage)
}

// release keeps the connection of a command that has exited. A process that the command left running
// would get SIGPIPE at its next write if the session closed, so that stays open until the timeout.
func (c *sshChannel) release(ctx context.Context, s *session, leftOpen bool) {
	if !leftOpen {
		c.idle.put(s.conn)
		return
	}
	select {
	case c.leftOpen <- struct{}{}:
	default:
		s.conn.close()
		return
	}
	deadline, _ := ctx.Deadline()
	timeout := time.AfterFunc(time.Until(deadline), s.conn.close)
	go func() {
		ssh.DiscardRequests(s.requests)
		timeout.Stop()
		s.conn.close()
		<-c.leftOpen
	}()
}

// openSession has sent no command, whatever its error, so it is free to try another connection.
func (c *sshChannel) openSession(ctx context.Context) (*session, error) {
	login, err := c.login()
	if err != nil {
		return nil, err
	}
	if s := c.reopen(ctx, login); s != nil {
		return s, nil
	}
	select {
	case c.handshakes <- struct{}{}:
		defer func() { <-c.handshakes }()
	case <-ctx.Done():
		return nil, fmt.Errorf("wait for a turn to connect: %w", ctx.Err())
	}
	if s := c.reopen(ctx, login); s != nil { // One may have become idle during the wait.
		return s, nil
	}
	conn, err := dialSSH(ctx, login, c.keepalive)
	if err != nil {
		return nil, err
	}
	return conn.openSession(ctx)
}

// reopen returns a session on an idle connection, or nil.
func (c *sshChannel) reopen(ctx context.Context, login *login) *session {
	ctx, cancel := context.WithTimeout(ctx, reopenTimeout)
	defer cancel()
	for ctx.Err() == nil {
		conn, _, ok := c.idle.take()
		if !ok {
			break
		}
		if conn.login != login || time.Since(conn.opened) > sshLifetime {
			conn.close()
		} else if s, err := conn.openSession(ctx); err == nil {
			return s
		}
	}
	return nil
}

func (c *sshChannel) judge(ctx context.Context, policy *events.Policy, r run, staged bool) events.Evidence {
	secrets := c.keys.redactor()
	var e events.Evidence
	switch {
	case r.refused:
		return events.Evidence{Outcome: events.Failed, Detail: "the host refused to start the command"}
	case r.neverStarted():
		said := strings.TrimSpace(string(r.stderr.show(secrets, maxDetailBytes/2).data))
		if !r.ended() {
			said = interruption(ctx, policy, cmp.Or(r.refusal, errors.New("the connection was lost")))
		}
		return events.Evidence{Outcome: events.Failed, Unsent: true,
			Detail: brief(sentences("nothing ran, since the host did not store all of stdin in $TMPDIR or /tmp", said))}
	case r.exitStatus != nil:
		e.Outcome = overridden(policy, *r.exitStatus, exitOutcome(*r.exitStatus))
		if e.Outcome != events.Succeeded {
			e.Detail = fmt.Sprintf("the command exited with status %d", *r.exitStatus)
		}
		if staged && !r.staging.Begun && e.Outcome != events.Succeeded {
			e.Detail = sentences(e.Detail, "if the host has a forced command or no POSIX shell, give the target stdin: stream")
		}
		if r.leftOpen {
			e.Detail = sentences(e.Detail, "the command left a process running, whose further output is dropped")
		} else if r.lost {
			e.Detail = sentences(e.Detail, interruption(ctx, policy, connectionLost(r.stdout.err)))
		}
	case r.signal != "":
		e.Outcome, e.Detail = events.Unknown, brief(secrets.String("the command was ended by signal "+r.signal))
	case r.lost:
		e = unanswered(ctx, policy, connectionLost(cmp.Or(r.refusal, errors.New("no exit status came"))))
	default:
		e.Outcome, e.Detail = events.Unknown, "the host closed the session without an exit status"
	}
	// The two outputs share the limit, and neither can crowd the other out of its half.
	stderr := r.stderr.show(secrets, max(c.resultBytes/2, c.resultBytes-len(r.stdout.data)))
	stdout := r.stdout.show(secrets, c.resultBytes-len(stderr.data))
	e.Result = &events.Result{
		ExitCode:  r.exitStatus,
		Stdout:    stdout.data,
		Stderr:    stderr.data,
		Truncated: stdout.truncated || stderr.truncated,
		Redacted:  stdout.redacted || stderr.redacted,
	}
	return e
}

func (c *sshChannel) check(ctx context.Context) error {
	login, err := c.login()
	if err != nil {
		return c.keys.clean(err)
	}
	conn, err := dialSSH(ctx, login, c.keepalive)
	if err != nil {
		return c.keys.clean(err)
	}
	conn.close()
	return nil
}

func (c *sshChannel) close() { c.idle.close() }
