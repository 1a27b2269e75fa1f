package server

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/cmd/internal/proxy"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/events/cluster"
	"github.com/inturn-gateway/inturn/lanes/api"
)

const (
	// awaitActive is how long a new connection waits for an active node. A handover takes less.
	awaitActive = 1500 * time.Millisecond
	lookAgain   = 20 * time.Millisecond
)

// relay passes each client's connection, unread, to the front ends of whichever node is active.
type relay struct {
	*node
	ctx      context.Context
	tls      *tls.Config
	refusals *chanListener
}

// openRelay serves the node's listeners, and calls Ready once some node is active.
func (n *node) openRelay(fronts map[cluster.FrontEnd]net.Listener) (closeRelay func()) {
	ctx, stop := context.WithCancel(context.Background())
	r := &relay{node: n, ctx: ctx, tls: n.listeners.tls, refusals: newChanListener(fronts[cluster.HTTP].Addr())}
	refuser := &http.Server{
		Handler: http.HandlerFunc(r.refuse), ReadTimeout: headerTimeout, WriteTimeout: headerTimeout,
		ErrorLog: slog.NewLogLogger(n.Logger.Handler(), slog.LevelWarn),
	}
	var running sync.WaitGroup
	running.Go(func() { _ = refuser.Serve(r.refusals) }) // it ends only by Close
	running.Go(r.announce)
	for frontEnd, front := range fronts {
		running.Go(func() { cluster.Accept(front, func(client net.Conn) { r.forward(frontEnd, client) }) })
	}
	return func() {
		for _, front := range fronts {
			front.Close()
		}
		stop()
		refuser.Close()
		running.Wait()
	}
}

func (r *relay) forward(frontEnd cluster.FrontEnd, client net.Conn) {
	switch take := r.find(frontEnd); {
	case take != nil:
		take(client)
	case frontEnd == cluster.NATS: // its client connects again, here or elsewhere
		client.Close()
	case frontEnd == cluster.HTTP && r.tls != nil:
		r.refusals.deliver(tls.Server(client, r.tls))
	default:
		r.refusals.deliver(client)
	}
}

// find returns what takes one connection to the active node's front end, or nil if none is active in time.
func (r *relay) find(frontEnd cluster.FrontEnd) func(net.Conn) {
	ctx, cancel := context.WithTimeout(r.ctx, awaitActive)
	defer cancel()
	for {
		if take := r.connHandler(frontEnd); take != nil {
			return take
		}
		if far, term, err := r.cluster.Tunnel(ctx, frontEnd); err == nil {
			return func(client net.Conn) {
				defer context.AfterFunc(r.ctx, func() { far.Close() })()
				cluster.Pipe(term, client, far)
			}
		}
		if !clock.Sleep(ctx, lookAgain) {
			return nil
		}
	}
}

func (r *relay) refuse(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Connection", "close")
	w.Header().Set("Retry-After", "1")
	w.Header().Set(api.UnservedHeader, "true")
	proxy.Refuse(w, request, api.Errorf(http.StatusServiceUnavailable,
		"node %s reaches no active node, so nothing was done; try again or at another node, and if this lasts, run `inturn doctor` there", r.started.Cluster.Node))
}

func (r *relay) announce() {
	for r.ctx.Err() == nil {
		if take := r.find(cluster.Socket); take != nil {
			gone, probe := net.Pipe()
			gone.Close()
			take(probe)
			r.ready(r.addresses)
			return
		}
	}
}
