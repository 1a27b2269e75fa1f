package e2e

import (
	"fmt"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestACrashForgetsNoApproval(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		w.reversed()
		before, err := w.Cards(w.t.Context(), "doc")
		w.must(err)
		w.crash()
		after, err := w.Cards(w.t.Context(), "doc")
		w.must(err)
		w.equal("the cards after the crash", after, before)

		_, err = w.reviewer().Approve(w.t.Context(), "doc:1", api.Decision{Digest: before[0].Digest})
		w.must(err)
		w.settles("doc:2", lanes.Succeeded)
		w.equal("the next ref", w.submit("ask", "doc", "C").Ref, "doc:3")
		w.wantJournal("doc", reversedStory, "1 approved, 1 dispatched, 1 succeeded, 2 dispatched, 2 succeeded", "3 accepted")
		w.wantArrivals("doc", "1 A", "2 B")
	})
}

// inFlight has ticket 1 held unanswered at the target, and 2 approved behind it.
func (w *world) inFlight() (release func()) {
	w.t.Helper()
	release = w.target.Hold(target.Ticket("doc", 1))
	w.reversed()
	w.approve("doc:1")
	w.arrived(1)
	return release
}

const inFlightStory = reversedStory + ", 1 approved, 1 dispatched"

func TestACrashMakesTheCallInFlightUnknown(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		release := w.inFlight()
		w.crash()
		release()
		w.roundTrip()
		w.wantCards("doc", "1 unknown", "2 approved (waiting for 1)")
		w.wantArrivals("doc", "1 A")

		_, err := w.reviewer().Resolve(w.t.Context(), "doc:1", api.Resolution{As: events.Abandon, Reason: "no way to tell"})
		w.must(err)
		w.settles("doc:1", lanes.Abandoned)
		w.settles("doc:2", lanes.Succeeded)
		w.wantJournal("doc", inFlightStory, "1 unknown, 1 resolved (abandon), 2 dispatched, 2 succeeded")
		w.wantArrivals("doc", "1 A", "2 B")
	})
}

func TestSIGTERMLetsTheCallInFlightFinish(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		release := w.inFlight()
		stopped := make(chan error, 1)
		go func() { stopped <- w.Stop() }()
		w.await("the gateway to take no more calls", func() bool { return w.agent().Health(w.t.Context()) != nil })
		release()
		w.must(<-stopped)
		w.wantArrivals("doc", "1 A")

		w.must(w.Start(w.t.Context()))
		w.settles("doc:2", lanes.Succeeded)
		w.wantJournal("doc", inFlightStory, "1 succeeded, 2 dispatched, 2 succeeded")
		w.wantArrivals("doc", "1 A", "2 B")
	})
}

func TestSIGTERMWaitsOnlyUpToItsLimit(t *testing.T) {
	w := alone(t, setup{yaml: "limits: {shutdown: 100ms}"})
	w.inFlight()
	w.restart()
	w.wantJournal("doc", inFlightStory, "1 unknown")
	w.wantArrivals("doc", "1 A")
}

func TestRoutineRestartsUnderLoadMakeNoUnknown(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		const laneCount, calls = 4, 25
		w.must(w.reviewer().Pause(w.t.Context(), "", api.Reasoned{}))
		var want []string
		for i := 1; i <= calls; i++ {
			want = append(want, fmt.Sprintf("%d %d", i, i))
			for lane := range laneCount {
				w.submit("allow", fmt.Sprint("doc", lane), fmt.Sprint(i))
			}
		}
		w.must(w.reviewer().Resume(w.t.Context(), "", api.Reasoned{}))
		w.arrived(laneCount)
		w.restart()
		w.restart()
		for lane := range laneCount {
			w.settles(ref(fmt.Sprint("doc", lane), calls), lanes.Succeeded) // an unknown would hold it back
			w.wantArrivals(fmt.Sprint("doc", lane), want...)
		}
	})
}

func TestASecondServerLeavesTheDataFolderAlone(t *testing.T) {
	w := alone(t, setup{})
	second := w.cli(rig.Reviewer, "serve", "--config", w.ConfigPath())
	w.exits(second, 1)
	w.mentions("the second server", second.Stderr(), w.DataDir())
	w.roundTrip()
}
