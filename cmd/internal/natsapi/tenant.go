package natsapi

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"golang.org/x/sync/semaphore"

	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// lastFlush bounds the wait for the last answers to reach the server.
const lastFlush = time.Second

// tenant is one principal's account, and the gateway's own connection into it.
type tenant struct {
	server  *Server
	who     gateway.Caller
	account *server.Account
	conn    *nats.Conn
	service micro.Service

	ctx    context.Context // ends with the token, the server, conn or the feed of cards
	cancel context.CancelFunc
	budget *semaphore.Weighted // for requests under way

	pacer sendPacer

	mu        sync.Mutex
	following bool // the cards are being published
}

func (s *Server) openTenant(accountName string, who gateway.Caller) (*tenant, error) {
	who.Via = "nats"
	t := &tenant{server: s, who: who, budget: semaphore.NewWeighted(requestBudget)}
	t.ctx, t.cancel = context.WithCancel(s.ctx)
	if err := t.connect(accountName); err != nil {
		t.cancel()
		return nil, err
	}
	if err := t.addService(); err != nil {
		t.conn.Close()
		return nil, err
	}
	return t, nil
}

func (t *tenant) connect(accountName string) (err error) {
	if t.account, err = t.server.broker.RegisterAccount(accountName); err != nil {
		return err
	}
	t.conn, err = nats.Connect("", nats.InProcessServer(t.server.broker), nats.UserInfo(accountName, t.server.password),
		nats.NoEcho(), nats.NoReconnect(), nats.Timeout(loginTimeout),
		nats.ClosedHandler(func(*nats.Conn) { t.cancel() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			t.server.options.Logger.Warn("NATS requests were dropped", "name", t.who.Name, "error", err)
		}))
	return err
}

// ended reports whether the tenant takes no more clients.
func (t *tenant) ended() bool {
	select {
	case <-t.who.Revoked():
		return true
	default:
		return t.ctx.Err() != nil
	}
}

// run waits for the tenant's end, lets the requests under way answer, and disconnects its clients.
func (t *tenant) run() {
	select {
	case <-t.who.Revoked():
		t.cancel()
	case <-t.ctx.Done():
	}
	// Errors here mean that the connection is gone already.
	_ = t.budget.Acquire(context.Background(), requestBudget)
	_ = t.conn.FlushTimeout(lastFlush)
	_ = t.service.Stop()
	t.conn.Close()
	t.disconnectClients()
}

// disconnectClients closes every connection in the account but the gateway's own.
func (t *tenant) disconnectClients() {
	connections, err := t.clients()
	if err != nil {
		t.server.options.Logger.Error("cannot disconnect NATS clients", "name", t.who.Name, "error", err)
		return
	}
	for _, connection := range connections {
		_ = t.server.broker.DisconnectClientByID(connection.Cid) // it may have left by itself
	}
}
