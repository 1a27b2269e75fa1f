package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/audit"
)

// headsPerEvent keeps a checkpoint event small when very many lanes have changed.
const headsPerEvent = 4096

// checkpoints tracks what the signed checkpoint does not cover yet.
type checkpoints struct {
	signing sync.Mutex
	latest  api.Checkpoint // guarded by signing

	mu      sync.Mutex
	changed map[string]events.Head // the control lane's too
}

func (c *checkpoints) note(head events.Head) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changed == nil {
		c.changed = map[string]events.Head{}
	}
	if head.Position > c.changed[head.Lane].Position {
		c.changed[head.Lane] = head
	}
}

func (c *checkpoints) heads() []events.Head {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.changed), func(a, b events.Head) int { return cmp.Compare(a.Lane, b.Lane) })
}

func (c *checkpoints) covered() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changed = nil
}

// checkpoint records the heads of the lanes that have changed and signs the control lane's head.
// With no append in flight meanwhile, it covers every event with a lower id.
func (g *Gateway) checkpoint() (api.Checkpoint, error) {
	c, keys := &g.checkpoints, g.parts.Keys
	c.signing.Lock()
	defer c.signing.Unlock()
	if len(c.heads()) == 0 && c.latest.Note != "" {
		return c.latest, nil
	}
	var head events.Head
	err := g.control.do(&order{alone: true, then: c.covered, decide: func(d *draft) error {
		if g.doubts.Load() > 0 {
			return unwritable(errors.New("an append is in doubt"))
		}
		heads := slices.DeleteFunc(c.heads(), func(h events.Head) bool { return h.Lane == events.ControlLane })
		for first := true; first || len(heads) > 0; first = false {
			n := min(len(heads), headsPerEvent)
			d.offer(lanes.Note{By: gatewayActor, Kind: events.Checkpointed, Public: events.AppendHeads(nil, heads[:n]...)})
			heads = heads[n:]
		}
		head = d.head
		return nil
	}})
	if err != nil {
		return c.latest, err
	}
	signed := api.Checkpoint{Signer: keys.Signer()}
	signed.Note = string(keys.Sign(events.Checkpoint{Log: g.parts.Store.LogID(), Position: head.Position, Hash: head.Hash}))
	if err := g.parts.Store.SaveCheckpoint([]byte(signed.Note), signed.Signer); err != nil {
		c.note(head)
		return c.latest, unwritable(err)
	}
	c.latest = signed
	return signed, nil
}

// Checkpoint returns a signed checkpoint that covers every acknowledged event.
func (g *Gateway) Checkpoint(_ context.Context, who Caller) (api.Checkpoint, error) {
	if _, err := g.allow(who, access.Checkpoint); err != nil {
		return api.Checkpoint{}, err
	}
	return g.checkpoint()
}

// Export writes the log, or some of its lanes, as one file that verifies on its own.
func (g *Gateway) Export(ctx context.Context, who Caller, w io.Writer, lanes []string) error {
	if err := g.Authorize(who, access.Export); err != nil {
		return err
	}
	c, err := g.checkpoint()
	if err != nil {
		return err
	}
	log := g.parts.Store
	return unreadable(audit.WriteExport(ctx, w, log, audit.Export{Log: log.LogID(), Note: []byte(c.Note), Signer: c.Signer, Lanes: lanes}))
}

// checkKeys refuses a key file that did not write this log, before anything is taken for damage.
func (g *Gateway) checkKeys(ctx context.Context, signer string) error {
	const fix = "; put back the key file that this data folder was last used with"
	if signer != "" && signer != g.parts.Keys.Signer() {
		return errors.New("the key file is not this log's, or signer.pub was changed" + fix)
	}
	head, _ := g.parts.Store.Head(ctx, events.ControlLane) // damage is found and reported later
	for record, err := range g.parts.Store.Read(ctx, events.ControlLane, max(head.Position, 1)) {
		if newest := g.parts.Keys.Newest(); err == nil && record.KeyID > newest {
			return fmt.Errorf("the log is sealed with key %d, and the key file ends at key %d%s", record.KeyID, newest, fix)
		}
	}
	return nil
}

// checkSigned holds the control lane against the signed checkpoint, which exposes a cut tail.
func (g *Gateway) checkSigned(ctx context.Context, note []byte) error {
	if note == nil {
		if len(g.index.Lanes(api.Page{Limit: 1}).Lanes) > 0 { // a lane is taken only after the first checkpoint
			g.stop(events.ControlLane, errors.New("the signed checkpoint is missing from the data folder"))
		}
		return nil
	}
	signer := g.parts.Keys.Signer()
	signed, err := events.OpenCheckpoint(note, signer)
	if err != nil {
		g.stop(events.ControlLane, err)
		return nil
	}
	g.checkpoints.latest, g.signedAtStart = api.Checkpoint{Note: string(note), Signer: signer}, signed.Position
	for record, err := range g.parts.Store.Read(ctx, events.ControlLane, signed.Position) {
		if err := g.stopIfDamaged(err); err != nil {
			return err
		}
		if record.Hash == signed.Hash {
			return nil
		}
		break
	}
	g.stop(events.ControlLane, fmt.Errorf("the control lane lacks what the signed checkpoint saw at position %d", signed.Position))
	return nil
}

// noteUnsigned finds the lanes that changed after the last checkpoint of a run that was killed.
func (g *Gateway) noteUnsigned(ctx context.Context) error {
	last := g.index.LastCheckpoint()
	changed, err := g.parts.Store.Lanes(ctx, last)
	if err != nil {
		return err
	}
	for _, lane := range changed {
		if head := g.index.Head(lane); head.ID.Compare(last) > 0 {
			g.checkpoints.note(head)
		}
	}
	if g.control.head.Position != g.signedAtStart {
		g.checkpoints.note(g.control.head)
	}
	return nil
}
