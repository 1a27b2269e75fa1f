package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/clock"
)

var errLost = errors.New("its archive is damaged, and another node has the records")

// Head fails once the term is over, since only the next one learns what became of the last appends.
func (t *Term) Head(ctx context.Context, lane string) (events.Head, error) {
	head, err := t.local.Head(ctx, lane)
	return head, cmp.Or(t.over(), err)
}

// Health returns nil while the log can be written.
func (t *Term) Health() error { return cmp.Or(t.Hold(), t.local.Health()) }

// LogID returns the id of the log, which is the same on every node.
func (t *Term) LogID() events.ID { return t.local.LogID() }

// LoadCheckpoint returns what was last saved, or a nil note if nothing was.
func (t *Term) LoadCheckpoint() (note []byte, signer string, err error) {
	return t.local.LoadCheckpoint()
}

// commit returns once a majority has synced c, and it is in this node's log. It fails only with the term.
func (t *Term) commit(c *archive.Commit) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.over(); err != nil {
		return err
	}
	began := time.Now()
	c.Sequence, t.header.Predecessors = t.sequence+1, *t.predecessors.Load()
	if len(c.Erasures) > 0 {
		t.header.Generation++
	}
	// Stepping down does not cut a publish short, or the sequence of the farewell would be in doubt.
	ctx, cancel := context.WithDeadlineCause(t.node.life, t.renewed.Load().Add(giveUpAfter), errNoMajority)
	defer cancel()
	err := t.node.publish(ctx, &t.header, c)
	if err == nil {
		t.sequence++
		t.renew(began)
		err = t.node.replica.apply(&t.header, c)
	}
	if err != nil {
		t.end(err)
		return t.over()
	}
	return nil
}

// Erase removes records' bodies on every node, and keeps their hashes. Nil means that this node's
// data folder is rid of them. Each other node follows when it applies the commit.
func (t *Term) Erase(ctx context.Context, bodies map[string][]events.Erasure) error {
	if err := t.CommitErasure(bodies); err != nil {
		return err
	}
	return t.local.Maintain(ctx)
}

// beat renews the lease when nothing else does. A node with a full disk or a damaged log gives way.
func (t *Term) beat() {
	for lostBefore := t.local.Lost(); clock.Sleep(t.ctx, beatEvery-time.Since(*t.renewed.Load())); {
		err := t.local.Health()
		if err == nil && t.local.Lost() && !lostBefore {
			err = errLost
		}
		if err == nil && time.Since(*t.renewed.Load()) >= beatEvery {
			err = t.CommitEmpty()
		}
		if err != nil {
			t.end(err)
		}
	}
}
