// Package control records the gateway's own history in the control lane: configurations and
// settings, the ends of sessions, signed checkpoints and recoveries. It writes through the engine,
// and checks no permissions.
package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections/index"
)

// headsPerEvent keeps a checkpoint event small when very many lanes have changed.
const headsPerEvent = 4096

// CheckpointStore is the log, with the signed checkpoint that is kept beside it.
type CheckpointStore interface {
	events.Log
	LogID() events.ID
	SaveCheckpoint(note []byte, signer string) error
	LoadCheckpoint() (note []byte, signer string, err error)
}

// Checkpoints signs checkpoints, and tracks the lanes that the latest one does not cover.
type Checkpoints struct {
	store  CheckpointStore
	keys   *events.Keys
	stored []byte // the checkpoint that the last run left, or nil
	// These two are set by Attach.
	engine        *engine.Engine
	signedAtStart uint64 // the position in the control lane that the last run signed

	signing sync.Mutex
	latest  api.Checkpoint // guarded by signing

	mu       sync.Mutex
	unsigned map[string]events.Head // the control lane's too
}

// OpenCheckpoints reads the stored checkpoint. It refuses a key file that did not write this log,
// so call it before anything that could take the log for damaged. Attach must follow.
func OpenCheckpoints(ctx context.Context, store CheckpointStore, keys *events.Keys) (*Checkpoints, error) {
	const fix = "; put back the key file that this data folder was last used with"
	note, signer, err := store.LoadCheckpoint()
	if err != nil {
		return nil, err
	}
	if signer != "" && signer != keys.Signer() {
		return nil, errors.New("the key file is not this log's, or signer.pub was changed" + fix)
	}
	head, _ := store.Head(ctx, events.ControlLane) // damage is found and reported later
	for record, err := range store.Read(ctx, events.ControlLane, max(head.Position, 1)) {
		if newest := keys.Newest(); err == nil && record.KeyID > newest {
			return nil, fmt.Errorf("the log is sealed with key %d, and the key file ends at key %d%s", record.KeyID, newest, fix)
		}
	}
	return &Checkpoints{store: store, keys: keys, stored: note}, nil
}

// Attach compares the control lane with the stored checkpoint, and finds the lanes that changed
// after it, as they do in a run that is killed.
func (c *Checkpoints) Attach(ctx context.Context, e *engine.Engine, x *index.Index) error {
	c.engine = e
	if err := c.verifyStored(ctx, x); err != nil {
		return err
	}
	last := x.LastCheckpoint()
	changed, err := c.store.Lanes(ctx, last)
	if err != nil {
		return err
	}
	for _, lane := range changed {
		if head := x.Head(lane); head.ID.Compare(last) > 0 {
			c.MarkUnsigned(head)
		}
	}
	if head := x.Head(events.ControlLane); head.Position != c.signedAtStart {
		c.MarkUnsigned(head)
	}
	return nil
}

// verifyStored stops the control lane if it lacks the record that was signed, as when its end is cut off.
func (c *Checkpoints) verifyStored(ctx context.Context, x *index.Index) error {
	if c.stored == nil {
		if len(x.Lanes(access.Everything(), api.Page{Limit: 1}).Lanes) > 0 { // the first lane comes only after the first checkpoint
			c.engine.StopLane(events.ControlLane, errors.New("the signed checkpoint is missing from the data folder"))
		}
		return nil
	}
	signed, err := events.OpenCheckpoint(c.stored, c.keys.Signer())
	if err != nil {
		c.engine.StopLane(events.ControlLane, err)
		return nil
	}
	c.latest, c.signedAtStart = api.Checkpoint{Note: string(c.stored), Signer: c.keys.Signer()}, signed.Position
	for record, err := range c.store.Read(ctx, events.ControlLane, signed.Position) {
		if err := c.engine.StopIfDamaged(err); err != nil {
			return err
		}
		if record.Hash == signed.Hash {
			return nil
		}
		break
	}
	c.engine.StopLane(events.ControlLane, fmt.Errorf("the control lane lacks what the signed checkpoint saw at position %d", signed.Position))
	return nil
}

// MarkUnsigned puts a lane's head into the next checkpoint.
func (c *Checkpoints) MarkUnsigned(head events.Head) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unsigned == nil {
		c.unsigned = map[string]events.Head{}
	}
	if head.Position > c.unsigned[head.Lane].Position {
		c.unsigned[head.Lane] = head
	}
}

func (c *Checkpoints) unsignedHeads() []events.Head {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.unsigned), func(a, b events.Head) int { return cmp.Compare(a.Lane, b.Lane) })
}

func (c *Checkpoints) clearUnsigned() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsigned = nil
}

// Sign records the heads of the lanes that have changed and signs the control lane's head. With no
// append in flight meanwhile, the checkpoint covers every event with a lower id. With an error, Sign
// returns the checkpoint before, if there is one.
func (c *Checkpoints) Sign() (api.Checkpoint, error) {
	c.signing.Lock()
	defer c.signing.Unlock()
	if len(c.unsignedHeads()) == 0 && c.latest.Note != "" {
		return c.latest, nil
	}
	var head events.Head
	err := c.engine.DoControl(&engine.Request{Exclusive: true, OnCommit: c.clearUnsigned, Decide: func(tx *engine.Tx) error {
		if err := c.engine.CheckNoneInDoubt(); err != nil {
			return problem.Unwritable(err)
		}
		heads := slices.DeleteFunc(c.unsignedHeads(), func(h events.Head) bool { return h.Lane == events.ControlLane })
		for first := true; first || len(heads) > 0; first = false {
			n := min(len(heads), headsPerEvent)
			tx.Try(lanes.Note{By: engine.Self, Kind: events.Checkpointed, Public: events.AppendHeads(nil, heads[:n]...)})
			heads = heads[n:]
		}
		head = tx.Head()
		return nil
	}})
	if err != nil {
		return c.latest, err
	}
	note := c.keys.Sign(events.Checkpoint{Log: c.store.LogID(), Position: head.Position, Hash: head.Hash})
	if err := c.store.SaveCheckpoint(note, c.keys.Signer()); err != nil {
		c.MarkUnsigned(head)
		return c.latest, problem.Unwritable(err)
	}
	c.latest = api.Checkpoint{Note: string(note), Signer: c.keys.Signer()}
	return c.latest, nil
}
