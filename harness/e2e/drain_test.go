package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// drainBehind starts `inturn drain`, and returns once it says that it waits for a ticket.
func (w *world) drainBehind(ref string) *rig.Process {
	w.t.Helper()
	drain := w.spawn(rig.Reviewer, "drain", "--config", w.ConfigPath())
	w.await("drain to name "+ref, func() bool { return strings.Contains(drain.Stderr(), "waiting for "+ref) || drain.Ended() })
	return drain
}

func TestADrainOutwaitsALongCallAndEndsWithTheProcess(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		release := w.target.Hold(target.Ticket("doc", 1))
		w.submit("allow", "doc", "A")
		w.submit("allow", "doc", "B")
		w.arrived(1)
		drain := w.drainBehind("doc:1")

		held := w.submit("allow", "other", "C")
		w.equal("a call during the drain", []any{held.State, held.Paused}, []any{lanes.Approved, true})
		impatient := w.cli(rig.Reviewer, "drain", "--wait", "0", "--json")
		w.exits(impatient, 3)
		w.mentions("the status", impatient.Stdout(), `"drained":false`, `"ref":"doc:1"`)
		w.equal("drain has returned with a call in flight", drain.Ended(), false)

		release()
		w.exits(drain, 0)
		w.equal("the states after it", []any{w.ticket("doc:1").State, w.ticket("doc:2").State}, []any{lanes.Succeeded, lanes.Approved})
		w.crash()
		w.settles("doc:2", lanes.Succeeded)
		w.settles(held.Ref, lanes.Succeeded)
		w.wantArrivals("doc", "1 A", "2 B")
	})
}

func TestADrainCanBeUndoneAndLeavesAPauseAlone(t *testing.T) {
	w := alone(t, setup{})
	release := w.target.Hold(target.InLane("doc"))
	defer release()
	w.submit("allow", "doc", "A")
	w.arrived(1)
	w.exits(w.cli(rig.AgentA, "drain"), 6)
	limited, err := w.reviewer().CreateToken(t.Context(), api.NewToken{
		Name: "team-admin", Role: events.Reviewer, Roles: []events.ReviewerRole{events.Admin}, Lanes: []string{"other"},
	})
	w.must(err)
	_, err = w.clientOf(limited.Token, "").DrainStatus(t.Context(), 0)
	w.refused(err, http.StatusForbidden, "every lane")
	drain := w.drainBehind("doc:1")
	held := w.submit("allow", "other", "B")
	w.refused(w.reviewer().Resume(t.Context(), "", api.Reasoned{}), http.StatusConflict, "inturn drain --undo")

	w.exits(w.cli(rig.Reviewer, "drain", "--undo"), 0)
	w.exits(drain, 1)
	w.settles(held.Ref, lanes.Succeeded)

	w.must(w.reviewer().Pause(t.Context(), "", api.Reasoned{}))
	w.overNATS(rig.Reviewer, "inturn.drain", "{}")
	status, err := w.reviewer().Status(t.Context())
	w.must(err)
	w.equal("draining, as asked over NATS", status.Draining, true)
	w.must(w.reviewer().EndDrain(t.Context()))
	w.equal("still paused", w.submit("allow", "other", "C").Paused, true)
}
