package index

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/events/kv"
)

const (
	// rebuildWait is how long Health waits for a rebuild, so that callers never hear of a quick one.
	rebuildWait = time.Second
	// rebuildRetry is the pause after a rebuild that failed, as on a full disk.
	rebuildRetry = time.Second
)

var errRebuilding = errors.New("the index was damaged and is being rebuilt from the log")

// repair keeps every read and write out while it is rebuilt.
type repair struct {
	mu       sync.RWMutex
	rebuilds int
	failed   bool                          // a rebuild was broken off, so the index lacks events
	underWay atomic.Pointer[chan struct{}] // closed when the rebuild has succeeded
}

// Health returns nil unless a rebuild is under way, during which every other method waits.
func (x *Index) Health() error {
	done := x.repair.underWay.Load()
	if done == nil {
		return nil
	}
	select {
	case <-*done:
		return nil
	case <-time.After(rebuildWait):
		return errRebuilding
	}
}

// use is the only way to the database. If access finds it damaged, it is rebuilt and access runs again.
func (x *Index) use(access func() error) error {
	for r := &x.repair; ; {
		r.mu.RLock()
		seen, err := r.rebuilds, errRebuilding
		if !r.failed {
			err = access()
		}
		r.mu.RUnlock()
		if !errors.Is(err, kv.ErrDamaged) {
			return err
		}
		r.mu.Lock()
		if r.rebuilds == seen { // or else someone found the damage first
			r.rebuilds++
			r.failed = !x.rebuild(err)
		}
		r.mu.Unlock()
	}
}

// rebuild tries until it succeeds or Context ends.
func (x *Index) rebuild(cause error) (succeeded bool) {
	done := make(chan struct{})
	x.repair.underWay.Store(&done)
	for {
		if x.OnRebuild != nil {
			x.OnRebuild(cause)
		}
		if cause = x.refill(); cause == nil {
			x.repair.underWay.Store(nil)
			close(done)
			return true
		}
		if !clock.Sleep(x.Context, rebuildRetry) {
			return false
		}
	}
}

// refill brings an emptied database to where it was. What was added and not yet written then fits on
// top, and the log may grow meanwhile, since all that it gains has higher ids.
func (x *Index) refill() error {
	fresh, through := &Index{source: x.source, OnRebuild: x.OnRebuild}, x.Through()
	if err := fresh.reset(); err != nil || through.IsZero() {
		return err
	}
	if err := fresh.catchUp(x.Context, CatchUpOptions{Until: through}, catchUpBatch); err != nil {
		return err
	}
	for _, lane := range fresh.names(damageBucket) {
		if found := fresh.Damage(lane); found != nil && x.OnDamage != nil {
			x.OnDamage(&events.DamageError{Lane: lane, Position: fresh.Head(lane).Position + 1, Cause: errors.New(found.Detail)})
		}
	}
	return nil
}
