package gateway

import (
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
)

// saveUseEvery is how many rounds of maintenance pass between two notes of when tokens were used.
const saveUseEvery = 60

func (g *Gateway) useKey(id *access.Identity) events.Pseudonym {
	return g.opts.Keys.Pseudonym("token", id.SHA256)
}

// lastUse returns when a token was last used on this node, or zero.
func (g *Gateway) lastUse(id *access.Identity) time.Time {
	if at := id.LastUse(); !at.IsZero() {
		return at
	}
	return g.index.LastUse(g.useKey(id))
}

// saveLastUse keeps for the next run what this one knows. If that fails, the next run shows an older time.
func (g *Gateway) saveLastUse() {
	uses := map[events.Pseudonym]time.Time{}
	for _, id := range g.identities().All() {
		if at := id.LastUse(); !at.IsZero() && at.After(g.index.LastUse(g.useKey(id))) {
			uses[g.useKey(id)] = at
		}
	}
	if len(uses) > 0 {
		_ = g.index.SaveLastUse(uses)
	}
}
