package cluster

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
)

// lanesAtOnce is how many lanes are written together, so that they share a sync.
const lanesAtOnce = 256

var errBehind = errors.New("its log lacks commits that it cannot get from the stream")

// apply takes in entries that follow the replica's place. To apply one again changes nothing.
func (r *replica) apply(ctx context.Context, entries []*entry) error {
	var (
		records []events.Record
		signed  checkpoint
		served  bool
		at      = r.place()
	)
	for _, e := range entries {
		if at.Applied++; e.sequence != at.Applied || e.Header.Cluster != at.Cluster {
			return errBehind
		}
		records, served = append(records, e.records...), served || e.Header.Phase == serving
		if e.Checkpoint.Note != nil {
			signed = e.Checkpoint
		}
	}
	if err := r.write(ctx, records); err != nil {
		return err
	}
	if err := r.sign(signed); err != nil {
		return err
	}
	if served { // a gateway has started, and has dealt with a restore
		if err := r.setRestored(false); err != nil {
			return err
		}
	}
	return r.moveTo(at)
}

func (r *replica) sign(c checkpoint) error {
	if c.Note == nil {
		return nil
	}
	return r.log.Load().SaveCheckpoint(c.Note, c.Signer)
}

// write stores records so that the log passes an audit wherever a kill stops it: a checkpoint comes
// after all that it covers, and a lane's registration before the lane.
func (r *replica) write(ctx context.Context, records []events.Record) error {
	for len(records) > 0 {
		byLane := map[string][]events.Record{}
		for size := 0; len(records) > 0; records = records[1:] {
			next := records[0]
			if size > 0 && (next.Kind == events.Checkpointed || size+len(next.Raw) > store.MaxAppendBytes) {
				break
			}
			byLane[next.Lane], size = append(byLane[next.Lane], next), size+len(next.Raw)
		}
		if err := r.writeLanes(ctx, byLane); err != nil {
			return err
		}
	}
	return nil
}

func (r *replica) writeLanes(ctx context.Context, byLane map[string][]events.Record) error {
	if control := byLane[events.ControlLane]; control != nil {
		if err := r.extend(ctx, control); err != nil {
			return err
		}
		delete(byLane, events.ControlLane)
	}
	var writers errgroup.Group
	writers.SetLimit(lanesAtOnce)
	for _, records := range byLane {
		writers.Go(func() error { return r.extend(ctx, records) })
	}
	return writers.Wait()
}

// extend appends those records of one lane that the log does not have yet.
func (r *replica) extend(ctx context.Context, records []events.Record) error {
	log, lane := r.log.Load(), records[0].Lane
	head, err := log.Head(ctx, lane)
	if err != nil {
		return err
	}
	held := sort.Search(len(records), func(i int) bool { return records[i].Position > head.Position })
	if held > 0 {
		if err := r.compare(ctx, &records[held-1]); err != nil {
			return err
		}
		records = records[held:]
	}
	switch {
	case len(records) == 0:
		return nil
	case records[0].Position > head.Position+1 && records[0].Kind != events.Recovered:
		return errBehind
	}
	return log.Append(ctx, lane, head.Position, records)
}

// compare holds the log to a record that it should have. The hash covers all before it in the lane.
func (r *replica) compare(ctx context.Context, record *events.Record) error {
	for own, err := range r.log.Load().Read(ctx, record.Lane, record.Position) {
		if _, damaged := errors.AsType[*events.DamageError](err); damaged {
			break // the gateway stops such a lane
		} else if err != nil {
			return err
		}
		if own.Position == record.Position && own.Hash != record.Hash {
			return fmt.Errorf("lane %s in %s differs from the cluster's at position %d; %w", record.Lane, r.dir, record.Position, errForeign)
		}
		break
	}
	return nil
}
