package e2e

import (
	"net/http"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestAKeyGivesOneTicketHoweverOftenItIsRepeated(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		keyed := func(doc, payload string) *api.Request {
			request := w.request("ask", doc, payload)
			request.Key = "step-7"
			return request
		}
		repeat := func(when, want string) {
			w.t.Helper()
			w.equal("the repeat "+when, rig.Standing(w.submitAs(w.agent(), keyed("doc", "A"))), want)
		}
		w.submitAs(w.agent(), keyed("doc", "A"))
		repeat("while pending", "1 pending")
		w.approve("doc:1")
		w.settles("doc:1", lanes.Succeeded)
		repeat("after success", "1 succeeded")
		w.crash()
		repeat("after a crash", "1 succeeded")

		w.refused(w.try(keyed("doc", "other")), http.StatusConflict, "doc:1")
		w.refused(w.try(keyed("other", "A")), http.StatusConflict, "doc:1")
		w.equal("another agent's ticket", w.submitAs(w.Client(rig.AgentB), keyed("doc", "A")).Ref, "doc:2")
		w.wantJournal("doc", "1 accepted, 1 approved, 1 dispatched, 1 succeeded", "2 accepted")
		w.equal("the other lane", w.story("other"), []string{})
		w.wantArrivals("doc", "1 A")
	})
}

func TestAKeylessTwinIsFlagged(t *testing.T) {
	w := alone(t, setup{})
	var twins []string
	for _, payload := range []string{"A", "B", "A"} {
		twins = append(twins, w.ticket(w.submit("ask", "doc", payload).Ref).TwinOf)
	}
	w.equal("twin_of", twins, []string{"", "", "doc:1"})
}

func (w *world) submitAfter(doc, payload string, after ...string) {
	w.t.Helper()
	request := w.request("allow", doc, payload)
	request.After = after
	w.submitAs(w.agent(), request)
}

func TestAfterWaitsForATicketInAnotherLane(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		w.submit("ask", "build", "A")
		w.submitAfter("deploy", "B", "build:1")
		w.crash()
		w.roundTrip()
		w.wantJournal("deploy", "1 accepted, 1 approved")
		w.wantArrivals("deploy")

		w.approve("build:1")
		w.settles("deploy:1", lanes.Succeeded)
		built, deployed := w.journal("build"), w.journal("deploy")
		if success, dispatch := built[len(built)-1], deployed[len(deployed)-2]; success.ID >= dispatch.ID {
			w.t.Errorf("%+v does not precede %+v", success, dispatch)
		}
		w.wantArrivals("build", "1 A")
		w.wantArrivals("deploy", "1 B")
	})
}

func TestAfterCancelsTheChainBehindATicketThatDidNotSucceed(t *testing.T) {
	w := alone(t, setup{})
	w.submit("ask", "build", "A")
	w.submitAfter("deploy", "B", "build:1")
	w.submitAfter("announce", "C", "deploy:1")
	w.reject("build:1", "")
	w.mentions("the reason", w.settles("announce:1", lanes.Cancelled).Decision.Reason, "deploy:1")
	for _, lane := range []string{"deploy", "announce"} {
		w.wantJournal(lane, "1 accepted, 1 approved, 1 cancelled")
		w.wantArrivals(lane)
	}
}

func TestARejectionReachesTheAgentWithItsReason(t *testing.T) {
	w := alone(t, setup{})
	agent := w.spawn(rig.AgentA, "http", "sys", "POST", "/ask/doc")
	_, err := w.AwaitCard(t.Context(), "doc", rig.AgentA, agent)
	w.must(err)
	w.reject("doc:1", "use staging")

	w.exits(agent, 4)
	w.mentions("the CLI", agent.Stderr(), "use staging", "not repeat")
	overHTTP, err := w.agent().Ticket(t.Context(), "doc:1", 0)
	w.must(err)
	for via, ticket := range map[string]api.Ticket{"HTTP": overHTTP, "NATS": w.overNATS(rig.AgentA, "inturn.wait", `{"ref":"doc:1"}`)} {
		w.equal("the reason over "+via, ticket.Decision.Reason, "use staging")
		w.mentions("the note over "+via, ticket.Note, "not repeat")
	}
	w.wantJournal("doc", "1 accepted, 1 rejected")
	w.wantArrivals("doc")
}

func TestAnAgentThatGoesAwayCancelsNothing(t *testing.T) {
	w := alone(t, setup{})
	agent := w.spawn(rig.AgentA, "http", "sys", "POST", "/ask/doc", "--body", "A")
	_, err := w.AwaitCard(t.Context(), "doc", rig.AgentA, agent)
	w.must(err)
	agent.Kill()
	w.approve("doc:1")
	w.exits(w.cli(rig.AgentA, "wait", "doc:1"), 0)
	w.wantJournal("doc", "1 accepted, 1 approved, 1 dispatched, 1 succeeded")
	w.wantArrivals("doc", "1 A")
}

func TestAnAgentNeitherDecidesNorTouchesAnothersTicket(t *testing.T) {
	w := alone(t, setup{})
	w.submit("ask", "doc", "A")
	_, err := w.agent().Approve(t.Context(), "doc:1", api.Decision{})
	w.refused(err, http.StatusForbidden)
	_, err = w.Client(rig.AgentB).Cancel(t.Context(), "doc:1", api.Decision{})
	w.refused(err, http.StatusNotFound)
	w.wantJournal("doc", "1 accepted")
	w.wantArrivals("doc")
}

func TestBadInputUsesNoTicketNumber(t *testing.T) {
	w := alone(t, setup{actions: map[string]string{"drop": "approval: deny"}})
	w.refused(w.try(&api.Request{Target: "sis", Method: "POST", Path: "/ask/doc"}), http.StatusBadRequest, "sis", "sys")
	w.refused(w.try(&api.Request{Action: "ask"}), http.StatusBadRequest, "doc")
	w.refused(w.try(&api.Request{Target: "sys", Method: "POST", Path: "/x/../ask/doc"}), http.StatusBadRequest)
	w.refused(w.try(w.request("drop", "doc", "")), http.StatusForbidden, "drop")
	orphan := w.request("ask", "doc", "")
	orphan.After = []string{"nowhere:1"}
	w.refused(w.try(orphan), http.StatusBadRequest, "nowhere:1")
	w.equal("the first ref", w.submit("ask", "doc", "A").Ref, "doc:1")
}
