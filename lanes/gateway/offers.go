package gateway

import (
	"context"

	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// MayStop reports whether a reviewer, for being who they are, may cancel a ticket or revoke its grants.
func (g *Gateway) MayStop(ctx context.Context, who Caller, name string) bool {
	id, err := g.authorize(who, access.Cancel)
	ref, refErr := api.ParseRef(name)
	if err != nil || refErr != nil {
		return false
	}
	t, err := g.findToDecide(ctx, id, ref, access.Cancel)
	return err == nil && id.Verdict().Counts(t.Admission().Policy.Reviewers, 1) == nil
}

// MayPause reports whether a caller may pause a lane, or resume it.
func (g *Gateway) MayPause(who Caller, lane string, paused bool) bool {
	return g.Authorize(who, g.pauseOperation(lane, paused)) == nil
}
