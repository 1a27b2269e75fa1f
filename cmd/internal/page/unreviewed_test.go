package page_test

import (
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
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
