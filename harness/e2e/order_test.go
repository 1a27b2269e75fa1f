package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestOverlappingCallsGoOneAtATime(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		release := w.target.Hold(target.Ticket("doc", 1))
		w.submit("allow", "doc", "A")
		w.arrived(1)
		w.submitAs(w.Client(rig.AgentB), w.request("allow", "doc", "B"))
		w.roundTrip()
		w.wantCards("doc", "1 dispatched", "2 approved (waiting for 1)")
		w.wantArrivals("doc", "1 A")

		release()
		w.settles("doc:2", lanes.Succeeded)
		w.wantJournal("doc", "1 accepted, 1 approved, 1 dispatched", "2 accepted, 2 approved (waiting for 1)",
			"1 succeeded, 2 dispatched, 2 succeeded")
		w.wantArrivals("doc", "1 A", "2 B")
	})
}

func TestSecondApprovedFirstWaitsItsTurn(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		var agents []*rig.Process
		for i, name := range []string{rig.AgentA, rig.AgentB} {
			agent := w.spawn(name, "run", "ask", "doc=doc", w.payloadFlag(string(rune('A'+i))))
			_, err := w.AwaitCard(w.t.Context(), "doc", name, agent)
			w.must(err)
			agents = append(agents, agent)
		}
		w.exits(w.cli(rig.Reviewer, "approve", "doc:2"), 0)
		w.await("agent B to say what it waits for", func() bool { return strings.Contains(agents[1].Stderr(), "waiting for") })
		w.roundTrip()
		w.wantCards("doc", "1 pending", "2 approved (waiting for 1)")
		w.wantArrivals("doc")

		w.exits(w.cli(rig.Reviewer, "approve", "doc:1"), 0)
		w.exits(agents[0], 0)
		w.exits(agents[1], 0)
		w.wantJournal("doc", "1 accepted, 2 accepted", "2 approved (waiting for 1), 1 approved",
			"1 dispatched, 1 succeeded, 2 dispatched, 2 succeeded")
		w.wantArrivals("doc", "1 A", "2 B")
		w.wantSoundLog()
	})
}

// reversed makes two tickets in the lane doc, and approves the second.
func (w *world) reversed() {
	w.t.Helper()
	w.submit("ask", "doc", "A")
	w.submitAs(w.Client(rig.AgentB), w.request("ask", "doc", "B"))
	w.approve("doc:2")
}

const reversedStory = "1 accepted, 2 accepted, 2 approved (waiting for 1)"

func TestFirstRejected(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		w.reversed()
		w.reject("doc:1", "")
		w.settles("doc:2", lanes.Succeeded)
		w.wantJournal("doc", reversedStory, "1 rejected, 2 dispatched, 2 succeeded")
		w.wantArrivals("doc", "2 B")
	})
}

func TestFirstExpiredAndALateApprovalIsRefused(t *testing.T) {
	onBothChannels(t, setup{actions: map[string]string{"brief": "expires: 1s"}}, func(w *world) {
		// A call held at the target keeps the story the same, however slowly this test runs.
		release := w.target.Hold(target.Ticket("doc", 1))
		w.submit("allow", "doc", "held")
		w.arrived(1)
		w.submit("brief", "doc", "A")
		w.submit("allow", "doc", "B")
		release()
		w.settles("doc:3", lanes.Succeeded)

		_, err := w.reviewer().Approve(w.t.Context(), "doc:2", api.Decision{})
		w.refused(err, http.StatusConflict, "expired")
		late := w.cli(rig.Reviewer, "approve", "doc:2")
		w.exits(late, 6)
		w.mentions("the CLI", late.Stderr(), "expired")
		w.equal("ticket 2", w.storyOf("doc", 2), []string{"2 accepted", "2 expired"})
		w.wantBefore("doc", "2 expired", "3 dispatched")
		w.wantArrivals("doc", "1 held", "3 B")
	})
}

func TestAClickThatRacesTheTimerGivesOneDecision(t *testing.T) {
	onBothChannels(t, setup{actions: map[string]string{"brief": "expires: 1s"}}, func(w *world) {
		const races = 12
		var clicks sync.WaitGroup
		answers := make([]error, races)
		for i := range races {
			ticket := w.submit("brief", fmt.Sprint("doc", i), "A")
			aim := ticket.ExpiresAt.Add(time.Duration(i-races*2/3) * time.Millisecond)
			clicks.Go(func() {
				time.Sleep(time.Until(aim))
				_, answers[i] = w.reviewer().Approve(w.t.Context(), ticket.Ref, api.Decision{})
			})
		}
		clicks.Wait()
		for i, answer := range answers {
			lane := fmt.Sprint("doc", i)
			if answer == nil {
				w.settles(ref(lane, 1), lanes.Succeeded)
				w.wantJournal(lane, "1 accepted, 1 approved, 1 dispatched, 1 succeeded")
				w.wantArrivals(lane, "1 A")
				continue
			}
			w.refused(answer, http.StatusConflict, "expired")
			w.wantJournal(lane, "1 accepted, 1 expired")
			w.wantArrivals(lane)
		}
	})
}

func TestSecondApprovedThenCancelledIsNeverSent(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		w.reversed()
		_, err := w.Client(rig.AgentB).Cancel(w.t.Context(), "doc:2", api.Decision{})
		w.must(err)
		_, err = w.reviewer().Approve(w.t.Context(), "doc:2", api.Decision{})
		w.refused(err, http.StatusConflict, "cancelled")
		w.crash()
		w.approve("doc:1")
		w.settles("doc:1", lanes.Succeeded)
		w.settles(w.submit("allow", "doc", "C").Ref, lanes.Succeeded)
		w.wantJournal("doc", reversedStory, "2 cancelled", "1 approved, 1 dispatched, 1 succeeded",
			"3 accepted, 3 approved, 3 dispatched, 3 succeeded")
		w.wantArrivals("doc", "1 A", "3 C")
	})
}

func TestALostAnswerHoldsTheLaneUntilItIsResolved(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		w.target.LoseAnswer(target.Ticket("doc", 1))
		w.reversed()
		w.approve("doc:1")
		w.settles("doc:1", lanes.Unknown)
		w.restart()
		_, err := w.reviewer().Cancel(w.t.Context(), "doc:1", api.Decision{})
		w.refused(err, http.StatusConflict, "unknown")
		_, err = w.agent().Resolve(w.t.Context(), "doc:1", api.Resolution{As: events.Applied, Reason: "trust me"})
		w.refused(err, http.StatusForbidden)
		w.roundTrip()
		w.wantCards("doc", "1 unknown", "2 approved (waiting for 1)")
		w.wantArrivals("doc", "1 A")

		w.exits(w.cli(rig.Reviewer, "resolve", "doc:1", "--applied", "--reason", "it is in the target's log"), 0)
		w.settles("doc:2", lanes.Succeeded)
		w.wantJournal("doc", reversedStory, "1 approved, 1 dispatched, 1 unknown", "1 resolved (applied), 2 dispatched, 2 succeeded")
		w.wantArrivals("doc", "1 A", "2 B")
	})
}

func TestASlowLaneDelaysNoOther(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		release := w.target.Hold(target.InLane("slow"))
		w.submit("allow", "slow", "S")
		w.arrived(1)
		for _, payload := range []string{"A", "B"} {
			w.settles(w.submit("allow", "quick", payload).Ref, lanes.Succeeded)
		}
		w.wantJournal("quick", "1 accepted, 1 approved, 1 dispatched, 1 succeeded", "2 accepted, 2 approved, 2 dispatched, 2 succeeded")
		w.wantJournal("slow", "1 accepted, 1 approved, 1 dispatched")
		w.wantArrivals("quick", "1 A", "2 B")

		release()
		w.settles("slow:1", lanes.Succeeded)
		w.wantArrivals("slow", "1 S")
	})
}

func (w *world) storyOf(lane string, ticket int) []string {
	w.t.Helper()
	return slices.DeleteFunc(w.story(lane), func(line string) bool { return !strings.HasPrefix(line, fmt.Sprint(ticket, " ")) })
}

func (w *world) wantBefore(lane, earlier, later string) {
	w.t.Helper()
	story := w.story(lane)
	if i := slices.Index(story, earlier); i < 0 || !slices.Contains(story[i:], later) {
		w.t.Errorf("want %q before %q in %q", earlier, later, story)
	}
}
