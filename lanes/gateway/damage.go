package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/inturn-gateway/inturn/events"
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

// damageOf returns why a lane is stopped, or "".
func (g *Gateway) damageOf(lane string) string {
	if why, ok := g.damage.Load(lane); ok {
		return why.(string)
	}
	return ""
}

func (g *Gateway) controlIsSound() bool { return g.damageOf(events.ControlLane) == "" }

// stop keeps a lane from committing until a reviewer recovers it.
func (g *Gateway) stop(lane string, why error) {
	if _, already := g.damage.LoadOrStore(lane, why.Error()); already {
		return
	}
	g.parts.Logger.Error("a lane is damaged and has stopped", "lane", lane, "error", why)
	g.chores.start(func() { // a stopped lane is kept in memory, where reviewers see it
		if r, err := g.runner(g.life, lane); err == nil {
			g.feed.publish(r.lane(), r.lane(), nil)
		}
	})
}

// stopIfDamaged deals with a *DamageError and returns any other.
func (g *Gateway) stopIfDamaged(err error) error {
	if fault, ok := errors.AsType[*events.DamageError](err); ok {
		g.stop(fault.Lane, fault)
		return nil
	}
	return err
}

func errMoved(lane string, stored, known uint64) error {
	return fmt.Errorf("lane %s ends, at position %d, with another record than the one indexed last, at %d: %w", lane, stored, known, index.ErrDisagrees)
}

// inspect stops a lane whose end is not what the index remembers.
func (g *Gateway) inspect(ctx context.Context, lane string) error {
	return g.stopIfDamaged(g.index.CheckTail(ctx, lane, inspectedRecords))
}

// inspectIdle inspects lane after lane, and closes early when it ends or has taken as long as a start may.
func (g *Gateway) inspectIdle(early chan<- struct{}) {
	release := sync.OnceFunc(func() { close(early) })
	defer release()
	started := time.Now()
	for page := (api.Page{Limit: 16}); g.life.Err() == nil && time.Since(started) < inspectAtMost; {
		list := g.index.Lanes(page)
		for _, l := range list.Lanes {
			if err := g.inspect(g.life, l.Lane); err != nil && g.life.Err() == nil {
				g.parts.Logger.Warn("a lane could not be inspected", "lane", l.Lane, "error", err)
			}
		}
		if page.Cursor = list.Next; page.Cursor == "" {
			return
		}
		if time.Since(started) > inspectAtStart {
			release()
		}
	}
}
