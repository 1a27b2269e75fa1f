package cluster

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func TestAFrozenNodesCallIsResolvedOnlyOnceItHasStoodDownOrIsStatedDead(t *testing.T) {
	t.Parallel()
	c := startTrio(t)
	t.Cleanup(c.target.Hold(target.Any))
	old := c.whole()
	for _, lane := range []string{"a", "b"} {
		_, err := old.agent.Submit(t.Context(), request("allowed", lane, lane), client.SubmitOptions{})
		check(t, err)
	}
	c.await("both calls to be in flight", func() bool { return len(c.target.Arrivals()) == 2 })
	wake := old.freeze()
	reviewer := c.client(reviewerToken, c.settled(old.others()...))

	// resolve returns nil, or the first refusal that names the old node.
	resolve := func(ref string, dead bool) (err error) {
		c.await("an answer to resolving "+ref, func() bool {
			_, err = reviewer.Resolve(t.Context(), ref, api.Resolution{As: events.NotApplied, Reason: "no trace", OldNodeDead: dead})
			return !client.Temporary(err) || strings.Contains(err.Error(), "node "+old.name+" has not stood down")
		})
		return err
	}
	if err := resolve("a:1", false); err == nil || !strings.Contains(err.Error(), "--old-node-dead") {
		t.Fatalf("while %s is frozen, resolving gave: %v", old.name, err)
	}
	check(t, resolve("b:1", true))
	if b, err := reviewer.Ticket(t.Context(), "b:1", 0); err != nil || b.State != lanes.Failed || !strings.Contains(b.Resolution.Reason, old.name+" is dead") {
		t.Fatalf("the reviewer's statement is not on record: %+v, %v", b.Resolution, err)
	}
	wake()
	c.await("the woken node to stand down", func() bool { return resolve("a:1", false) == nil })
}
