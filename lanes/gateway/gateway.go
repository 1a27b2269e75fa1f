// Package gateway is what every front end calls. Each method of [Gateway] checks that its caller may
// do this, validates the input, and hands the work to the packages below: admission, control and
// engine. Its errors are *api.Problem.
package gateway

import (
	"context"
	"log/slog"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/mark"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/admission"
	"github.com/inturn-gateway/inturn/lanes/budget"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/lanes/control"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/lanes/quota"
	"github.com/inturn-gateway/inturn/lanes/sso"
	"github.com/inturn-gateway/inturn/lanes/waiters"
	"github.com/inturn-gateway/inturn/projections/feed"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Store is the log.
type Store interface {
	engine.Log
	control.CheckpointStore
	control.BodyStore
	Health() error
}

// These types of the packages below are part of the gateway's own API.
type (
	// Caller is whoever stands behind a request.
	Caller = access.Caller
	// Channels reach the targets of one configuration.
	Channels = engine.Channels
	// Delivery takes back an answer that did not reach its agent.
	Delivery = waiters.Delivery
	// Lease is a node's right to be the one gateway of a cluster.
	Lease = engine.Lease
	// Observation is an event, for metrics.
	Observation = engine.Observation
)

// Options are what a gateway works with.
type Options struct {
	Store     Store
	Keys      *events.Keys
	Config    *config.Config
	IndexPath string
	MarkPath  string
	Connect   func(*config.Config, config.Vault) (Channels, error)
	// Restored says that the data folder is known to lack the latest records. The mark may say so too.
	Restored bool

	// The rest is optional.
	Lease   Lease  // for a node of a cluster
	Node    string // its name
	Logger  *slog.Logger
	Now     func() time.Time
	Alive   func(events.Process) bool // false only if the process is surely gone
	Observe func(Observation)         // hears of each event once it is synced; it must be quick

	manyLanes int
}

// Gateway is the one way in for calls, decisions and views. Its methods are safe for concurrent use.
type Gateway struct {
	opts   Options
	ctx    context.Context // it ends with Close, or when the lease is lost
	cancel context.CancelFunc

	engine      *engine.Engine
	admitter    *admission.Admitter
	settings    *control.Settings
	sessions    *control.Sessions
	sso         *sso.Service
	checkpoints *control.Checkpoints
	recovery    control.Recovery
	restore     *control.Restore
	mark        *mark.File
	eraser      *control.Eraser
	index       *index.Index
	waiters     *waiters.Tracker
	feed        feed.Feed
	quota       quota.Ledger
	budgets     budget.Ledger
	unread      quota.Unread
}

// Config returns the configuration in force.
func (g *Gateway) Config() *config.Config { return g.engine.Snapshot().Config }

// Health returns nil while the gateway takes calls, and otherwise why it does not.
func (g *Gateway) Health() error {
	if why := g.engine.Damage(events.ControlLane); why != "" {
		return problem.Damaged(events.ControlLane, why)
	}
	if err := g.opts.Store.Health(); err != nil {
		return problem.Unwritable(err)
	}
	if err := g.index.Health(); err != nil {
		return problem.Unreadable(err)
	}
	return g.engine.Accepting()
}

// WithDelivery returns the context for one request to the gateway, and the request's Delivery.
func WithDelivery(ctx context.Context) (context.Context, *Delivery) { return waiters.WithDelivery(ctx) }

// Answering returns the context in which a front end serves one request. The front end calls done
// once the answer has left its memory; until then a large answer counts against its caller.
func Answering(ctx context.Context) (_ context.Context, done func()) { return quota.WithRequest(ctx) }
