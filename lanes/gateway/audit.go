package gateway

import (
	"cmp"
	"context"
	"io"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/projections/audit"
	"github.com/inturn-gateway/inturn/projections/index"
)

// Activity lists events in the order in which they were appended.
func (g *Gateway) Activity(ctx context.Context, who Caller, q api.ActivityQuery) (api.Activity, error) {
	id, err := g.authorize(who, access.Activity)
	if err = cmp.Or(err, checkLaneFilter(q.Lane)); err != nil {
		return api.Activity{}, err
	}
	if err := g.unread.HoldAnswer(ctx, &id.Token); err != nil {
		return api.Activity{}, err
	}
	fresh := g.freshIndex()
	if q.Session != "" {
		if q.Session, err = g.sessions.Find(q.Session, q.Caller); err != nil {
			return api.Activity{}, err
		}
	}
	page, err := fresh.Activity(ctx, id.View, q)
	return page, problem.Unreadable(err)
}

// freshIndex brings the index up to date for a view. If it cannot be written, as on a full disk, the
// view trails and still answers.
func (g *Gateway) freshIndex() *index.Index {
	_ = g.engine.FlushIndex()
	return g.index
}

// Checkpoint returns a signed checkpoint that covers every acknowledged event.
func (g *Gateway) Checkpoint(_ context.Context, who Caller) (api.Checkpoint, error) {
	if err := g.Authorize(who, access.Checkpoint); err != nil {
		return api.Checkpoint{}, err
	}
	return g.checkpoints.Sign()
}

// Export writes the log, or some of its lanes, as one file that verifies on its own.
func (g *Gateway) Export(ctx context.Context, who Caller, w io.Writer, names []string) error {
	if err := g.Authorize(who, access.Export); err != nil {
		return err
	}
	release, err := g.eraser.Hold(ctx)
	if err != nil {
		return problem.Unreadable(err)
	}
	defer release()
	c, err := g.checkpoints.Sign()
	if err != nil {
		return err
	}
	log := g.opts.Store
	return problem.Unreadable(audit.WriteExport(ctx, w, log, audit.Export{Log: log.LogID(), Note: []byte(c.Note), Signer: c.Signer, Lanes: names}))
}
