package postgres

import (
	"context"
	"crypto/x509"
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/channels/socket"
)

const (
	// maxConnections bounds the calls of one role that run at once. A server allows 100 by default,
	// and most of those are the application's.
	maxConnections = 16
	keepIdle       = 30 * time.Second
	// lifetime is how long a connection takes new calls, and so how long a login outlasts its removal.
	lifetime = 5 * time.Minute
	// reopenTimeout is how long a kept connection may take to begin a transaction before it is given up.
	reopenTimeout = 2 * time.Second
)

// role holds the connections of one database user.
type role struct {
	address  address
	roots    *x509.CertPool
	password func() (string, error)
	slots    chan struct{}
	idle     socket.Pool[*conn]
}

func newRole(a address, roots *x509.CertPool, password func() (string, error)) *role {
	return &role{a, roots, password, make(chan struct{}, maxConnections), socket.Pool[*conn]{Keep: keepIdle}}
}

// connect makes a connection that belongs to the caller.
func (r *role) connect(ctx context.Context) (*conn, error) {
	password, err := r.password()
	if err != nil {
		return nil, err
	}
	return connect(ctx, r.address, r.roots, password)
}

// acquire returns a connection on which begin has succeeded, for [role.release]. Nothing of the agent's
// has been sent, whatever the error, so it is free to try another connection.
func (r *role) acquire(ctx context.Context, begin func(*conn) error) (c *conn, err error) {
	select {
	case r.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("all %d connections of %s stayed busy: %w", maxConnections, r.address.user, ctx.Err())
	}
	defer func() {
		if err != nil {
			<-r.slots
		}
	}()
	password, err := r.password()
	if err != nil {
		return nil, err
	}
	if c := r.reopen(ctx, password, begin); c != nil {
		return c, nil
	}
	if c, err = connect(ctx, r.address, r.roots, password); err != nil {
		return nil, err
	}
	if err := c.within(ctx, begin); err != nil {
		c.Close()
		return nil, fmt.Errorf("begin a transaction: %w", err)
	}
	return c, nil
}

func (r *role) reopen(ctx context.Context, password string, begin func(*conn) error) *conn {
	ctx, cancel := context.WithTimeout(ctx, reopenTimeout)
	defer cancel()
	for ctx.Err() == nil {
		c, _, ok := r.idle.Take()
		if !ok {
			break
		}
		if c.password == password && time.Since(c.opened) < lifetime && c.within(ctx, begin) == nil {
			return c
		}
		c.Close()
	}
	return nil
}

// release rolls back what is not committed. It keeps the connection only once that is rid of the
// settings, locks and temporary tables that outlive a transaction.
func (r *role) release(ctx context.Context, c *conn) {
	defer func() { <-r.slots }()
	ctx, cancel := context.WithTimeout(ctx, reopenTimeout)
	defer cancel()
	if c.pg.IsBusy() || c.within(ctx, (*conn).reset) != nil {
		c.abandon()
		return
	}
	c.socket.End()
	r.idle.Put(c)
}

func (c *conn) reset() error {
	if c.pg.TxStatus() != 'I' {
		if _, err := c.ask(query("rollback")); err != nil {
			return err
		}
	}
	_, err := c.ask(query("discard all"))
	return err
}

// within runs work, and closes the socket if ctx ends first.
func (c *conn) within(ctx context.Context, work func(*conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	err := work(c)
	if !stop() {
		_ = c.socket.Close() // It waits for the other call.
	}
	return err
}
