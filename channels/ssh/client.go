package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/channels/socket"
	"github.com/inturn-gateway/inturn/events"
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

// client runs commands on one host. Each command in flight has a connection to itself, so
// sshd's MaxSessions never makes one lane wait for another.
type client struct {
	hops        []Hop
	keys        *channels.Keyring
	resultBytes int
	streamStdin bool
	keepalive   time.Duration
	idle        socket.Pool[*sshConn]
	handshakes  chan struct{}
	leftOpen    chan struct{}

	mu        sync.Mutex
	lastLogin *login
}

// Connect implements [channels.Target].
func (t *Target) Connect(env channels.Env) (channels.Sender, error) {
	return &client{
		hops:        t.Hops,
		keys:        env.Keys,
		resultBytes: env.ResultBytes,
		streamStdin: t.streamStdin,
		keepalive:   keepaliveEvery,
		idle:        socket.Pool[*sshConn]{Keep: sshIdle},
		handshakes:  make(chan struct{}, maxHandshakes),
		leftOpen:    make(chan struct{}, maxLeftOpen),
	}, nil
}

func (c *client) Send(ctx context.Context, d channels.Dispatch) events.Evidence {
	s, err := c.openSession(ctx)
	if err != nil {
		return evidence.Unsent(c.keys.Clean(err))
	}
	// Closing the socket is the only way to end a wait in x/crypto/ssh.
	stop := context.AfterFunc(ctx, s.conn.Close)
	s.conn.tcp.Begin(d.Permit)
	stage := len(d.Call.Stdin) > 0 && !c.streamStdin
	withdraw := d.OfferOutput(func() *events.Result { return c.outputSoFar(s, stage) })
	defer withdraw()
	r := s.run(d, c.resultBytes+c.keys.Redactor().Margin(), stage)
	if stop() && r.exitStatus != nil {
		s.conn.tcp.End()
		c.release(ctx, s, r.leftOpen)
		return c.evidenceOf(ctx, d.Policy, r, stage)
	}
	written, refusal := s.conn.tcp.Seal()
	s.conn.Close()
	if !written {
		return evidence.Unsent(cmp.Or(refusal, ctx.Err(), errors.New("the connection was lost")))
	}
	r.refusal = refusal
	return c.evidenceOf(ctx, d.Policy, r, stage)
}

// release keeps the connection of a command that has exited. A process that the command left running
// would get SIGPIPE at its next write if the session closed, so that stays open until the timeout.
func (c *client) release(ctx context.Context, s *session, leftOpen bool) {
	if !leftOpen {
		c.idle.Put(s.conn)
		return
	}
	select {
	case c.leftOpen <- struct{}{}:
	default:
		s.conn.Close()
		return
	}
	deadline, _ := ctx.Deadline()
	timeout := time.AfterFunc(time.Until(deadline), s.conn.Close)
	go func() {
		ssh.DiscardRequests(s.requests)
		timeout.Stop()
		s.conn.Close()
		<-c.leftOpen
	}()
}

// openSession has sent no command, whatever its error, so it is free to try another connection.
func (c *client) openSession(ctx context.Context) (*session, error) {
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
func (c *client) reopen(ctx context.Context, login *login) *session {
	ctx, cancel := context.WithTimeout(ctx, reopenTimeout)
	defer cancel()
	for ctx.Err() == nil {
		conn, _, ok := c.idle.Take()
		if !ok {
			break
		}
		if conn.login != login || time.Since(conn.opened) > sshLifetime {
			conn.Close()
		} else if s, err := conn.openSession(ctx); err == nil {
			return s
		}
	}
	return nil
}

func (c *client) evidenceOf(ctx context.Context, policy *events.Policy, r run, staged bool) events.Evidence {
	secrets := c.keys.Redactor()
	var e events.Evidence
	switch {
	case r.refused:
		return events.Evidence{Outcome: events.Failed, Detail: "the host refused to start the command"}
	case r.neverStarted():
		said := strings.TrimSpace(string(r.stderr.Keep(secrets, evidence.MaxDetailBytes/2).Data))
		if !r.ended() {
			said = evidence.Interruption(ctx, policy, cmp.Or(r.refusal, errors.New("the connection was lost")))
		}
		return events.Evidence{Outcome: events.Failed, Unsent: true,
			Detail: evidence.Brief(evidence.Sentences("nothing ran, since the host did not store all of stdin in $TMPDIR or /tmp", said))}
	case r.exitStatus != nil:
		e.Outcome = evidence.Overridden(policy, *r.exitStatus, exitOutcome(*r.exitStatus))
		if e.Outcome != events.Succeeded {
			e.Detail = fmt.Sprintf("the command exited with status %d", *r.exitStatus)
		}
		if staged && !r.staging.Begun && e.Outcome != events.Succeeded {
			e.Detail = evidence.Sentences(e.Detail, "if the host has a forced command or no POSIX shell, give the target stdin: stream")
		}
		if r.leftOpen {
			e.Detail = evidence.Sentences(e.Detail, "the command left a process running, whose further output is dropped")
		} else if r.lost {
			e.Detail = evidence.Sentences(e.Detail, evidence.Interruption(ctx, policy, evidence.ConnectionLost(r.stdout.Err)))
		}
	case r.signal != "":
		e.Outcome, e.Detail = events.Unknown, evidence.Brief(secrets.String("the command was ended by signal "+r.signal))
	case r.lost:
		e = evidence.Unanswered(ctx, policy, evidence.ConnectionLost(cmp.Or(r.refusal, errors.New("no exit status came"))))
	default:
		e.Outcome, e.Detail = events.Unknown, "the host closed the session without an exit status"
	}
	e.Result = c.resultOf(r.stdout, r.stderr)
	e.Result.ExitCode = r.exitStatus
	return e
}

func (c *client) Check(ctx context.Context) error {
	login, err := c.login()
	if err != nil {
		return c.keys.Clean(err)
	}
	conn, err := dialSSH(ctx, login, c.keepalive)
	if err != nil {
		return c.keys.Clean(err)
	}
	conn.Close()
	return nil
}

func (c *client) Close() { c.idle.Close() }

// exitOutcome is the table of evidence for SSH.
func exitOutcome(status int) events.Outcome {
	if status == 0 {
		return events.Succeeded
	}
	return events.Failed
}
