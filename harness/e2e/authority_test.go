package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestAConfigurationThatCannotPlaceACallInFlightIsRefused(t *testing.T) {
	for name, change := range map[string]*strings.Replacer{
		"a renamed target":             strings.NewReplacer("sys", "system", `"{doc}"`, `"new-{doc}"`),
		"a lane named after new field": strings.NewReplacer(`"{doc}"`, `"{query.id}"`),
	} {
		t.Run(name, func(t *testing.T) {
			w := alone(t, setup{})
			release := w.target.Hold(target.Any)
			defer release()
			w.submit("allow", "doc", "A")
			w.arrived(1)
			w.must(w.WriteConfig(change.Replace(w.setup.config(w.reach))))
			w.Signal(syscall.SIGHUP)
			w.await("the reload's verdict", func() bool { return strings.Contains(w.Log(), "reload") })
			w.mentions("the log", w.Log(), "reload refused", "doc:1")
		})
	}
}

func TestADenyTakesEffectWhileItsCallIsInFlight(t *testing.T) {
	w := alone(t, setup{})
	release := w.target.Hold(target.Any)
	w.submit("allow", "doc", "A")
	w.arrived(1)
	w.reload(setup{yaml: `  stop: {target: sys, match: "POST /allow/", approval: deny}`})
	release()
	w.settles("doc:1", lanes.Succeeded)
}

func TestAClaimedReadObeysItsTargetsPauseAndMayHaveRun(t *testing.T) {
	w := alone(t, setup{})
	w.reject(w.submitAs(w.agent(), &api.Request{Target: "sys", Method: "POST", Path: "/other"}).Ref, "no")
	w.must(w.reviewer().Pause(t.Context(), "sys", api.Reasoned{}))
	claimed := w.submitAs(w.agent(), &api.Request{Target: "sys", Method: "POST", Path: "/other", Read: true})
	approved := w.approve(claimed.Ref)
	w.equal("the claimed read", approved.State, lanes.Approved)
	w.mentions("its note", approved.Note, "lane sys is paused")

	w.target.LoseAnswer(target.Any)
	w.must(w.reviewer().Resume(t.Context(), "sys", api.Reasoned{}))
	w.mentions("its note", w.settles(claimed.Ref, lanes.Failed).Note, "may have run")
}

func TestNothingIsSentOnTheWordOfARevokedReviewer(t *testing.T) {
	w := alone(t, setup{
		actions: map[string]string{"release": "quorum: 2"},
		options: rig.Options{Reviewers: []string{rig.Reviewer, "leaver"}},
	})
	w.submit("ask", "doc", "A")
	tickets := []api.Ticket{w.submit("ask", "doc", "B"), w.submit("release", "doc", "C")}
	w.approve(w.submit("ask", "doc", "D").Ref)
	for _, ticket := range tickets {
		_, err := w.Client("leaver").Approve(t.Context(), ticket.Ref, api.Decision{})
		w.must(err)
	}
	w.must(w.reviewer().RevokeToken(t.Context(), "leaver"))
	for _, ticket := range tickets {
		w.equal(ticket.Ref, w.ticket(ticket.Ref).State, lanes.Cancelled)
	}
	w.approve("doc:1")
	w.settles("doc:4", lanes.Succeeded)
	w.wantArrivals("doc", "1 A", "4 D")
}
