package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/store"
)

// commit is one thing to put in the stream.
type commit struct {
	records    []events.Record
	size       int
	checkpoint checkpoint
	routing    string

	done chan struct{} // closed once it is in this node's log too
}

// stored is an entry that the stream has, with those who wait for it.
type stored struct {
	entry   *entry
	commits []*commit
}

// Append adds records to a lane whose head is at position after. Nil means that a majority has
// synced them. A lane takes one append at a time.
func (t *Term) Append(ctx context.Context, lane string, after uint64, records []events.Record) error {
	// What the stream has taken every node must apply, so the refusals come first.
	head, err := t.Head(ctx, lane)
	if err != nil {
		return err
	}
	if head.Position != after {
		return fmt.Errorf("%w: lane %s is at %d, not %d", store.ErrConflict, lane, head.Position, after)
	}
	c := &commit{records: records}
	for i := range records {
		c.size += len(records[i].Raw)
	}
	if c.size > store.MaxAppendBytes {
		return fmt.Errorf("an append of %d bytes is over the limit of %d", c.size, store.MaxAppendBytes)
	}
	return t.commit(c)
}

// Head fails once the term is over, since only the next one learns what became of the last appends.
func (t *Term) Head(ctx context.Context, lane string) (events.Head, error) {
	head, err := t.local.Head(ctx, lane)
	return head, cmp.Or(t.over(), err)
}

// Health returns nil while the log can be written.
func (t *Term) Health() error { return cmp.Or(t.Hold(), t.local.Health()) }

// LogID returns the id of the log, which is the same on every node.
func (t *Term) LogID() events.ID { return t.local.LogID() }

// SaveCheckpoint keeps a signed checkpoint on every node.
func (t *Term) SaveCheckpoint(note []byte, signer string) error {
	return t.commit(&commit{checkpoint: checkpoint{note, signer}})
}

// LoadCheckpoint returns what was last saved, or a nil note if nothing was.
func (t *Term) LoadCheckpoint() (note []byte, signer string, err error) {
	return t.local.LoadCheckpoint()
}

// commit fails only with the term.
func (t *Term) commit(c *commit) error {
	c.done = make(chan struct{})
	select {
	case t.queue <- c:
	case <-t.ctx.Done():
	}
	select {
	case <-c.done:
		return nil
	case <-t.ctx.Done():
		return t.over()
	}
}

// start runs two stages, so that one entry is published while the one before is applied.
func (t *Term) start() {
	published := make(chan stored, 16)
	t.running.Go(func() {
		defer close(published)
		t.end(t.publish(published))
	})
	t.running.Go(func() { t.end(t.apply(published)) })
}

func (t *Term) publish(published chan<- stored) error {
	beat := time.NewTimer(beatEvery)
	defer beat.Stop()
	for checked := time.Now(); ; {
		commits := t.gather(beat.C)
		began := time.Now()
		if began.Sub(checked) >= beatEvery { // a node with a full disk gives way
			if err := t.local.Health(); err != nil {
				return err
			}
			checked = began
		}
		e := t.entryOf(commits)
		if err := t.over(); err != nil {
			return err
		}
		// Stepping down does not cut a publish short, or the sequence of the farewell would be in doubt.
		ctx, cancel := context.WithDeadlineCause(t.node.life, t.renewed.Load().Add(giveUpAfter), errNoMajority)
		err := t.node.broker.publish(ctx, e)
		if cancel(); err != nil {
			return err
		}
		t.sequence = e.sequence
		t.renew(began)
		beat.Reset(beatEvery - time.Since(began))
		select {
		case published <- stored{e, commits}:
		case <-t.ctx.Done():
		}
	}
}

// gather waits for a commit or a beat, and returns the commits that are waiting.
func (t *Term) gather(beat <-chan time.Time) (commits []*commit) {
	size := 0
	select {
	case c := <-t.queue:
		commits, size = append(commits, c), c.size
	case <-beat:
	case <-t.ctx.Done():
	}
	for size < groupBytes && len(t.queue) > 0 {
		c := <-t.queue
		commits, size = append(commits, c), size+c.size
	}
	return commits
}

func (t *Term) entryOf(commits []*commit) *entry {
	e := &entry{sequence: t.sequence + 1}
	for _, c := range commits {
		e.records = append(e.records, c.records...)
		if c.checkpoint.Note != nil {
			e.Checkpoint = c.checkpoint
		}
		if c.routing != "" {
			t.header.Phase, t.header.Routing = serving, c.routing
		}
	}
	t.header.Predecessors = *t.predecessors.Load()
	e.Header = t.header
	return e
}

func (t *Term) apply(published <-chan stored) error {
	for first := range published {
		entries, commits := []*entry{first.entry}, first.commits
		for range len(published) {
			next := <-published
			entries, commits = append(entries, next.entry), append(commits, next.commits...)
		}
		if err := t.node.replica.apply(t.node.life, entries); err != nil {
			return err
		}
		for _, c := range commits {
			close(c.done)
		}
	}
	return errors.New("publishing has ended")
}
