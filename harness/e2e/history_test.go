package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func refsOf(tickets []api.Ticket) string {
	var refs []string
	for _, t := range tickets {
		refs = append(refs, t.Ref)
	}
	return strings.Join(refs, " ")
}

// search follows every page.
func (w *world) search(q api.HistoryQuery) string {
	w.t.Helper()
	var all []api.Ticket
	for {
		page, err := w.reviewer().History(w.t.Context(), q)
		w.must(err)
		if all, q.Cursor = append(all, page.Tickets...), page.Next; page.Next == "" {
			return refsOf(all)
		}
	}
}

func TestHistoryFindsTicketsOnEveryInterface(t *testing.T) {
	w := alone(t, setup{yaml: `  look: {target: sys, match: "GET /look", read: true, approval: allow}`})
	w.target.Handle(func(a target.Arrival) target.Answer {
		return target.Answer{Body: fmt.Appendf(nil, "receipt-%s-%d", a.Lane, a.Ticket)}
	})
	w.settles(w.submit("allow", "doc", `{"email":"Jane@example.com"}`).Ref, lanes.Succeeded)
	w.reject(w.submitAs(w.Client(rig.AgentB), w.request("ask", "other", "B")).Ref, "not for Jane")
	w.settles(w.submitAs(w.agent(), &api.Request{Action: "look"}).Ref, lanes.Succeeded)
	w.await("a later millisecond", func() bool { return time.Since(w.ticket("_read-sys:1").AcceptedAt) > 2*time.Millisecond })
	last := w.submit("ask", "doc", "C")

	for want, queries := range map[string][]api.HistoryQuery{
		"doc:2 _read-sys:1 other:1 doc:1": {{}, {Page: api.Page{Limit: 1}}},
		"doc:2 other:1 doc:1":             {{Writes: true}},
		"_read-sys:1 other:1 doc:1":       {{Until: last.AcceptedAt}},
		"other:1 doc:1":                   {{Text: "jane"}},
		"doc:2 doc:1":                     {{Lane: "doc"}, {Text: "doc:"}},
		"doc:2":                           {{State: "open"}, {Since: last.AcceptedAt}, {Text: "/ask/doc"}},
		"doc:1":                           {{Text: "jane@EXAMPLE.com"}, {Text: "receipt-doc"}, {Text: "jane", Caller: rig.AgentA}},
		"other:1":                         {{State: lanes.Rejected}, {Caller: rig.AgentB}},
		"":                                {{Text: "nowhere"}, {Caller: "nobody"}, {Lane: "none"}},
	} {
		for _, q := range queries {
			w.equal(fmt.Sprintf("%+v", q), w.search(q), want)
		}
	}
	_, err := w.agent().History(t.Context(), api.HistoryQuery{})
	w.refused(err, http.StatusForbidden)
	_, err = w.reviewer().History(t.Context(), api.HistoryQuery{State: "done"})
	w.refused(err, http.StatusBadRequest, "not a state")

	connection, err := nats.Connect(w.NATS, nats.UserInfo(rig.Reviewer, w.Token(rig.Reviewer)), nats.Timeout(rig.Patience))
	w.must(err)
	defer connection.Close()
	reply, err := connection.Request("inturn.history", []byte(`{"q":"jane","since":"2020-01-01T00:00:00Z"}`), rig.Patience)
	w.must(err)
	var page api.History
	w.must(json.Unmarshal(reply.Data, &page))
	w.equal("over NATS", refsOf(page.Tickets), "other:1 doc:1")
	w.equal("how far it looked", page.SearchedTo, w.ticket("doc:1").AcceptedAt)

	listed := w.cli(rig.Reviewer, "history", "jane", "--since", "1d", "--last", "1")
	w.mentions("the command", listed.Stdout()+listed.Stderr(), "other:1", "rejected", rig.AgentB, "--last 0")
	w.mentions("a bad time", w.cli(rig.Reviewer, "history", "--since", "monday").Stderr(), "not a time")
}
