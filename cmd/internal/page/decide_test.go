package page_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestReversedApprovalAndAnUnknownOutcome(t *testing.T) {
	for name, by := range map[string]struct{ openSecond, openFirst, approve, resolve func(*tab) }{
		"mouse": {
			openSecond: func(b *tab) { b.click(row(release(2))) },
			openFirst:  func(b *tab) { b.click(".headline a") },
			approve:    func(b *tab) { b.click(".go") },
			resolve: func(b *tab) {
				b.click(`.hold [value="not-applied"]`)
				b.click(`.hold [name="reason"]`)
				b.press("not there")
				b.click(".hold button")
			},
		},
		"keyboard": {
			openSecond: func(b *tab) { b.press(kb.ArrowDown, "j") },
			openFirst:  func(b *tab) { b.press("k") },
			approve:    func(b *tab) { b.press("a") },
			resolve:    func(b *tab) { b.press("u", kb.ArrowDown, kb.Tab, "not there", kb.Enter) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			b := d.browse(lead)
			b.see("#detail", "Nothing yet", "inturn http docs POST /hello")
			d.docs.LoseAnswer(target.Ticket("release-prod", 1))
			d.write("A", "B")
			b.see(row(release(1)), "Head", "POST /write")
			b.see(row(release(2)))

			by.openSecond(b)
			b.settled(release(2))
			b.see(".ticket", "Approving will not send it yet: 1 must finish first.", "Approve, then wait", `"value": "B"`, "minutes left")
			by.approve(b)
			b.see(".ticket", "Approved, waiting for 1", "Not sent yet", "Approved by release-lead via page")
			b.see(row(release(2)), "waiting for 1")
			b.await("document.querySelector('#announcer').textContent.includes('release-prod:2: Approved, waiting for 1')")
			d.wantArrivals("release-prod")

			by.openFirst(b)
			b.settled(release(1))
			b.see(".ticket", "Approving sends it to docs at once.", "Approve and send")
			by.approve(b)
			b.see(lane("release-prod"), "Held by 1 for ", ": outcome unknown.")
			b.see(".ticket", "What the gateway saw", "It was applied", "It was not applied", "Abandon it")
			d.wantArrivals("release-prod", 1)

			by.resolve(b)
			b.see(ticket(release(1)), "Failed", "Resolved as not-applied by release-lead via page: “not there”")
			equal(t, b.texts(".story strong"), []string{"Accepted", "Approved", "Dispatched", "Outcome: unknown", "Resolved"})
			d.wantArrivals("release-prod", 1, 2)
			resolution := *d.ticket(release(1)).Resolution
			equal(t, resolution, api.Act{By: lead, Via: "page", Reason: "not there", As: events.NotApplied, At: resolution.At})

			b.click(".ticket h2 a")
			b.awaitTimeline("Decided out of ticket order: 2 approved, 1 approved. Sent in ticket order: 1 sent, 2 sent. " +
				"Finished in ticket order: 1 not-applied, 2 succeeded.")
		})
	}
}

func (d *desk) wantStates(want map[string]api.State) {
	d.t.Helper()
	got := map[string]api.State{}
	for ref := range want {
		got[ref] = d.ticket(ref).State
	}
	equal(d.t, got, want)
}

func TestApproveStaysUnderThePointerAndDecidesOneTicket(t *testing.T) {
	d := newDesk(t)
	d.submit(d.Client(rig.AgentB), post("/purge", "{}")) // its lane is listed first
	d.write("A", "B", "C", "D", "E")
	b := d.browse(lead)
	b.open(release(4))
	x, y := b.point(".go")

	_, err := d.Client(onCall).Cancel(t.Context(), "cache:1", api.Decision{})
	check(t, err)
	d.approve(release(1))
	b.see(".earlier", "1 succeeded")
	b.do(chromedp.MouseClickXY(x, y))
	b.see(ticket(release(4)), "Approved, waiting for 2")
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.absent("dialog")

	b.press("k")
	b.settled(release(3))
	b.hold('a', 10)
	b.see(ticket(release(3)), "Approved, waiting for 2")
	d.wantStates(map[string]api.State{release(2): lanes.Pending, release(3): lanes.Approved, release(4): lanes.Approved, release(5): lanes.Pending})
}

func TestTheTapThatOpensATicketCannotApproveIt(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B")
	b := d.browse(lead)
	b.resize(phone)
	// The second half of a double tap, at the first moment at which there is a button for it.
	evaluate[chromedp.Void](b, `new MutationObserver((_, observer) => {
		const button = document.querySelector(".go:not([hidden])");
		if (button) observer.disconnect(), button.click();
	}).observe(document.body, {subtree: true, attributes: true})`)
	b.see(row(release(2)))
	b.tap(b.box(row(release(2))).middle())
	b.settled(release(2))
	b.absent(".side")
	equal(t, d.ticket(release(2)).State, lanes.Pending)

	stop, approve := b.box(".stop"), b.box(".go")
	if approve.Height < 44 || approve.X-(stop.X+stop.Width) < 32 {
		t.Errorf("the buttons do not suit a thumb: %v and %v", stop, approve)
	}
	d.submit(d.Client(rig.AgentB), post("/purge", "{}"))
	b.await("document.querySelector(%q)", row("cache:1"))
	b.tap(approve.middle())
	b.see(ticket(release(2)), "Approved, waiting for 1")
	b.click(".back")
	b.see(row("cache:1"))
}

func TestKeysDecideNothingThatIsOffTheScreen(t *testing.T) {
	d := newDesk(t)
	d.submit(d.Client(rig.AgentA), post("/write", deployment(t)))
	d.write("B", "C")
	b := d.browse(lead)
	b.see(row(release(3)))
	b.press(kb.PageDown, "a")
	b.see("dialog", "No ticket is open")
	b.press(kb.Escape)

	b.open(release(1))
	head, button := b.box(".ticket h2"), b.box(".go")
	b.press(kb.PageDown)
	b.await("document.querySelector('.body').scrollTop > 300")
	equal(t, []box{b.box(".ticket h2"), b.box(".go")}, []box{head, button})

	// A question about a ticket goes when the ticket does.
	b.press("r")
	b.see("dialog", "Reject release-prod:1?")
	evaluate[chromedp.Void](b, "history.back()")
	b.absent("dialog, .ticket")
	d.wantStates(map[string]api.State{release(1): lanes.Pending, release(2): lanes.Pending, release(3): lanes.Pending})
}

func TestAReasonTypedAtTheWrongMomentIsNotRunAsShortcuts(t *testing.T) {
	const reason = "can not run, ask jane"
	d := newDesk(t)
	d.write("A", "B", "C")
	d.approve(release(2))
	d.cancel(release(1), "")
	d.write("D")
	d.approve(release(4))
	b := d.browse(lead)

	b.open(release(4))
	b.press("r", reason)
	b.see("dialog", "Cancel release-prod:4?", "It has been approved and not sent.")
	equal(t, evaluate[string](b, "document.activeElement.value"), reason)
	b.press(kb.Escape)

	b.open(release(1))
	b.press("r", reason)
	b.see("dialog", "You cannot reject release-prod:1 now", "Cancelled.")
	b.see(ticket(release(1)))
	d.wantStates(map[string]api.State{release(3): lanes.Pending, release(4): lanes.Approved})
}

func TestADecisionCarriesTheDigestAndItsLoserLearnsWhoDecided(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B")
	b := d.browse(onCall)
	evaluate[chromedp.Void](b, `{ const real = fetch; fetch = (url, options) => (options.body && (window.sent = options.body), real(url, options)) }`)
	b.open(release(1))
	b.click(".stop")
	d.approve(release(1))
	b.see(".headline", "Succeeded")
	b.press(kb.Enter)
	b.see("dialog .error", "Nothing was recorded: release-prod:1 is already succeeded. Decided by release-lead via http.")
	equal(t, evaluate[string](b, "JSON.parse(sent).digest"), d.ticket(release(1)).Digest)

	b.open(release(2))
	b.press("r")
	b.confirm("use staging")
	b.see(".ticket", "Rejected by on-call via page: “use staging”", "1 succeeded")
}
