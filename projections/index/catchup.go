package index

import (
	"context"
	"errors"
	"fmt"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/projections"
)

// catchUpBatch is how many events go into one write while the index catches up.
const catchUpBatch = 50_000

// errOvertaken means that a recovery gave up records that the index had already taken in.
var errOvertaken = errors.New("the index is ahead of a recovery")

// CatchUpOptions are the optional parts of CatchUp.
type CatchUpOptions struct {
	Until    events.ID           // if set, the last event to take in
	Progress func(events uint64) // hears how many are done, during a long run
}

// CatchUp takes in what the log holds beyond the index, through the hash chain, the rules and the
// checkpoints. A lane that fails them is left at its last sound record, and Damage says why.
// Nothing may append to the log or use the index meanwhile.
func (x *Index) CatchUp(ctx context.Context, o CatchUpOptions) error {
	fresh := x.Through().IsZero()
	err := x.catchUp(ctx, o, fresh)
	if errors.Is(err, errOvertaken) {
		if err = x.reset(); err == nil {
			err = x.catchUp(ctx, o, true)
		}
	}
	return err
}

type catchUp struct {
	*Index
	fresh   bool
	replays map[string]*projections.Replay
	known   map[string]uint64 // of damaged lanes, the highest position heard of
}

func (x *Index) catchUp(ctx context.Context, o CatchUpOptions, fresh bool) error {
	c := catchUp{x, fresh, map[string]*projections.Replay{}, map[string]uint64{}}
	var count uint64
	for record, err := range merge(ctx, x.log, x.Through(), func(lane string) uint64 { return x.Mark(lane).Position }) {
		if !o.Until.IsZero() && record.ID.Compare(o.Until) > 0 {
			break
		}
		if err := c.take(ctx, &record, err); err != nil {
			return err
		}
		if count++; count%catchUpBatch == 0 {
			if err := c.write(); err != nil {
				return err
			}
			if o.Progress != nil {
				o.Progress(count)
			}
		}
	}
	return c.write()
}

func (c *catchUp) take(ctx context.Context, record *events.Record, readErr error) error {
	if fault, ok := errors.AsType[*events.DamageError](readErr); ok {
		return c.fail(ctx, fault.Lane, fault.Position, fault)
	} else if readErr != nil {
		return readErr
	}
	r, err := c.replay(ctx, record.Lane)
	if err != nil {
		return err
	}
	e, ok := r.Add(record, c.key)
	switch {
	case !ok && record.Kind == events.Recovered && !c.fresh && record.ID.Compare(c.Through()) > 0:
		return errOvertaken
	case !ok:
		c.known[record.Lane] = max(c.known[record.Lane], record.Position)
		return nil
	}
	c.Add(r.Lane, r.Head.Hash, Step{&e, r.About})
	if e.Kind == events.Checkpointed {
		return c.compare(ctx, &e)
	}
	return nil
}

// compare holds the lanes to a checkpoint, which exposes a cut tail or a missing lane.
func (c *catchUp) compare(ctx context.Context, checkpoint *events.Event) error {
	heads, err := events.ParseHeads(checkpoint.Public)
	if err != nil {
		return c.fail(ctx, events.ControlLane, checkpoint.Position, err)
	}
	for _, want := range heads {
		var have events.Head
		if r := c.replays[want.Lane]; r != nil {
			have = r.Head
		} else {
			have = c.Head(want.Lane)
		}
		if have.Position < want.Position || have.Position == want.Position && have.Hash != want.Hash {
			cause := fmt.Errorf("the lane lacks records that a checkpoint saw, up to position %d", want.Position)
			if err := c.fail(ctx, want.Lane, want.Position, cause); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *catchUp) fail(ctx context.Context, lane string, known uint64, cause error) error {
	r, err := c.replay(ctx, lane)
	if err == nil {
		r.Fail(cause)
		c.known[lane] = max(c.known[lane], known)
	}
	return err
}

func (c *catchUp) replay(ctx context.Context, lane string) (*projections.Replay, error) {
	if r := c.replays[lane]; r != nil {
		return r, nil
	}
	l, head, err := c.Restore(ctx, lane)
	if ignoreDamage(err) != nil {
		return nil, err
	}
	r := &projections.Replay{Lane: l, Head: head}
	if err != nil {
		r.Fail(err)
	}
	c.replays[lane] = r
	return r, nil
}

// write puts the work so far on disk and forgets the lanes that are cheap to restore.
func (c *catchUp) write() error {
	c.Cut()
	if err := c.Write(); err != nil {
		return err
	}
	for lane, r := range c.replays {
		if r.Damage != nil {
			if err := c.noteDamage(r); err != nil {
				return err
			}
		} else if r.Lane.Len() == 0 {
			delete(c.replays, lane)
		}
	}
	return nil
}

func (c *catchUp) noteDamage(r *projections.Replay) error {
	lane, known := r.Head.Lane, c.known[r.Head.Lane]
	if before := c.Damage(lane); before != nil {
		known = max(known, before.Known)
	}
	return c.update(func(w *writer) {
		w.putRow(damageBucket, lane, Damage{Detail: r.Damage.Error(), Known: known})
		w.putRow(lanesBucket, lane, laneRow{Mark: r.Lane.Mark, Hash: r.Head.Hash, View: projections.Lane(r.Lane)})
	})
}
