package page_test

import (
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

func TestAGrantSaysWhatItCoversAndEndsWithItsGiver(t *testing.T) {
	d := newDesk(t)
	process := d.agent(rig.AgentA, 4711)
	d.submit(process, patch("7", "{}"))
	b := d.browseAt(d.URL, d.guest("guest"))
	b.open("document-7:1")
	b.see(".ticket", "this session’s later edit-document calls with id=7 are approved without a card", "pid 4711 (as it claims)")
	b.click(".go")
	b.see(".headline", "Succeeded")

	equal(t, d.submit(process, patch("7", `{"again":true}`)).Decision.By, "grant")
	b.open("document-7:2")
	b.see(".story", "under the grant that guest gave on ", " with document-7:1")
	b.click(`.facts a[href^="#/sessions/"]`)
	b.see(".session", "agent-a", "build-4711", "2 calls", "edit-document with id=7 in document-7, by guest")

	check(t, d.Client(lead).RevokeToken(t.Context(), "guest"))
	equal(t, d.submit(process, patch("7", `{"more":true}`)).State, lanes.Pending)
}

func TestASessionThatHasEndedPromisesNoGrantAndCanBeRevoked(t *testing.T) {
	d := newDesk(t)
	process := d.agent(rig.AgentA, 4711)
	d.write("A")
	d.submit(process, post("/write", "{}"))
	d.approve(release(2))
	d.submit(process, patch("7", "{}"))
	check(t, process.EndSession(t.Context()))
	b := d.browse(lead)
	b.open("document-7:1")
	b.absent(".caution")

	b.click(`.facts a[href^="#/sessions/"]`)
	b.see(".session .badge", "ended")
	b.click(".session .revoke")
	b.confirm()
	b.see(".session .badge", "revoked")
	equal(t, d.ticket(release(2)).State, lanes.Cancelled)

	b.press("3")
	b.await("[...document.querySelectorAll('#event-rows tr')].some(row => /session-revoked.*agent-a.*build-4711/.test(row.textContent))")
	b.press("/", kb.Tab, kb.Tab, "build-4711", kb.Enter)
	b.absent(`#event-rows [href$="release-prod:1"]`)
	b.see(`#event-rows [href$="release-prod:2"]`)
}

func TestTwoProcessesOfOneSessionAreBothNamed(t *testing.T) {
	d := newDesk(t)
	for _, pid := range []int{11, 12, 12} {
		process, err := client.New(client.Options{URL: d.URL, Token: d.Token(rig.AgentA), Session: "nightly", Process: &events.Process{PID: pid}})
		check(t, err)
		d.submit(process, post("/write", "{}"))
		process.Close()
	}
	b := d.browse(lead)
	b.press("2")
	b.see(".session", "pid 11 (as it claims): 1 call", "pid 12 (as it claims): 2 calls")
}

func TestActivityKeepsUpAndKeepsItsPlace(t *testing.T) {
	d := newDesk(t)
	b := d.browse(lead)
	b.press("3")
	d.flood(600, func(i int) api.Request {
		return api.Request{Target: "docs", Method: "PUT", Path: "/notes/" + strconv.Itoa(i%4)}
	})
	_, err := d.docs.Await(t.Context(), 600)
	check(t, err)
	d.write("A")
	b.see("#event-rows", "POST /write")

	b.click("#earlier-events")
	b.await("document.querySelector('#event-rows').childElementCount === 200")
	const link = "#event-rows tr:nth-child(150) .number a"
	b.point(link)
	before := b.box(link)
	d.write("B")
	b.see("#newer-events")
	equal(t, b.box(link), before)

	b.click(link)
	b.see(".ticket", "PUT /notes/")
	evaluate[chromedp.Void](b, "history.back()")
	b.see(link)
	equal(t, b.box(link), before)
	b.click("#newer-events")
	b.see(`#event-rows [href$="release-prod:2"]`)
}
