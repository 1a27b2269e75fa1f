package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

const readActions = `  look: {target: sys, match: "GET /look/{doc}", read: true, approval: allow}
  peek: {target: sys, match: "GET /peek/{doc}", read: true}
`

// flood has the first agent take n tickets at once, and returns their refs.
func (w *world) flood(n int, action string) []string {
	w.t.Helper()
	refs := make([]string, n)
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error {
			ticket, err := w.agent().Submit(w.t.Context(), w.request(action, fmt.Sprint("flood", i), ""), client.SubmitOptions{})
			refs[i] = ticket.Ref
			return err
		})
	}
	w.must(group.Wait())
	return refs
}

func isFlood(a target.Arrival) bool { return strings.Contains(a.Path, "flood") }

func (w *world) inState(state api.State) (count int) {
	w.t.Helper()
	page, err := w.reviewer().Cards(w.t.Context(), "", api.Page{Limit: api.MaxPageSize})
	w.must(err)
	for _, card := range page.Cards {
		if card.State == state {
			count++
		}
	}
	return count
}

func TestCallsInFlightAreBoundedAndTheRestWait(t *testing.T) {
	t.Parallel()
	for action, share := range map[string]int{"look": 128, "allow": 512} {
		t.Run(action, func(t *testing.T) {
			w := alone(t, setup{yaml: readActions})
			release := w.target.Hold(isFlood)
			refs := w.flood(share+40, action)
			w.equal("calls in flight", w.inState(lanes.Dispatched), share)

			w.settles(w.submitAs(w.Client(rig.AgentB), w.request(action, "doc", "")).Ref, lanes.Succeeded)
			otherKind := map[string]string{"look": "allow", "allow": "look"}[action]
			w.settles(w.submit(otherKind, "doc", "").Ref, lanes.Succeeded)

			release()
			for _, ref := range refs {
				w.settles(ref, lanes.Succeeded)
			}
			w.equal("arrivals", len(w.target.Arrivals()), len(refs)+2)
		})
	}
}

func TestALaneThatNoLongerNeedsItsSlotPassesItOn(t *testing.T) {
	w := alone(t, setup{yaml: "limits: {writes_per_target: 2}"})
	release := w.target.Hold(isFlood)
	w.submit("allow", "flood", "")
	withdrawn, last := w.submit("allow", "a", ""), w.submit("allow", "b", "")
	_, err := w.agent().Cancel(t.Context(), withdrawn.Ref, api.Decision{})
	w.must(err)
	release()
	w.settles(last.Ref, lanes.Succeeded)
}

func TestSlowReadsLeaveFilesForOtherAgents(t *testing.T) {
	fewFiles := []string{"sh", "-c", `ulimit -n 256 && exec "$@"`, "sh"}
	w := alone(t, setup{yaml: readActions, options: rig.Options{Wrapper: fewFiles}})
	defer w.target.Hold(isFlood)()
	w.flood(400, "look")
	w.flood(400, "allow")
	w.settles(w.submitAs(w.Client(rig.AgentB), w.request("allow", "doc", "B")).Ref, lanes.Succeeded)
}

func TestOneAgentCannotFillALane(t *testing.T) {
	w := alone(t, setup{yaml: readActions + "limits: {open_per_lane: 8}"})
	w.flood(8, "peek")
	w.refused(w.try(w.request("peek", "more", "")), http.StatusTooManyRequests, "open_per_lane")
	w.settles(w.submitAs(w.Client(rig.AgentB), w.request("look", "doc", "")).Ref, lanes.Succeeded)
}

func TestOpenRequestsStayWithinTheMemoryLimit(t *testing.T) {
	const limit = 96
	w := alone(t, setup{options: rig.Options{Env: []string{fmt.Sprintf("GOMEMLIMIT=%dMiB", limit)}}})
	large := w.request("ask", "doc", strings.Repeat("x", api.MaxBodyBytes))
	var err error
	for taken := 0; err == nil && taken < limit/4; taken++ {
		err = w.try(large)
	}
	w.refused(err, http.StatusTooManyRequests, "memory")
	w.submitAs(w.Client(rig.AgentB), large)
}
