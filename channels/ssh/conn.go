package ssh

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/inturn-gateway/inturn/channels/socket"
)

// sshConn is a login on a host, reached through its jump hosts if it has any.
type sshConn struct {
	client *ssh.Client
	tcp    *socket.Conn // to the first hop; closing it ends every hop
	stream *watchedConn // what the last hop is spoken over
	login  *login
	opened time.Time
}

func (c *sshConn) Close() { _ = c.tcp.Close() }

// watchedConn notes that a connection has ended before its reader acts on that.
type watchedConn struct {
	net.Conn
	lost atomic.Bool
}

func (w *watchedConn) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if err != nil {
		w.lost.Store(true)
	}
	return n, err
}

// Write ends the connection at an error, which x/crypto/ssh would keep to itself until the next write.
func (w *watchedConn) Write(p []byte) (int, error) {
	n, err := w.Conn.Write(p)
	if err != nil {
		_ = w.Close()
	}
	return n, err
}

func (w *watchedConn) Close() error {
	w.lost.Store(true)
	return w.Conn.Close()
}

func dialSSH(ctx context.Context, login *login, keepalive time.Duration) (*sshConn, error) {
	first := login.hops[0].Address
	tcp, err := dialHop(ctx, login.hops[0].Hop)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", first, err)
	}
	c := &sshConn{tcp: tcp, login: login, opened: time.Now()}
	stop := context.AfterFunc(ctx, c.Close)
	for _, hop := range login.hops {
		if err = c.enter(ctx, hop); err != nil {
			err = fmt.Errorf("log in to %s as %s: %w", hop.Address, hop.User, err)
			break
		}
	}
	if !stop() {
		err = fmt.Errorf("the SSH login through %s did not finish: %w", first, ctx.Err())
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	go c.keepAlive(keepalive)
	return c, nil
}

func dialHop(ctx context.Context, hop Hop) (*socket.Conn, error) {
	var dialer net.Dialer
	if hop.BindAddress != "" {
		local, err := net.ResolveTCPAddr(hop.Network, net.JoinHostPort(hop.BindAddress, "0"))
		if err != nil {
			return nil, fmt.Errorf("the ssh config's BindAddress: %w", err)
		}
		dialer.LocalAddr = local
	}
	return socket.DialWith(ctx, &dialer, hop.Network, hop.Address)
}

// enter logs in to the next hop, through the one before it.
func (c *sshConn) enter(ctx context.Context, hop hopLogin) (err error) {
	c.stream = &watchedConn{Conn: c.tcp}
	if c.client != nil {
		if c.stream.Conn, err = c.client.Dial("tcp", hop.Address); err != nil {
			return fmt.Errorf("the jump host did not connect: %w", err)
		}
	}
	var held []ssh.Signer
	var agentErr error
	if hop.AgentSocket != "" {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		held, agentErr = agentSigners(ctx, hop.AgentSocket)
	}
	signers := acceptedSigners(slices.Concat(hop.signers, hop.identities.offer(held, hop.IdentitiesOnly)), hop.Algorithms)
	conn, channels, requests, err := ssh.NewClientConn(c.stream, hop.HostKeyName, &ssh.ClientConfig{
		Config: hop.transport,
		User:   hop.User,
		// One method for all keys: once a public-key method has failed, later ones are skipped.
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signers...)},
		HostKeyCallback:   func(_ string, remote net.Addr, key ssh.PublicKey) error { return hop.hostKeys.check(ctx, remote, key) },
		HostKeyAlgorithms: hop.hostKeys.algorithms,
	})
	switch {
	case err == nil:
		c.client = ssh.NewClient(conn, channels, requests)
		return nil
	case !strings.Contains(err.Error(), "unable to authenticate"):
		return hop.hostKeys.explain(err)
	case agentErr != nil:
		return fmt.Errorf("%w; the ssh-agent gave no keys: %w", err, agentErr)
	case len(signers) == 0 && hop.identities.problem != nil:
		return fmt.Errorf("%w; %w", err, hop.identities.problem)
	case len(signers) == 0:
		return fmt.Errorf("%w; there was no key to offer; check the ssh config's IdentityFile, IdentitiesOnly and PubkeyAcceptedAlgorithms", err)
	default:
		return fmt.Errorf("%w; the host took none of the keys offered (%d); check the user and its authorized_keys", err, len(signers))
	}
}

// agentSigners returns the keys of an ssh-agent. They can sign until ctx ends.
func agentSigners(ctx context.Context, socket string) ([]ssh.Signer, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return agent.NewClient(conn).Signers()
}

// keepAlive closes the connection when the host falls silent, and returns once it is closed.
func (c *sshConn) keepAlive(every time.Duration) {
	defer c.Close()
	ended := make(chan struct{})
	go func() {
		_ = c.client.Wait()
		close(ended)
	}()
	for {
		select {
		case <-ended:
			return
		case <-time.After(every):
		}
		silence := time.AfterFunc(3*every, c.Close)
		_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) // A refusal is a sign of life too.
		silence.Stop()
	}
}
