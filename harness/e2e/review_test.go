package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var withSessionAction = setup{actions: map[string]string{"patch": "approval: session"}}

func TestAGrantCoversOneSessionActionAndDocument(t *testing.T) {
	onBothChannels(t, withSessionAction, func(w *world) {
		process := w.clientOf(w.Token(rig.AgentA), "process-1")
		first := w.submitAs(process, w.request("patch", "7", "A"))
		w.equal("what the card offers", w.ticket(first.Ref).Offer.Params, map[string]string{"doc": "7"})
		w.approve(first.Ref)
		w.settles(first.Ref, lanes.Succeeded)

		w.crash()
		process = w.clientOf(w.Token(rig.AgentA), "process-1")
		covered := w.settles(w.submitAs(process, w.request("patch", "7", "B")).Ref, lanes.Succeeded)
		w.equal("the event that the approval names", w.journal("7")[covered.Decision.Grant-1].Event, events.Granted)

		for what, ticket := range map[string]api.Ticket{
			"another document": w.submitAs(process, w.request("patch", "8", "C")),
			"another action":   w.submitAs(process, w.request("ask", "7", "D")),
			"another process":  w.submitAs(w.clientOf(w.Token(rig.AgentA), "process-2"), w.request("patch", "7", "E")),
			"another agent":    w.submitAs(w.clientOf(w.Token(rig.AgentB), "process-1"), w.request("patch", "7", "F")),
			"no session":       w.submit("patch", "7", "G"),
		} {
			w.equal(what, ticket.State, lanes.Pending)
		}
		w.equal("a covered call", rig.Standing(w.submitAs(process, w.request("patch", "7", "H"))), "7 approved (waiting for 3)")
		w.wantJournal("7", "1 accepted, 1 approved, 1 granted, 1 dispatched, 1 succeeded", "2 accepted, 2 approved, 2 dispatched, 2 succeeded",
			"3 accepted, 4 accepted, 5 accepted, 6 accepted", "7 accepted, 7 approved (waiting for 3)")
		w.wantArrivals("7", "1 A", "2 B")
		w.wantArrivals("8")
	})
}

func TestRevokingASessionEndsItsGrant(t *testing.T) {
	w := alone(t, withSessionAction)
	process := w.clientOf(w.Token(rig.AgentA), "process-1")
	first := w.submitAs(process, w.request("patch", "doc", "A"))
	w.approve(first.Ref)
	w.settles(first.Ref, lanes.Succeeded)
	w.must(w.reviewer().RevokeSession(t.Context(), first.Session.ID, api.Reasoned{}))

	_, err := process.Submit(t.Context(), w.request("patch", "doc", "B"), noWait)
	w.refused(err, http.StatusForbidden, "revoked")
	w.wantJournal("doc", "1 accepted, 1 approved, 1 granted, 1 dispatched, 1 succeeded", "grant-ended")
	w.wantArrivals("doc", "1 A")
}

func TestAQuorumNeedsDifferentNamedReviewers(t *testing.T) {
	w := alone(t, setup{
		actions: map[string]string{"release": "quorum: 2, reviewers: [lead, security, duty]"},
		options: rig.Options{Reviewers: []string{rig.Reviewer, "lead", "security", "duty"}},
	})
	vote := func(name, ref string) error {
		_, err := w.Client(name).Approve(t.Context(), ref, api.Decision{})
		return err
	}
	w.submit("release", "doc", "A")
	w.submit("release", "doc", "B")
	w.refused(vote(rig.Reviewer, "doc:1"), http.StatusForbidden, "lead")
	w.must(vote("lead", "doc:1"))
	w.must(vote("lead", "doc:2"))
	w.crash()
	w.refused(vote("lead", "doc:1"), http.StatusConflict)
	w.roundTrip()
	w.wantArrivals("doc")

	_, err := w.Client("duty").Reject(t.Context(), "doc:2", api.Decision{})
	w.must(err)
	w.must(vote("security", "doc:1"))
	w.settles("doc:1", lanes.Succeeded)
	w.wantJournal("doc", "1 accepted, 2 accepted", "1 endorsed, 2 endorsed, 2 rejected", "1 approved, 1 dispatched, 1 succeeded")
	w.wantArrivals("doc", "1 A")
}

func TestAnApprovalOfAnotherDigestIsRefused(t *testing.T) {
	w := alone(t, setup{})
	w.submit("ask", "doc", "A")
	_, err := w.reviewer().Approve(t.Context(), "doc:1", api.Decision{Digest: w.submit("ask", "doc", "B").Digest})
	w.refused(err, http.StatusConflict, "digest")
	w.wantJournal("doc", "1 accepted, 2 accepted")
	w.wantArrivals("doc")
}

func TestAStaleApprovalExpiresUnsent(t *testing.T) {
	w := alone(t, setup{actions: map[string]string{"fresh": "stale_after: 1s"}})
	w.submit("ask", "doc", "A")
	w.approve(w.submit("fresh", "doc", "B").Ref)
	w.settles("doc:2", lanes.Expired)
	w.approve("doc:1")
	w.settles("doc:1", lanes.Succeeded)
	w.wantJournal("doc", reversedStory, "2 expired", "1 approved, 1 dispatched, 1 succeeded")
	w.wantArrivals("doc", "1 A")
}

func TestAPauseOutlastsACrash(t *testing.T) {
	w := alone(t, setup{})
	w.submit("ask", "doc", "A")
	w.must(w.reviewer().Pause(t.Context(), "doc", api.Reasoned{}))
	w.must(w.reviewer().Pause(t.Context(), "", api.Reasoned{}))
	w.approve("doc:1")
	w.submit("allow", "other", "B")
	w.crash()
	w.wantJournal("other", "1 accepted, 1 approved")
	w.wantArrivals("other")

	w.must(w.reviewer().Resume(t.Context(), "", api.Reasoned{}))
	w.settles("other:1", lanes.Succeeded)
	w.wantArrivals("doc")
	w.must(w.reviewer().Resume(t.Context(), "doc", api.Reasoned{}))
	w.settles("doc:1", lanes.Succeeded)
	w.wantJournal("doc", "1 accepted, paused, 1 approved, resumed, 1 dispatched, 1 succeeded")
	w.wantArrivals("doc", "1 A")
}

func TestOneCommandClearsAnUnreviewedHead(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		for i := 1; i <= 5; i++ {
			w.submit("ask", "doc", fmt.Sprint(i))
		}
		w.equal("the fifth card", rig.Standing(w.approve("doc:5")), "5 approved (waiting for 1)")
		w.exits(w.cli(rig.Reviewer, "reject", "doc:1-4"), 0)
		w.settles("doc:5", lanes.Succeeded)
		w.wantJournal("doc", "1 accepted, 2 accepted, 3 accepted, 4 accepted, 5 accepted, 5 approved (waiting for 1)",
			"1 rejected, 2 rejected, 3 rejected, 4 rejected", "5 dispatched, 5 succeeded")
		w.wantArrivals("doc", "5 5")
	})
}

func TestCancellingARangeSendsNoneOfItAndSkipsWhatWasSent(t *testing.T) {
	w := alone(t, setup{})
	release := w.inFlight()
	w.submit("ask", "doc", "C")
	result, err := w.reviewer().CancelRange(t.Context(), "doc", api.Range{From: 1, To: 3})
	w.must(err)
	w.equal("stopped", result.Stopped, []string{"doc:2", "doc:3"})
	w.equal("skipped", len(result.Skipped), 1)
	release()
	w.settles("doc:1", lanes.Succeeded)
	w.wantJournal("doc", inFlightStory, "3 accepted, 2 cancelled, 3 cancelled, 1 succeeded")
	w.wantArrivals("doc", "1 A")
}

func TestRevokingAnAgentCancelsItsUnsentTickets(t *testing.T) {
	w := alone(t, setup{})
	made, err := w.reviewer().CreateToken(t.Context(), api.NewToken{Name: "intern", Role: events.Agent})
	w.must(err)
	w.submit("ask", "doc", "A")
	w.submitAs(w.clientOf(made.Token, ""), w.request("allow", "doc", "B"))
	w.must(w.reviewer().RevokeToken(t.Context(), "intern"))
	w.wantCards("doc", "1 pending")
	w.mentions("the reason", w.ticket("doc:2").Decision.Reason, "revoked")

	w.crash()
	_, err = w.clientOf(made.Token, "").Submit(t.Context(), w.request("allow", "doc", "C"), noWait)
	w.refused(err, http.StatusUnauthorized)
	w.approve("doc:1")
	w.settles("doc:1", lanes.Succeeded)
	w.wantJournal("doc", reversedStory, "2 cancelled, 1 approved, 1 dispatched, 1 succeeded")
	w.wantArrivals("doc", "1 A")
}

func TestControlCharactersAreShownEscapedAndSentAsTheyAre(t *testing.T) {
	const forged = "ok\u202e\u200b\x1b[2K\nticket=9"
	onBothChannels(t, setup{}, func(w *world) {
		request := w.request("ask", "doc", forged)
		request.Reason = forged
		w.submitAs(w.agent(), request)
		cards := w.cli(rig.Reviewer, "cards").Stdout()
		w.mentions("the card", cards, `\u202e\u200b\x1b[2K`)
		w.approve("doc:1")
		w.settles("doc:1", lanes.Succeeded)
		count := len(w.journal("doc"))
		activity := w.cli(rig.Reviewer, "activity", "--lane", "doc").Stdout()
		w.equal("lines of activity", strings.Count(activity, "\n"), count)
		w.equal("raw control characters", strings.ContainsAny(cards+activity, "\u202e\u200b\x1b"), false)
		w.wantArrivals("doc", "1 "+forged)
	})
}
