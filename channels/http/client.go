package http

import (
	"context"
	"crypto/x509"
	"fmt"
	"net/http"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/evidence"
	"github.com/inturn-gateway/inturn/channels/socket"
	"github.com/inturn-gateway/inturn/events"
)

// client sends requests to one target.
type client struct {
	target      *Target
	basePath    string         // escaped, without a trailing slash
	roots       *x509.CertPool // nil: the system's
	keys        *channels.Keyring
	oauth       *oauthClient // nil unless the credential is OAuth2
	conns       *httpConns
	resultBytes int
}

// Connect implements [channels.Target].
func (t *Target) Connect(env channels.Env) (channels.Sender, error) { return t.newClient(env) }

func (t *Target) newClient(env channels.Env) (*client, error) {
	c := &client{
		target:      t,
		basePath:    basePath(t.URL),
		keys:        env.Keys,
		conns:       newHTTPConns(t.URL, t.dialer(env.Keys)),
		resultBytes: env.ResultBytes,
	}
	if t.CA != "" {
		c.roots = x509.NewCertPool()
		if err := socket.AddAuthorities(c.roots, t.CA); err != nil {
			return nil, err
		}
	}
	if t.Credential.OAuth2 != nil {
		c.oauth = newOAuthClient(t, env.Keys)
	}
	return c, nil
}

func (c *client) Send(ctx context.Context, d channels.Dispatch) events.Evidence {
	request, err := c.callRequest(ctx, d)
	if err != nil {
		return evidence.Unsent(c.keys.Clean(err))
	}
	if d.Receiver != nil {
		return c.relayRead(ctx, d, request)
	}
	idleLimit := writeIdle
	if d.Policy.Read {
		idleLimit = readIdle
	}
	a, sent, err := c.exchange(request, idleLimit, d.Permit)
	if !sent || err != nil {
		return c.unanswered(ctx, d.Policy, sent, err)
	}

	e := evidenceOf(d.Policy, a)
	if e.Outcome == events.Succeeded && d.Policy.Until != nil {
		e = c.startPolling(d, a)
	}
	return c.withResult(ctx, d, e, a)
}

// unanswered is the evidence for an error of sendOnce.
func (c *client) unanswered(ctx context.Context, policy *events.Policy, sent bool, err error) events.Evidence {
	if !sent {
		return evidence.Unsent(c.keys.Clean(err))
	}
	return evidence.Unanswered(ctx, policy, c.keys.Clean(err))
}

// exchange is sendOnce for an answer that is read to its end and kept.
func (c *client) exchange(r request, idleLimit time.Duration, permit func() error) (a *answer, sent bool, err error) {
	sent, err = c.sendOnce(r, idleLimit, permit, func(response *http.Response) { a = c.readAnswer(response) })
	return a, sent, err
}

// sendOnce sends a request at most once and gives the answer to read. An error with sent false
// proves that the target read nothing of it.
func (c *client) sendOnce(r request, idleLimit time.Duration, permit func() error, read func(*http.Response)) (sent bool, err error) {
	conn := c.conns.reuse(r.clientCert.cert, idleLimit)
	for {
		if conn == nil {
			if conn, err = c.dial(r.Context(), r.clientCert); err != nil {
				return false, err
			}
		}
		conn.socket.Begin(permit)
		conn.socket.wasIdle.Store(conn.reused)
		status, err := conn.roundTrip(r, read)
		if err == nil {
			c.conns.release(conn)
			if status == http.StatusUnauthorized && c.oauth != nil {
				c.oauth.forget()
			}
			return true, nil
		}
		written, refusal := conn.socket.Seal()
		conn.reset()
		switch {
		case refusal != nil:
			return written, refusal
		case !conn.reused && refusedCertificate(err):
			return false, fmt.Errorf("the target refused the TLS login: %w; check its client_cert", err)
		case written:
			return true, explainHTTP(err)
		case !conn.reused || r.Context().Err() != nil:
			return false, err
		}
		c.conns.sawClose(conn.idleFor)
		conn = nil // The target had closed it, and a new one will do.
	}
}

func (c *client) dial(ctx context.Context, cert clientCert) (*httpConn, error) {
	tlsConfig, err := cert.tlsConfig(c.roots)
	if err != nil {
		return nil, err
	}
	return c.conns.dial(ctx, tlsConfig, cert.cert)
}

func (c *client) Check(ctx context.Context) error {
	// The request is built for the sake of its secrets, and never sent.
	r, err := c.newRequest(ctx, http.MethodGet, c.basePath+"/", http.Header{}, nil)
	if err != nil {
		return c.keys.Clean(err)
	}
	conn, err := c.dial(ctx, r.clientCert)
	if err != nil {
		return c.keys.Clean(err)
	}
	conn.Close()
	return nil
}

func (c *client) Close() { c.conns.idle.Close() }
