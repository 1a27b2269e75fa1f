package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	nethttp "net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/channels/http"
	"github.com/inturn-gateway/inturn/events"
)

const (
	// listAge is how old the list of tools may be for a call that nobody approved. A server need not
	// announce a change, so any other call gets a list of its own.
	listAge = time.Second
	// lateAnswer is how long a local server may take past the timeout, before it is stopped.
	lateAnswer = time.Second

	mayStillRun = "the call may still run on the server, so make sure that it has ended before you resolve it"
)

// sender sends calls to one server.
type sender struct {
	target      string
	keys        *channels.Keyring
	resultBytes int
	endpoint    *http.Endpoint // nil for a local server
	sessions    sessions
	lastTools   atomic.Pointer[events.Tools]
}

// Connect implements [channels.Target].
func (t *Target) Connect(env channels.Env) (_ channels.Sender, err error) {
	s := &sender{target: t.name, keys: env.Keys, resultBytes: env.ResultBytes}
	s.sessions.keys = env.Keys
	s.sessions.open = func(serve func(*message) []byte) (transport, error) {
		if t.program != nil {
			return startStdio(t.program, env.Keys, serve)
		}
		return &remote{endpoint: s.endpoint, headers: t.headers, keys: env.Keys, serve: serve}, nil
	}
	if t.endpoint != nil {
		s.endpoint, err = t.endpoint.Endpoint(env)
	}
	return s, err
}

func (s *sender) take(ctx context.Context, since time.Time) (*session, *events.Tools, error) {
	session, tools, err := s.sessions.take(ctx, since)
	if err == nil && s.lastTools.Load() != tools {
		s.lastTools.Store(tools)
	}
	return session, tools, s.keys.Clean(err)
}

// ListTools implements [channels.ToolLister].
func (s *sender) ListTools(ctx context.Context) (*events.Tools, error) {
	session, tools, err := s.take(ctx, time.Now())
	if err == nil {
		s.sessions.release(session)
	}
	return tools, err
}

// LastTools implements [channels.ToolLister].
func (s *sender) LastTools() *events.Tools { return s.lastTools.Load() }

func (s *sender) Check(ctx context.Context) error {
	_, err := s.ListTools(ctx)
	return err
}

func (s *sender) Close() {
	s.sessions.close()
	if s.endpoint != nil {
		s.endpoint.Close()
	}
}

func (s *sender) Send(ctx context.Context, d channels.Dispatch) events.Evidence {
	since := time.Now()
	if d.Policy.Approval == events.Allow {
		since = since.Add(-listAge)
	}
	session, tools, err := s.take(ctx, since)
	if err != nil {
		return evidence.Unsent(err)
	}
	if err := channels.CheckTool(s.target, d.Policy, tools); err != nil {
		s.sessions.release(session)
		e := evidence.Unsent(err)
		e.Unsent = false // Another attempt would find the same.
		return e
	}
	x, refusedBefore := s.request(session, d, tools), session.refused.Load()
	m, err := session.send(ctx, x)
	var e events.Evidence
	if err == nil {
		s.sessions.release(session)
		e = evidenceOf(m)
	} else {
		e, m = s.giveUp(ctx, d.Policy, session, x, s.keys.Clean(err))
	}
	if method := session.refused.Load(); method != refusedBefore {
		e.Detail = evidence.Sentences(e.Detail, fmt.Sprintf("the gateway refused the server's request %.100q", *method))
	}
	secrets := s.keys.Redactor()
	if e.Detail = evidence.Brief(secrets.AnyCase(e.Detail)); m != nil {
		e.Result = keep(m, secrets, s.resultBytes)
	}
	return e
}

// request builds what was approved, plus the ticket of a write.
func (s *sender) request(session *session, d channels.Dispatch, tools *events.Tools) (x *exchange) {
	c, ticket := callOf(d.Call.Payload), strconv.FormatUint(d.Ticket, 10)
	meta, writes := "", !d.Policy.Read || d.Policy.ReadClaimed
	if writes {
		meta = `"inturn/ref":"` + d.Lane + ":" + ticket + `"`
	}
	if isRequest(c.tool) {
		x = session.request(c.tool, meta, bytes.TrimSpace(c.arguments[1:len(c.arguments)-1]))
	} else {
		x = session.request("tools/call", meta, append(appendQuote([]byte(`"name":`), c.tool), beforeArguments...), c.arguments)
	}
	if x.writes, x.permit = writes, d.Permit; s.endpoint == nil {
		return x
	}
	if session.version == statelessVersion {
		mirrorCall(x.header, c, tools)
	} else {
		x.header = nethttp.Header{}
	}
	if !d.Probe {
		x.header["Inturn-Lane"], x.header["Inturn-Ticket"], x.header["Inturn-Attempt"] = []string{d.Lane}, []string{ticket}, []string{strconv.Itoa(d.Attempt)}
	}
	return x
}

// giveUp releases the session of a call that got no answer. It returns the answer if that comes late.
func (s *sender) giveUp(ctx context.Context, policy *events.Policy, session *session, x *exchange, err error) (events.Evidence, *message) {
	if !x.written {
		s.sessions.release(session)
		return evidence.Unsent(err), nil
	}
	e := evidence.Unanswered(ctx, policy, err)
	local, isLocal := session.transport.(*stdio)
	if isLocal && x.writes {
		late, how := s.awaitEnd(ctx, session, local, x)
		e.Detail = evidence.Sentences(e.Detail, how)
		return e, late
	}
	defer s.sessions.release(session)
	if isLocal {
		local.forget(x)
	}
	if status, ok := errors.AsType[*statusError](err); ok {
		e = http.StatusEvidence(policy, status.status, status.header)
		if e.Detail = status.Error(); status.status == nethttp.StatusNotFound { // The session has expired.
			s.sessions.retire(session)
		}
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		go session.cancel(x)
	}
	if e.Outcome == events.Unknown && x.writes {
		e.Detail = evidence.Sentences(e.Detail, mayStillRun)
	}
	return e, nil
}

// awaitEnd returns once a local server cannot be running a write: it has answered, or it is dead. The
// write is not cancelled, since some servers then answer at once and work on. Other calls in flight
// may finish before the server is stopped, and later ones start another.
func (s *sender) awaitEnd(ctx context.Context, session *session, local *stdio, x *exchange) (late *message, how string) {
	var grace time.Duration
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && local.usable() {
		grace = lateAnswer
	}
	select {
	case late = <-x.answer:
		s.sessions.release(session)
	case <-time.After(grace):
		s.sessions.retire(session)
		s.sessions.release(session)
		late = <-x.answer
	}
	switch {
	case late != nil:
		return late, "the answer came later, so the call has ended"
	case !local.wasSeenToDie():
		return nil, "a process of the server outlived its stop: " + mayStillRun
	default:
		return nil, "the server's processes are dead, so the call cannot run later"
	}
}
