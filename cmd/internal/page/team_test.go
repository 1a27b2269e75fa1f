package page_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func patch(document, body string) api.Request {
	return api.Request{Target: "docs", Method: "PATCH", Path: "/documents/" + document, JSON: []byte(body)}
}

var refund = api.Request{Target: "docs", Method: "POST", Path: "/refunds", Form: map[string]string{"customer": "7", "note": "late & torn"}}

func TestAGrantSaysWhatItCoversAndEndsWithItsSession(t *testing.T) {
	d := newDesk(t)
	process := d.agent(rig.AgentA, 4711)
	d.submit(process, patch("7", "{}"))
	b := d.open(lead)
	b.see(card("document-7:1"), "this session’s later edit-document calls with id=7 are approved without a card", "pid 4711 (as it claims)")
	b.click(card("document-7:1") + " .go")
	b.see(card("document-7:1"), "Succeeded")

	equal(t, d.submit(process, patch("7", `{"again":true}`)).Decision.By, "grant")
	equal(t, d.submit(process, patch("8", "{}")).State, lanes.Pending)
	b.press("2")
	b.see(".session", "agent-a", "build-4711", "3 calls", "edit-document with id=7 in document-7, by release-lead")
	b.click(".session .revoke")
	b.confirm()
	b.see(".session .badge", "revoked")
	equal(t, d.submit(d.agent(rig.AgentA, 4712), patch("7", "{}")).State, lanes.Pending)

	b.click(`.session [data-ticket="document-7:2"]`)
	b.see("dialog", "Succeeded", "Approved under a grant.")
}

func TestAQuorumCountsReviewersAndRepeatsAndClaimedReadsAreFlagged(t *testing.T) {
	d := newDesk(t)
	d.submit(d.Client(rig.AgentA), refund)
	d.submit(d.Client(rig.AgentA), refund)
	b, first := d.open(onCall), card("customer-7:1")
	b.see(first, "0 of 2 approvals", "it needs 1 other reviewer", "note: late & torn", "note=late+%26+torn")
	b.see(card("customer-7:2"), "Possible repeat. customer-7:1 was open with the same call.")
	b.click(first + " .go")
	b.see(first, "1 of 2 approvals", "Approved by on-call.", "You approved")
	d.wantArrivals("customer-7")
	d.approve("customer-7:1")
	b.see(first, "Succeeded")

	d.submit(d.Client(rig.AgentA), api.Request{Target: "web1", Command: "uptime", Read: true})
	b.see(lane("_read-web1"), "Reads wait for no other ticket.", "approve it only if it changes nothing")
}

func TestOneCommandClearsAnUnreviewedHeadAndPausesHoldTheRest(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B", "C", "D", "E", "F", "G", "H", "I", "J")
	d.approve("release-prod:5", "release-prod:10")
	b := d.open(lead)
	b.see(release(5), "Approved, waiting for 1")
	b.click(".lane .pause")
	b.confirm()
	b.see(".lane-status", "Paused.")

	b.click(".lane .range")
	b.confirm()
	b.see("#toast", "Stopped 4 tickets.")
	b.see(release(5), "Not sent yet: the lane is paused.", "4 rejected · 3 rejected · 2 rejected")
	b.see(release(10), "Approved, waiting for 5")

	b.click("#gateway-action")
	b.confirm()
	b.see("#strip", "The gateway is paused.")
	b.click(".lane .pause")
	b.confirm()
	b.see(release(5), "Not sent yet: the gateway is paused.")
	d.wantArrivals("release-prod")
	b.click("#gateway-action")
	b.confirm()
	b.see(release(10), "Approved, waiting for 6")
	d.wantArrivals("release-prod", 5)
}

func TestAcceptedWorkIsNotShownAsDone(t *testing.T) {
	d := newDesk(t)
	var done atomic.Bool
	d.docs.Handle(func(a target.Arrival) target.Answer {
		switch {
		case a.Method == http.MethodPost:
			return target.Answer{Status: http.StatusAccepted, Header: http.Header{"Location": {"/jobs/1"}}}
		case done.Load():
			return target.Answer{Body: []byte(`{"status":"done"}`)}
		default:
			return target.Answer{Body: []byte(`{"status":"building"}`)}
		}
	})
	d.write("A")
	d.submit(d.Client(rig.AgentA), post("/deploys", "{}"))
	b := d.open(lead)
	b.click(card("deploys:1") + " .go")
	b.see(card("deploys:1"), "Accepted, not finished", "The target reports “building”.")
	done.Store(true)
	b.see(card("deploys:1"), "Succeeded", "The target reported “done”.")

	b.click(release(1) + " .go")
	b.see(release(1)+`[data-look="dispatched"]`, "Accepted, not finished", "answered 202")
}

func TestNotificationsAndALateApproval(t *testing.T) {
	d := newDesk(t)
	b := d.open(lead)
	// A headless browser shows no notifications, and its page always has the focus.
	evaluate[chromedp.Void](b, `window.told = []; document.hasFocus = () => false;
		Notification = class {
			static permission = "granted";
			static requestPermission = async () => "granted";
			constructor(title, {body}) { told.push(title + " / " + body) }
		}`)
	b.click("#notify")
	b.see(`#notify[aria-pressed="true"]`)
	d.docs.LoseAnswer(target.Any)
	d.write("A")
	d.approve("release-prod:1")
	b.see(".hold form")
	d.submit(d.Client(rig.AgentB), post("/hurry", "{}"))
	b.point(card("hurry:1"))
	b.see(card("hurry:1"), "Expired", "It was never sent.")
	b.await("document.querySelector(%q).disabled", card("hurry:1")+" .go")
	equal(t, evaluate[[]string](b, "told.slice(0, 3)"), []string{
		"release-prod:1 needs a decision / agent-a → docs: POST /write",
		"release-prod is held by 1 / agent-a → docs: POST /write",
		"hurry:1 needs a decision / agent-b → docs: POST /hurry",
	})
}

func TestALinkLeadsToItsCardFarDownALane(t *testing.T) {
	d := newDesk(t)
	d.write("A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L", "M")
	b := d.open(lead)
	b.see(".lane .more", "3 tickets further back")
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(d.URL+"/#/tickets/release-prod:12"))
	b.awaitFocus(release(12))
	b.press(kb.ArrowDown)
	b.awaitFocus(release(13))
	b.press("?")
	b.see("dialog", "Approve the card")
}
