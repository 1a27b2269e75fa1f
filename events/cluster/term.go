package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/clock"
	"github.com/inturn-gateway/inturn/events/store"
)

var (
	errResigned  = errors.New("this node has stepped down")
	errLeaseOver = errors.New("this node's lease has run out, so another may have taken over")
)

// Term is a node's time as the active one, and the log as its gateway sees it.
type Term struct {
	events.Log
	*store.Writer
	node  *Node
	local *store.Store

	ctx      context.Context
	end      context.CancelCauseFunc
	watchdog *time.Timer
	renewed  atomic.Pointer[time.Time] // from before the last entry that was stored
	quietAt  time.Time                 // when no earlier term can be sending any more
	running  sync.WaitGroup

	predecessors atomic.Pointer[[]string]

	mu       sync.Mutex // held for the length of a commit
	header   header
	sequence uint64
}

// claim writes the entry that follows last. That fences the node before it: its next entry is for
// the same sequence.
func (n *Node) claim(ctx context.Context, last *entry) (*Term, error) {
	local := n.replica.log.Load()
	t := &Term{Log: local, node: n, local: local, header: last.header, sequence: last.Sequence + 1}
	t.Writer = store.NewWriter(local, t.commit)
	t.header.Node, t.header.Term, t.header.Phase, t.header.Key = n.options.Name, rand.Text(), starting, n.options.Keys.Newest()
	t.header.Predecessors = last.predecessors(n.options.Name)
	t.predecessors.Store(new(t.header.Predecessors))

	began, first := time.Now(), &archive.Commit{Sequence: t.sequence}
	claiming, cancel := context.WithTimeoutCause(ctx, claimAfter, errNoMajority)
	defer cancel()
	if err := n.publish(claiming, &t.header, first); errors.Is(err, errOvertaken) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := n.replica.apply(&t.header, first); err != nil {
		return nil, err
	}
	if last.Sequence > last.Base {
		t.quietAt = time.Now().Add(giveUpAfter)
	}
	n.follow(nil)
	n.inTerm.Store(true)
	n.setRole(false, "it is taking over")
	t.ctx, t.end = context.WithCancelCause(n.life)
	t.watchdog = time.AfterFunc(giveUpAfter, func() { t.end(errNoMajority) })
	t.renew(began)
	t.running.Go(t.beat)
	t.running.Go(t.trim)
	t.running.Go(t.watchPredecessors)
	if err := t.awaitSecondCopy(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// awaitSecondCopy waits until another node holds the log too. The stream does not have what the
// log held when the cluster was founded, so until then this node's death would lose it.
func (t *Term) awaitSecondCopy(ctx context.Context) error {
	own := t.node.status()
	for ctx.Err() == nil && t.ctx.Err() == nil {
		for peer := range t.node.mesh.survey(ctx) {
			if peer.Node != own.Node && peer.Cluster == own.Cluster && peer.Applied >= t.node.replica.progress().Base {
				return nil
			}
		}
		t.node.setRole(false, "it waits for another node to copy its log")
		clock.Sleep(ctx, pollEvery)
	}
	return errors.Join(ctx.Err(), t.over())
}

func (t *Term) renew(began time.Time) {
	t.renewed.Store(&began)
	t.watchdog.Reset(giveUpAfter - time.Since(began))
}

// Context ends with the term, and its cause says why.
func (t *Term) Context() context.Context { return t.ctx }

func (t *Term) over() error {
	if t.ctx.Err() != nil {
		return fmt.Errorf("node %s is no longer active: %w", t.node.options.Name, context.Cause(t.ctx))
	}
	return nil
}

// Hold returns nil at a moment when no other node can have taken over. If the lease has run out it
// waits, for a few seconds at most, until that is renewed or the term is over.
func (t *Term) Hold() error {
	for {
		if err := t.Held(); err == nil || t.ctx.Err() != nil {
			return err
		}
		clock.Sleep(t.ctx, pollEvery)
	}
}

// Held is Hold without the wait.
func (t *Term) Held() error {
	if err := t.over(); err != nil || time.Since(*t.renewed.Load()) < leaseFor {
		return err
	}
	return errLeaseOver
}

// Overlap returns for how much longer the node that was active before may be sending.
func (t *Term) Overlap() time.Duration { return max(0, time.Until(t.quietAt)) }

// Restored reports whether the log comes from a backup and has not been served since.
func (t *Term) Restored() bool { return t.node.replica.restored.Load() }

// Serve tells the other nodes that this one takes calls, and by which routing.
func (t *Term) Serve(routing string) error {
	t.mu.Lock()
	t.header.Phase, t.header.Routing = serving, routing
	t.mu.Unlock()
	err := t.CommitEmpty()
	if err != nil {
		t.end(err)
	}
	t.node.setRole(err == nil, "")
	return err
}

// Close ends the term, whose calls must have ended. If it was not over, another node may take over at once.
func (t *Term) Close() {
	t.end(errResigned)
	t.running.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watchdog.Stop()
	t.node.inTerm.Store(false)
	t.node.setRole(false, "it has just stepped down")
	ctx, cancel := context.WithTimeout(t.node.life, requestTimeout)
	defer cancel()
	if errors.Is(context.Cause(t.ctx), errResigned) {
		t.header.Phase = resigned
		_ = t.node.publish(ctx, &t.header, &archive.Commit{Sequence: t.sequence + 1}) // or else the lease runs out
	}
}
