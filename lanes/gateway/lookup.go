package gateway

import (
	"context"
	"errors"

	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// lookup returns a ticket as it stands, or nil, and for an open ticket its lane too. A lane with
// open tickets is always in memory.
func (g *Gateway) lookup(ctx context.Context, ref api.Ref) (*lanes.Lane, *lanes.Ticket, error) {
	r := g.runners.get(ref.Lane)
	if r == nil || r.lane() == nil {
		t, err := g.index.Ticket(ctx, ref)
		if t != nil && t.State.Open() { // its lane has woken since, so the ticket is newer than this call
			t = nil
		}
		return nil, t, unreadable(err)
	}
	l := r.lane()
	if t := l.Ticket(ref.Ticket); t != nil || ref.Ticket > l.LastTicket {
		return l, t, nil
	}
	if t := g.recent.get(ref); t != nil {
		return nil, t, nil
	}
	t, err := g.index.Ticket(ctx, ref)
	if err == nil && (t == nil || t.State.Open()) { // it closed after the index was last written
		if err = g.flush(); err == nil {
			t, err = g.index.Ticket(ctx, ref)
		}
	}
	if t != nil && t.State.Open() {
		return nil, nil, unreadable(errors.New("the index lacks the end of " + ref.String()))
	}
	return nil, t, unreadable(err)
}

// find is lookup on behalf of a caller. Another agent's ticket is not to be found.
func (g *Gateway) find(ctx context.Context, id *identity, ref api.Ref) (*lanes.Lane, *lanes.Ticket, error) {
	if err := holdAnswer(ctx, id); err != nil {
		return nil, nil, err
	}
	l, t, err := g.lookup(ctx, ref)
	if err == nil && (t == nil || !id.sees(t)) {
		err = noTicket(id, ref)
	}
	if err != nil || projections.Weight(t) <= smallAnswer {
		releaseAnswer(ctx)
	}
	return l, t, err
}

// await returns when a ticket is final, or is unknown and that will do, or ctx or limit has ended.
func (g *Gateway) await(ctx context.Context, limit lifetime, ref api.Ref, unknownWillDo bool) {
	releaseAnswer(ctx)
	r := g.runners.get(ref.Lane)
	for r != nil && r.lane() != nil {
		settled, t := r.nextSettled(ref.Ticket)
		if t == nil || unknownWillDo && t.State == lanes.Unknown {
			return
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return
		case <-limit.Done():
			return
		}
	}
}
