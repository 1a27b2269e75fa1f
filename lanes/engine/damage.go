package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/index"
)

const (
	// inspectedRecords is how much of each lane's end a start reads. Older damage stops a lane when
	// something reads it, and `inturn audit verify` reads everything.
	inspectedRecords = 512
	// inspectAtStart is how long a start waits for that. It goes on in the background, for as many
	// lanes as it gets to within inspectAtMost.
	inspectAtStart = 150 * time.Millisecond
	inspectAtMost  = time.Second
)

// Damage returns why a lane is stopped, or "".
func (e *Engine) Damage(lane string) string {
	if why, ok := e.damage.Load(lane); ok {
		return why.(string)
	}
	return ""
}

// ControlDamaged reports whether the control lane is stopped, and with it all sending.
func (e *Engine) ControlDamaged() bool { return e.Damage(events.ControlLane) != "" }

// StopLane marks a lane as damaged. It commits nothing until it is recovered.
func (e *Engine) StopLane(lane string, why error) {
	if _, already := e.damage.LoadOrStore(lane, why.Error()); already {
		return
	}
	e.opts.Logger.Error("a lane is damaged and has stopped", "lane", lane, "error", why)
	e.Go(func() { // a stopped lane is kept in memory, where reviewers see it
		if l, err := e.LoadLane(e.ctx, lane); err == nil {
			e.opts.Feed.Publish(l, l, nil)
		}
	})
}

// StopIfDamaged stops the lane that an *events.DamageError names. It returns any other error.
func (e *Engine) StopIfDamaged(err error) error {
	if damage, ok := errors.AsType[*events.DamageError](err); ok {
		e.StopLane(damage.Lane, damage)
		return nil
	}
	return err
}

func errWrongHead(lane string, stored, known uint64) error {
	return fmt.Errorf("the last record of lane %s, at position %d, is not the one that the index has last, at position %d: %w",
		lane, stored, known, index.ErrDisagrees)
}

// inspect stops a lane whose end is not what the index remembers.
func (e *Engine) inspect(ctx context.Context, lane string) error {
	return e.StopIfDamaged(e.opts.Index.CheckTail(ctx, lane, inspectedRecords))
}

// inspectIdle inspects lane after lane. It closes mayStart when it is done, or after inspectAtStart.
func (e *Engine) inspectIdle(mayStart chan<- struct{}) {
	release := sync.OnceFunc(func() { close(mayStart) })
	defer release()
	started := time.Now()
	for page := (api.Page{Limit: 16}); e.ctx.Err() == nil && time.Since(started) < inspectAtMost; {
		indexed := e.opts.Index.Lanes(access.Everything(), page)
		for _, l := range indexed.Lanes {
			if err := e.inspect(e.ctx, l.Lane); err != nil && e.ctx.Err() == nil {
				e.opts.Logger.Warn("a lane could not be inspected", "lane", l.Lane, "error", err)
			}
		}
		if page.Cursor = indexed.Next; page.Cursor == "" {
			return
		}
		if time.Since(started) > inspectAtStart {
			release()
		}
	}
}
