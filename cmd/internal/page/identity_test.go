package page_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
)

func TestABrowserHasOneIdentity(t *testing.T) {
	d := newDesk(t)
	d.write("A")
	first := d.browse(lead)
	first.open(release(1))

	second := first.sibling(d.link(onCall))
	second.click("#sign-in")
	second.see("#reviewer", onCall)
	first.see("#reviewer", onCall)
	first.click(ticket(release(1)) + " .go")
	first.see(".explanation", "Approved by on-call via page")

	second.click("#sign-out")
	for _, window := range []*tab{first, second} {
		window.see("#token")
		window.absent("#app")
	}
}

func TestAWindowThatMissedAnotherSignInCannotVote(t *testing.T) {
	d := newDesk(t)
	d.write("A")
	b := d.browse(lead)
	b.open(release(1))
	// A window hears nothing of its own writes to storage, like one that was frozen meanwhile.
	evaluate[chromedp.Void](b, `fetch("ui/session", {method: "POST", body: JSON.stringify({token: %q})})
		.then(answer => answer.json()).then(({key}) => localStorage.setItem("inturn-page-key", key))`, d.Token(onCall))
	b.press("a")
	b.see("#reviewer", onCall)
	equal(t, d.ticket(release(1)).State, lanes.Pending)
}

func TestANoticeLeadsToItsTicketThroughEitherSignIn(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B")
	notice := d.URL + "/#/tickets/" + release(2)
	arrived := func(b *tab) {
		b.see(ticket(release(2)), "Needs a decision")
		b.see(row(release(2)) + "[aria-current]")
	}

	b := newTab(t)
	b.do(chromedp.Navigate(notice))
	b.enterToken(d.Token(lead))
	b.click("#sign-in")
	arrived(b)

	b.click("#sign-out")
	b.awaitFocus("#token")
	other := b.sibling(d.link(lead))
	other.click("#sign-in")
	arrived(other)
	arrived(b)
}

func TestNoApproveIsOfferedWhereTheVoteCannotCount(t *testing.T) {
	d := newDesk(t)
	d.submit(d.Client(rig.AgentA), refund)
	d.submit(d.Client(rig.AgentA), post("/purge", "{}"))
	d.write("A")
	b := d.browseAt(d.URL, d.guest("guest"))
	b.see("#status", "1 ticket to decide")
	for ref, why := range map[string]string{"customer-7:1": "counts for neither", "cache:1": "Only on-call may"} {
		b.open(ref)
		b.see(".explanation", why)
		b.absent(".go")
		b.press("a")
		b.see("dialog", "You cannot approve "+ref)
		b.press(kb.Escape)
	}

	b.click("#sign-out")
	b.enterToken(d.guest("auditor", events.Audit))
	b.press(kb.Enter)
	b.open(release(1))
	b.see(".explanation", "needs the role review")
	b.absent(".buttons button, #gateway-action")
}
