package page_test

import (
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestAJobIsApprovedOnceAndItsGrantCanBeRevoked(t *testing.T) {
	d := newDesk(t, `  tidy: {target: docs, match: POST /tidy, approval: allow, budgets: [{calls: 20, per: 1h}]}`)
	process := d.agent(rig.AgentA, 4711)
	d.submit(process, post("/write", "{}"))
	d.submit(process, post("/tidy", "{}"))
	b := d.browse(lead)
	b.open(release(1))
	b.click(".for")
	b.see("#dialog", "waiting and later calls of agent-a in lane release-prod")
	b.confirm()
	b.see(".headline", "Succeeded")
	equal(t, d.submit(process, post("/write", `{"again":true}`)).Decision.GrantRef, release(1))

	b.press("2")
	b.see("#budgets", "tidy: 19 left of 20 calls per 1h")
	b.see("#grants", release(1)+", by "+lead)
	b.click("#grants button")
	b.confirm()
	b.absent("#grants li")
	equal(t, d.submit(process, post("/write", `{"more":true}`)).State, lanes.Pending)
}

func TestThePageOffersOnlyWhatTheGatewayAllows(t *testing.T) {
	d := newDesk(t)
	process := d.agent(rig.AgentA, 4711)
	d.submit(process, post("/write", "{}"))
	_, err := d.Client(lead).Approve(t.Context(), release(1), api.Decision{For: events.Duration(time.Hour)})
	check(t, err)
	d.submit(process, post("/purge", "{}"))
	_, err = d.Client(onCall).Approve(t.Context(), "cache:1", api.Decision{For: events.Duration(time.Hour)})
	check(t, err)
	d.submit(d.Client(rig.AgentB), post("/purge", "{}"))
	d.submit(d.Client(rig.AgentB), refund)

	b := d.browseAt(d.URL, d.guest("inspector", events.Review, events.Audit))
	b.visit("#/tickets/cache:2")
	b.see(ticket("cache:2"), "/purge", "Only on-call may approve")
	b.absent(ticket("cache:2") + " footer button")
	b.visit("#/tickets/customer-7:1") // it cannot count in a quorum, but may cancel
	b.see(ticket("customer-7:1")+" .stop", "Cancel")

	b.visit("#/sessions")
	b.see("#grants", "cache:1", release(1))
	revocable := b.texts("#grants li:has(button)")
	equal(t, len(revocable) == 1 && strings.Contains(revocable[0], release(1)), true)
}
