package page_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// release selects a card of the lane release-prod.
func release(ticket int) string { return card(fmt.Sprintf("release-prod:%d", ticket)) }

// hands is a way of using the page: it approves the second card, then the first, and resolves the first.
type hands struct{ approveSecond, approveFirst, resolveFirst func(*tab) }

var byMouse = hands{
	approveSecond: func(b *tab) { b.click(release(2) + " .go") },
	approveFirst:  func(b *tab) { b.click(release(1) + " .go") },
	resolveFirst: func(b *tab) {
		b.click(release(1) + " .go")
		b.click(`.hold [value="not-applied"]`)
		b.click(`.hold [name="reason"]`)
		b.press("not there")
		b.click(".hold form button")
	},
}

var byKeyboard = hands{
	approveSecond: func(b *tab) { b.press(kb.ArrowDown, kb.ArrowDown, "a") },
	approveFirst:  func(b *tab) { b.press(kb.ArrowUp, "a") },
	resolveFirst:  func(b *tab) { b.press("u", kb.ArrowDown, kb.Tab, "not there", kb.Enter) },
}

func TestReversedApprovalAndAnUnknownOutcome(t *testing.T) {
	for name, by := range map[string]hands{"mouse": byMouse, "keyboard": byKeyboard} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			acting, watching := d.open(lead), d.open(onCall)
			acting.see("#empty", "Nothing yet", "inturn http docs POST /hello")
			d.docs.LoseAnswer(target.Ticket("release-prod", 1))
			d.write("A", "B")
			acting.see(release(1), "Head", "Approving sends it to docs at once.", `{"value":"A"}`, "minutes left")
			acting.see(release(2), "Approving will not send it yet: 1 must finish first.", "Approve, then wait")

			by.approveSecond(acting)
			for _, b := range []*tab{acting, watching} {
				b.see(release(2)+" .state", "Approved, waiting for 1", "Not sent yet", "Approved by release-lead via page")
			}
			watching.await("document.querySelector('#announcer').textContent.includes('release-prod:2: Approved, waiting for 1')")
			d.wantArrivals("release-prod")

			by.approveFirst(acting)
			for _, b := range []*tab{acting, watching} {
				b.see(".lane-status", "Held by 1 for ", ": sent, outcome unknown. 1 waiting.")
			}
			watching.see(".hold", "What the gateway saw", "It was applied", "It was not applied", "Abandon it")
			d.wantArrivals("release-prod", 1)

			watching.point(release(2)) // so that it stays once it is finished
			by.resolveFirst(acting)
			for _, b := range []*tab{acting, watching} {
				b.see(release(2), "Succeeded", "1 failed")
			}
			d.wantArrivals("release-prod", 1, 2)
			resolution := *d.ticket("release-prod:1").Resolution
			equal(t, resolution, api.Act{By: lead, Via: "page", Reason: "not there", As: events.NotApplied, At: resolution.At})

			acting.press("3")
			acting.click(`#event-rows [href$="lane=release-prod"]`)
			acting.await(`document.querySelector("#timeline svg")?.ariaLabel.includes(%q)`,
				"Decided out of ticket order: 2 approved, 1 approved. Sent in ticket order: 1 sent, 2 sent. "+
					"Finished in ticket order: 1 not-applied, 2 succeeded.")
			acting.see("#event-rows", "outcome: succeeded")
			equal(t, evaluate[[]string](acting, `[...document.querySelectorAll("#event-rows .badge")].map(e => e.innerText).filter(e => e != "card-shown")`), []string{
				"accepted", "accepted", "approved", "approved", "dispatched", "outcome: unknown", "resolved", "dispatched", "outcome: succeeded",
			})
		})
	}
}

func TestACardDoesNotChangeUnderTheHand(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B")
	b := d.open(lead)
	b.see(release(2))
	b.press(kb.ArrowDown)
	first, second := b.box(release(1)), b.box(release(2))

	d.write("C")
	d.submit(d.Client(rig.AgentB), post("/purge", "{}")) // its lane sorts before release-prod
	_, err := d.Client(rig.AgentA).Cancel(t.Context(), "release-prod:1", api.Decision{Reason: "changed my mind"})
	check(t, err)
	b.see(release(1), "Cancelled by agent-a", "changed my mind")
	b.see(card("cache:1"), "Only on-call may decide it.", "Not yours to decide")
	b.press("a")

	b.awaitFocus(release(1))
	equal(t, []box{b.box(release(1)), b.box(release(2))}, []box{first, second})

	// A double click decides one card, even if the lane is tidied between its two clicks.
	x, y := b.point(release(2) + " .go")
	second = b.box(release(2))
	b.do(chromedp.MouseClickXY(x, y))
	b.see(release(2), "Succeeded")
	equal(t, b.box(release(2)), second)
	b.click(lane("release-prod") + " .clear")
	x, y = b.point(release(3) + " .go")
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.press("r")
	b.confirm("use staging")
	b.see(release(3), "Rejected by release-lead via page: “use staging”", "2 succeeded · 1 cancelled")
	d.wantArrivals("release-prod", 2)
}

func TestOnAPhoneALaneThatGrowsDoesNotMoveTheCardBelow(t *testing.T) {
	d := newDesk(t)
	d.submit(d.Client(rig.AgentA), post("/purge", "{}"))
	d.write("A")
	b := d.open(lead)
	b.do(chromedp.EmulateViewport(360, 740))
	b.point(release(1) + " .go")
	before, stop, approve := b.box(release(1)), b.box(release(1)+" .stop"), b.box(release(1)+" .go")
	if approve.Height < 44 || approve.X-(stop.X+stop.Width) < 40 {
		t.Errorf("the buttons do not suit a thumb: %v and %v", stop, approve)
	}
	d.submit(d.Client(rig.AgentB), post("/purge", `{"all":true}`))
	b.see(card("cache:2"))
	if moved := b.box(release(1)).Y - before.Y; math.Abs(moved) > 1 {
		t.Errorf("the card moved by %v pixels", moved)
	}
}

func TestADecisionCarriesTheDigestAndItsLoserLearnsWhoDecided(t *testing.T) {
	d := newDesk(t)
	d.write("A")
	b := d.open(onCall)
	evaluate[chromedp.Void](b, `{ const real = fetch; fetch = (url, options) => (options.body && (window.sent = options.body), real(url, options)) }`)
	b.click(release(1) + " .stop")
	d.approve("release-prod:1")
	b.see(release(1), "Succeeded")
	b.press(kb.Enter)
	b.see("dialog .error", "Nothing was recorded: release-prod:1 is already succeeded. Decided by release-lead via http.")
	equal(t, evaluate[string](b, "JSON.parse(sent).digest"), d.ticket("release-prod:1").Digest)
}

func TestADamagedLaneIsRecovered(t *testing.T) {
	d := newDesk(t)
	d.write("A")
	check(t, d.Stop())
	streams, err := filepath.Glob(filepath.Join(d.DataDir(), "jetstream", "*", "streams", "*release-prod"))
	check(t, err)
	equal(t, len(streams), 1)
	check(t, os.RemoveAll(streams[0]))
	check(t, d.Start(t.Context()))

	b := d.open(lead)
	b.see(".lane-status", "Stopped: its log is damaged.")
	b.click(".lane .pause")
	b.confirm("disk", kb.Tab, "7")
	b.await("!document.querySelector('[data-condition=blocked]')")
	d.write("B")
	b.see(release(8), "Needs a decision")
}

func TestALostConnectionTurnsDecisionsOffUntilThePageHasCaughtUp(t *testing.T) {
	d := newDesk(t)
	d.write("A")
	b := d.open(lead)
	b.see(release(1))
	b.press(kb.ArrowDown)
	before := b.box(release(1))
	b.setOffline(true)
	b.see("#strip", "Disconnected since ")
	b.await("[...document.querySelectorAll('.card button, .pause, .range, #gateway-action')].every(button => button.disabled)")
	equal(t, b.box(release(1)), before)

	d.approve("release-prod:1")
	d.write("B")
	b.setOffline(false)
	b.see(release(1), "Succeeded")
	b.click(release(2) + " .go")
	d.wantArrivals("release-prod", 1, 2)
}
