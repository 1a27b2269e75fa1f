package page_test

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func (b *tab) awaitTimeline(description string) {
	b.t.Helper()
	b.await(`document.querySelector(".timeline-box svg")?.ariaLabel.includes(%q)`, description)
}

func TestALaneInTroubleComesFirstAndSaysWhy(t *testing.T) {
	d := newDesk(t)
	d.flood(30, func(i int) api.Request { return patch(strconv.Itoa(i), "{}") })
	d.write("A")
	d.submit(d.Client(rig.AgentA), api.Request{Target: "web1", Command: "systemctl restart api"})
	b := d.browse(onCall)
	b.see(lane("document-0"))

	d.docs.LoseAnswer(target.Any)
	d.approve(release(1))
	check(t, d.Client(lead).Pause(t.Context(), "web1", api.Reasoned{Reason: "kernel upgrade"}))
	b.see(lane("web1"), "Paused by release-lead: “kernel upgrade”")
	b.see(lane("release-prod"), "Held by 1")
	equal(t, b.texts(".lane-row .title")[:3], []string{"release-prod", "web1", "document-0"})

	b.do(chromedp.Reload())
	b.see(lane("web1"), "Paused by release-lead: “kernel upgrade”")
	b.click("#status .error")
	b.see(ticket(release(1)), "What became of ticket 1?")
}

func TestALongListKeepsItsPlaceAndEveryFilterHasAURL(t *testing.T) {
	d := newDesk(t)
	d.flood(300, func(int) api.Request { return post("/write", "{}") })
	b := d.browse(lead)
	b.open(release(250))
	b.see(row(release(250)) + "[aria-current]")
	before := b.box(row(release(250)))
	d.submit(d.Client(rig.AgentB), post("/purge", "{}"))
	d.submit(d.Client(rig.AgentB), patch("7", "{}"))
	b.await("document.querySelector('#inbox-rows li').ariaSetSize === '305'")
	equal(t, b.box(row(release(250))), before)
	equal(t, b.box(lane("release-prod")).Y, b.box("#inbox-scroller").Y)

	b.press("/", "agent-b")
	b.do(chromedp.Reload())
	b.see(row("cache:1"))
	equal(t, b.texts(".lane-row .title"), []string{"cache", "document-7"})
	b.see(ticket(release(250)))
	b.visit("#/lanes?q=agent-b&show=mine")
	b.absent(row("cache:1"))
	b.click(row("document-7:1"))
	b.see(ticket("document-7:1"))
	evaluate[chromedp.Void](b, "history.back()")
	b.absent(".ticket")
	equal(t, evaluate[string](b, "new URLSearchParams(new FormData(document.forms['inbox-filter'])).toString()"), "q=agent-b&show=mine")

	b.press("1", "/", release(17), kb.Enter)
	b.see(ticket(release(17)))
}

func TestStoppingARangeWithItsDefaultsSendsNothing(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B", "C", "D")
	d.approve(release(2), release(4))
	b := d.browse(lead)
	b.click(lane("release-prod"))
	b.click(".lane .range")
	b.see("dialog .choice:has(:checked)", "will never be sent")
	b.confirm()
	b.see("#toast", "Stopped 4 tickets.")
	d.wantStates(map[string]api.State{release(2): lanes.Cancelled, release(4): lanes.Cancelled})
	b.awaitTimeline("Decided out of ticket order: 2 approved, 4 approved")
	b.awaitTimeline("4 cancelled")
	d.wantArrivals("release-prod")
}

func TestPausesSayWhatTheyHoldBack(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B")
	b := d.browse(lead)
	b.click(lane("release-prod"))
	b.click(".lane .pause")
	b.confirm("freeze")
	b.see(".lane .caution", "Paused by release-lead: “freeze”")
	d.approve(release(1))
	b.click("#gateway-action")
	b.confirm("incident")
	b.see("#banner", "The gateway sends nothing. Paused by release-lead: “incident”")

	b.click(".lane .pause")
	b.see("dialog", "Nothing goes yet, because the whole gateway is paused.")
	b.confirm()
	b.open(release(1))
	b.see(".explanation", "Not sent yet: the gateway is paused.")
	d.wantArrivals("release-prod")
	b.click("#gateway-action")
	b.confirm()
	d.wantArrivals("release-prod", 1)

	d.approve(release(2))
	d.wantArrivals("release-prod", 1, 2)
	b.visit("#/lanes?show=all")
	b.do(chromedp.Reload())
	b.see(lane("release-prod"), "idle")
}

func TestTheTimelineIsRightForAnyBacklog(t *testing.T) {
	d := newDesk(t)
	d.flood(300, func(int) api.Request { return post("/write", "{}") })
	d.approve(release(2), release(1))
	d.wantArrivals("release-prod", 1, 2)
	b := d.browse(lead)
	b.visit("#/activity?lane=release-prod")
	b.awaitTimeline("Decided out of ticket order: 2 approved, 1 approved.")
	b.await(`document.querySelector(".timeline-box").textContent.includes(%q)`, "100 tickets are shown. Left out: 51 to 250.")
}

func TestTheTimelineIsRightAfterALongPoll(t *testing.T) {
	d := newDesk(t, `  build: {target: docs, match: POST /builds, lane: builds, until: {get: /job, field: status, succeeded: [done], every: 1ms}}`)
	var polls atomic.Int64
	d.docs.Handle(func(target.Arrival) target.Answer {
		if n := polls.Add(1); n < 250 { // each new status is an event
			return target.Answer{Body: fmt.Appendf(nil, `{"status":"step %d"}`, n)}
		}
		return target.Answer{Body: []byte(`{"status":"done"}`)}
	})
	d.flood(2, func(int) api.Request { return post("/builds", "{}") })
	d.approve("builds:2", "builds:1")
	b := d.browse(lead)
	b.visit("#/lanes/builds")
	b.awaitTimeline("Decided out of ticket order: 2 approved, 1 approved. Sent in ticket order: 1 sent, 2 sent.")
	b.awaitTimeline("1 succeeded, 2 succeeded")
}

func TestADamagedLaneIsRecovered(t *testing.T) {
	d := newDesk(t)
	d.write("A")
	check(t, d.Stop())
	check(t, d.DropRecords("release-prod", 1))
	check(t, d.Start(t.Context()))

	b := d.browse(lead)
	b.see(lane("release-prod"), "Stopped: its log is damaged.")
	b.click(lane("release-prod"))
	b.click(".lane .pause")
	b.confirm("disk", kb.Tab, "7")
	b.absent(".lane .caution")
	b.see(row(d.submit(d.Client(rig.AgentA), post("/write", "{}")).Ref))
}
