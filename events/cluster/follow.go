package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/archive"
	"github.com/inturn-gateway/inturn/events/broker"
	"github.com/inturn-gateway/inturn/events/clock"
)

// complainAfter keeps what every election and start brings out of the log.
const complainAfter = 5 * time.Second

var errNoMajority = errors.New("it reaches no majority of the nodes")

// follower is a node while it is a standby.
type follower struct {
	*Node
	joined bool   // the replica's log is in the cluster's stream
	last   *entry // the latest that it has seen

	heard     time.Time // when it saw last
	leaderAt  time.Time // since when the stream has had a leader, in a silence
	repaired  time.Time // when it last tried to replace a damaged log
	troubled  time.Time // since when it has had a problem
	complaint string
}

// Lead follows the active node until this one has taken over from it. It fails if ctx ends, or if
// the data folder does not belong to this cluster.
func (n *Node) Lead(ctx context.Context) (*Term, error) {
	f := &follower{Node: n}
	for {
		before := n.replica.progress()
		term, err := f.step(ctx)
		if term != nil || errors.Is(err, errForeign) {
			return term, err
		}
		if err == nil && !n.stream.hasCaughtUp() {
			err = errCatchingUp
		}
		if ctx.Err() == nil {
			f.report(err)
		}
		pause := pollEvery
		if at := n.replica.progress(); err == nil && at.Applied >= before.Applied+broker.ReadMessages/2 {
			pause = 0
		}
		if !clock.Sleep(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}

func (f *follower) step(ctx context.Context) (*Term, error) {
	if !f.joined || f.mayRepair() {
		return f.join(ctx)
	}
	entries, err := f.stream.after(ctx, f.replica.progress())
	if len(entries) > 0 {
		return nil, f.take(ctx, entries)
	}
	silence := time.Since(f.heard)
	if silence > giveUpAfter {
		f.follow(nil)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w (%w)", errNoMajority, err)
	case f.last.Sequence != f.replica.progress().Applied:
		f.joined = false // a replica that trails has answered
		return nil, nil
	case f.last.Phase == resigned:
	case silence < claimAfter/2:
		return nil, f.unfit()
	case !f.stream.hasLeader(ctx):
		f.leaderAt = time.Time{}
		return nil, errNoMajority
	case f.leaderAt.IsZero():
		f.leaderAt = time.Now()
		return nil, f.unfit()
	case silence < claimAfter || time.Since(f.leaderAt) < claimGrace:
		return nil, f.unfit()
	}
	if err := f.unfit(); err != nil && (!errors.Is(err, errOtherRouting) || !f.allAgree(ctx)) {
		return nil, err
	}
	if _, err := f.last.open(f.replica.progress().Key); err != nil { // No other node could read what a damaged key seals.
		return nil, f.checkBehind(err)
	}
	return f.claim(ctx, f.last)
}

// checkBehind has the node copy the log if err says that it must, and returns err.
func (f *follower) checkBehind(err error) error {
	if f.behind.Store(errors.Is(err, errBehind)); f.behind.Load() {
		f.joined = false
	}
	return err
}

func (f *follower) see(e *entry) {
	if f.last == nil || e.Sequence > f.last.Sequence {
		f.last, f.heard, f.leaderAt = e, time.Now(), time.Time{}
		f.follow(&e.header)
	}
}

func (f *follower) take(ctx context.Context, entries []*entry) error {
	f.see(entries[len(entries)-1])
	var through events.ID
	for _, e := range entries {
		c, err := e.open(f.replica.progress().Key)
		if err == nil {
			err = f.replica.apply(&e.header, c)
		}
		if f.checkBehind(err) != nil {
			return err
		}
		through = cmp.Or(lastCheckpoint(c), through)
	}
	return cmp.Or(f.settle(ctx, through), f.unfit())
}

// settle lets the node's views catch up with a checkpoint, unless its id is zero.
func (f *follower) settle(ctx context.Context, through events.ID) error {
	if through.IsZero() || f.lacksKey() {
		return nil
	}
	return f.options.Settled(ctx, f.replica.log.Load(), through)
}

// lastCheckpoint returns the id of a record that was made with no append in flight, or zero.
func lastCheckpoint(c *archive.Commit) events.ID {
	for _, records := range slices.Backward(c.Appends) {
		if i := slices.IndexFunc(records, func(r events.Record) bool { return r.Kind == events.Checkpointed }); i >= 0 {
			return records[i].ID
		}
	}
	return events.ID{}
}

var errOtherRouting = errors.New("its agents, reviewers, targets or actions differ from those in force; give all nodes the same, and send each SIGHUP")

func (f *follower) lacksKey() bool { return f.last.Key > f.options.Keys.Newest() }

// unfit says why this node may not take over, though it follows.
func (f *follower) unfit() error {
	if f.lacksKey() {
		return errors.New("its key file lacks the newest key; copy the rotated file here and restart this node")
	}
	if err := f.replica.log.Load().Health(); err != nil {
		return err
	}
	if inForce := f.last.Routing; inForce != "" && inForce != f.status().Routing {
		return errOtherRouting
	}
	return nil
}

// allAgree reports whether every node has this one's routing, as after a change made while all were stopped.
func (f *follower) allAgree(ctx context.Context) bool {
	own := f.status().Routing
	for peer := range f.mesh.survey(ctx) {
		if peer.Routing != own {
			clock.Sleep(ctx, beatEvery)
			return false
		}
	}
	return true
}

// report keeps a problem for the node's status, and logs one that lasts.
func (f *follower) report(err error) {
	problem := ""
	switch {
	case err == nil:
		if f.troubled = (time.Time{}); f.complaint != "" {
			f.complaint = ""
			f.options.Logger.Info("this node can take over again")
		}
	case f.troubled.IsZero():
		f.troubled = time.Now()
		fallthrough
	default:
		if problem = err.Error(); problem != f.complaint && time.Since(f.troubled) > complainAfter {
			f.complaint, f.troubled = problem, time.Now()
			f.options.Logger.Warn("this node cannot take over", "why", problem)
		}
	}
	f.setRole(false, problem)
}
