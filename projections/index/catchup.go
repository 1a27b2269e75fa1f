package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// catchUpBatch is how many events go into one write while the index catches up.
const catchUpBatch = 50_000

// errAheadOfLog means that the index has taken in records that the log no longer counts: a recovery
// gave them up, or the log has gone back in time.
var errAheadOfLog = errors.New("the index is ahead of the log")

// CatchUpOptions are the optional parts of CatchUp.
type CatchUpOptions struct {
	Until    events.ID           // if set, the last event to take in
	Progress func(events uint64) // hears how many are done, during a long run
}

// CatchUp takes in what the log holds beyond the index, through the hash chain, the rules and the
// checkpoints. A lane that fails them is left at its last sound record, and Damage says why.
// Nothing may append to the log or use the index meanwhile.
func (x *Index) CatchUp(ctx context.Context, o CatchUpOptions) error {
	err := x.checkHistory(ctx)
	if err == nil {
		err = x.catchUp(ctx, o, catchUpBatch)
	}
	if errors.Is(err, errAheadOfLog) {
		if err = x.reset(); err == nil {
			err = x.catchUp(ctx, o, catchUpBatch)
		}
	}
	return err
}

// checkHistory looks for the index's last record of the control lane in the log.
func (x *Index) checkHistory(ctx context.Context) error {
	head := x.Head(events.ControlLane)
	if head.Position == 0 {
		return nil
	}
	for record, err := range x.log.Read(ctx, head.Lane, head.Position) {
		if events.IgnoreDamage(err) != nil || record.Hash == head.Hash {
			return err
		} else if err == nil {
			break
		}
	}
	return errAheadOfLog
}

// catchUp takes in one batch while the batch before is written and later records are read.
type catchUp struct {
	*Index
	since   events.ID // how far the index was at the start
	replays map[string]*laneReplay
	writes  errgroup.Group
}

type laneReplay struct {
	projections.Replay
	known uint64 // if it is damaged, the highest position heard of
	busy  bool   // it is in the batch under way
}

func (x *Index) catchUp(ctx context.Context, o CatchUpOptions, batchSize uint64) (err error) {
	ctx = events.ForScan(ctx)
	c := catchUp{Index: x, since: x.Through(), replays: map[string]*laneReplay{}}
	defer func() { err = cmp.Or(c.writes.Wait(), err) }()
	var count uint64
	records := merge(ctx, x.log, c.since, func(lane string) uint64 { return x.Meta(lane).Position }, mergeBytes)
	for next := range fetch(records, func(f *fetched) { x.open(ctx, f) }) {
		if !o.Until.IsZero() && next.Record.ID.Compare(o.Until) > 0 {
			break
		}
		if err := c.take(ctx, next); err != nil {
			return err
		}
		if count++; count%batchSize == 0 {
			if err := c.startWrite(); err != nil {
				return err
			}
			if o.Progress != nil {
				o.Progress(count)
			}
		}
	}
	return c.startWrite()
}

func (c *catchUp) take(ctx context.Context, next *fetched) error {
	record, e, readErr := &next.Record, next.Event, next.err
	if fault, ok := errors.AsType[*events.DamageError](readErr); ok {
		return c.fail(ctx, fault.Lane, fault.Position, fault)
	} else if readErr != nil {
		return readErr
	}
	r, err := c.replay(ctx, record.Lane)
	if err != nil {
		return err
	}
	switch ok := r.AddOpened(record, e, next.OpenErr); {
	case !ok && record.Kind == events.Recovered && !c.since.IsZero() && record.ID.Compare(c.since) > 0:
		return errAheadOfLog
	case !ok:
		r.known = max(r.known, record.Position)
		c.keepKey(e)
		return nil
	}
	c.Add(r.Lane, r.Head.Hash, Step{e, r.About})
	r.About = nil // or each lane would keep its last ticket's bodies alive
	if e.Kind == events.Checkpointed {
		return c.compare(ctx, e)
	}
	return nil
}

// keepKey notes the key of a ticket that lies behind damage. It may have been sent, so its repeat
// must not get a new ticket.
func (c *catchUp) keepKey(e *events.Event) {
	if e.Admission != nil && e.Admission.Key != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pending.keys[c.keyPseudonym(e.Actor, e.Admission.Key)] = api.Ref{Lane: e.Lane, Ticket: e.Ticket}
	}
}

// compare checks the lanes against a checkpoint, which exposes a cut tail or a missing lane.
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
		r.known = max(r.known, known)
	}
	return err
}

func (c *catchUp) replay(ctx context.Context, lane string) (*laneReplay, error) {
	if r := c.replays[lane]; r != nil {
		r.busy = true
		return r, nil
	}
	l, head, err := c.Restore(ctx, lane)
	if events.IgnoreDamage(err) != nil {
		return nil, err
	}
	r := &laneReplay{Replay: projections.Replay{Lane: l, Head: head}, busy: true}
	if err != nil {
		r.Fail(err)
	}
	c.replays[lane] = r
	return r, nil
}

// startWrite begins to put the batch on disk, once the one before is there. It forgets the lanes
// that are written and cheap to restore.
func (c *catchUp) startWrite() error {
	if err := c.writes.Wait(); err != nil {
		return err
	}
	var damaged []damagedLane
	for lane, r := range c.replays {
		if r.Damage != nil {
			damaged = append(damaged, c.describe(r))
		} else if !r.busy && r.Lane.Len() == 0 {
			delete(c.replays, lane)
		}
		r.busy = false
	}
	c.Cut()
	c.writes.Go(func() error {
		if err := c.Write(); err != nil || damaged == nil {
			return err
		}
		return c.update(func(w *writer) {
			for _, d := range damaged {
				w.putRow(damageBucket, d.row.Meta.Name, d.damage)
				w.putRow(lanesBucket, d.row.Meta.Name, d.row)
			}
		})
	})
	return nil
}

type damagedLane struct {
	damage Damage
	row    laneRow
}

func (c *catchUp) describe(r *laneReplay) damagedLane {
	known := r.known
	if before := c.Damage(r.Head.Lane); before != nil {
		known = max(known, before.Known)
	}
	return damagedLane{
		Damage{Detail: r.Damage.Error(), Known: known},
		laneRow{Meta: r.Lane.Meta, Hash: r.Head.Hash, View: projections.Lane(r.Lane)},
	}
}
