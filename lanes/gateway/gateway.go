// Package gateway runs lanes: it commits commands, keeps the timers and sends what is in turn.
//
// Every door calls the methods of [Gateway], which alone checks who may do what. Their errors are
// *api.Problem. Each lane has one writer at a time (see runner), and nothing is answered, shown or
// sent before the store has synced the event behind it.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Store is the log.
type Store interface {
	events.Log
	// Append adds records, all or none, if the lane's head is at position after. Nil means that
	// they are synced. After an error only Head can say whether they were added.
	Append(ctx context.Context, lane string, after uint64, records []events.Record) error
	Health() error
	LogID() events.ID
	SaveCheckpoint(note []byte, signer string) error
	LoadCheckpoint() (note []byte, signer string, err error)
}

// Channels reach the targets of one configuration.
type Channels interface {
	Send(ctx context.Context, d channels.Dispatch) events.Evidence
	Poll(ctx context.Context, d channels.Dispatch, path string) events.Evidence
	Close()
}

// Options are the parts of a gateway.
type Options struct {
	Store     Store
	Keys      *events.Keys
	Config    *config.Config
	IndexPath string
	Connect   func(*config.Config, config.Vault) (Channels, error)
	// Restored says that the log comes from a backup and has not run since.
	Restored bool

	// The rest is optional.
	Lease   Lease // for a node of a cluster
	Logger  *slog.Logger
	Now     func() time.Time
	Alive   func(events.Process) bool // false only if the process is surely gone
	Observe func(Observation)         // hears of each event once it is synced; it must be quick
}

// Observation is an event, for metrics.
type Observation struct {
	Event         *events.Event
	SinceAccepted time.Duration // for an event of a ticket
}

// Gateway is the one place where calls are admitted, decided and sent.
type Gateway struct {
	parts Options
	index *index.Index
	ids   events.IDSource
	epoch uint64

	// commits is held for reading by each commit. Whoever holds it for writing sees a log with no
	// append in flight.
	commits sync.RWMutex
	closed  bool         // guarded by commits
	doubts  atomic.Int64 // how many lanes have an append of unknown fate

	regime  atomic.Pointer[regime]
	setting sync.Mutex // one setting at a time
	control *runner
	runners runners
	damage  sync.Map // lane → why it is stopped

	quota       quota
	slots       *slots
	recent      recent
	repeats     stripes
	callers     callers
	feed        feed
	sessions    liveSessions
	checkpoints checkpoints
	// signedAtStart is the position in the control lane that the last run signed.
	signedAtStart uint64

	sending atomic.Bool // from the end of Start until Drain
	sends   tasks
	chores  tasks
	waits   lifetime // ends when calls stop waiting
	life    lifetime // ends with Close
}

// Config returns the configuration in force.
func (g *Gateway) Config() *config.Config { return g.regime.Load().config }

// Health returns nil while the gateway takes calls, and otherwise why it does not.
func (g *Gateway) Health() error {
	if why := g.damageOf(events.ControlLane); why != "" {
		return damaged(events.ControlLane, why)
	}
	if err := g.parts.Store.Health(); err != nil {
		return unwritable(err)
	}
	if err := g.index.Health(); err != nil {
		return unreadable(err)
	}
	return g.admitting()
}

func (g *Gateway) admitting() error {
	switch {
	case !g.sending.Load():
		return errStopping
	case g.doubts.Load() > 0: // the append in doubt may hold this very call
		return api.Errorf(http.StatusServiceUnavailable, "the log cannot be written for now; try again shortly")
	}
	return nil
}

// stopped reports whether the gateway as a whole is paused or damaged.
func (g *Gateway) stopped() bool {
	return g.control.lane().Paused || g.damageOf(events.ControlLane) != ""
}

func (g *Gateway) now() time.Time { return g.parts.Now() }
