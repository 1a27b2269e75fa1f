package e2e

import (
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
)

func TestAStricterConfigurationCancelsWhatIsUnsent(t *testing.T) {
	onBothChannels(t, setup{actions: map[string]string{"edit": "approval: allow"}}, func(w *world) {
		w.submit("ask", "doc", "A")
		w.submit("edit", "doc", "B")
		w.reload(setup{actions: map[string]string{"edit": "approval: ask"}})
		w.mentions("the reason", w.settles("doc:2", lanes.Cancelled).Decision.Reason, "configuration")
		w.approve("doc:1")
		w.settles("doc:1", lanes.Succeeded)
		w.submit("edit", "doc", "C")
		w.wantJournal("doc", reversedStory, "2 cancelled", "1 approved, 1 dispatched, 1 succeeded", "3 accepted")
		w.wantArrivals("doc", "1 A")
	})
}

func TestAnApprovalDoesNotFollowATargetThatMoved(t *testing.T) {
	w := alone(t, setup{})
	w.reversed()
	moved, err := target.StartHTTP()
	w.must(err)
	defer moved.Close()
	w.must(w.WriteConfig(setup{}.config("url: " + moved.URL)))
	w.restart()
	w.settles("doc:2", lanes.Cancelled)
	w.wantJournal("doc", reversedStory, "1 cancelled, 2 cancelled")
	w.wantArrivals("doc")
	w.equal("arrivals at the new address", moved.Log(), "")
}

func TestABadConfigurationLeavesTheOldOneInForce(t *testing.T) {
	w := alone(t, setup{})
	w.hangUp(setup{actions: map[string]string{"allow": "approve_by: ask"}})
	w.await("the refusal in the log", func() bool { return strings.Contains(w.Log(), "approve_by") })
	w.roundTrip()
	w.wantArrivals("elsewhere", "1 ")
}

func TestAConfigurationThatMovesACallInFlightIsRefused(t *testing.T) {
	inLane := func(lane string) setup {
		return setup{yaml: "  edit: {target: sys, match: \"POST /edit/{doc}\", approval: allow, lane: " + lane + "}"}
	}
	w := alone(t, inLane("old"))
	release := w.target.Hold(target.Any)
	w.submit("edit", "x", "A")
	w.arrived(1)
	w.hangUp(inLane("new"))
	w.await("the refusal to name the ref", func() bool { return strings.Contains(w.Log(), "old:1") })
	w.equal("the next ref", w.submit("edit", "x", "B").Ref, "old:2")
	release()
	w.settles("old:2", lanes.Succeeded)
	w.wantArrivals("old", "1 A", "2 B")
}
