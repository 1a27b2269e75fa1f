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

func traceparent(n int) string { return fmt.Sprintf("00-4bf92f35%024d-00f067aa0ba902b7-01", n) }

// postTraced makes a request as agent A, within a trace.
func (w *world) postTraced(path, body, parent string) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.URL+path, strings.NewReader(body))
	w.must(err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + w.Token(rig.AgentA)}, "Inturn-Wait": {"0s"}, "traceparent": {parent}, "tracestate": {"a=1", "b=2"},
	}
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	w.must(response.Body.Close())
}

func TestTheTraceContextReachesTheTargetAndChangesNoDecision(t *testing.T) {
	w := alone(t, setup{})
	for try := range 2 {
		w.postTraced("/t/sys/ask/proxied", "A", traceparent(1+try))
		w.postTraced("/v1/tickets", `{"action":"ask","params":{"doc":"keyed"},"key":"k"}`, traceparent(3+try))
	}
	w.wantCards("proxied", "1 pending")
	w.wantCards("keyed", "1 pending")
	w.restart()
	w.settles(w.approve("proxied:1").Ref, lanes.Succeeded)
	w.settles(w.approve("keyed:1").Ref, lanes.Succeeded)

	w.postTraced("/t/sys/allow/allowed", "", traceparent(5))
	w.settles("allowed:1", lanes.Succeeded)
	w.postTraced("/t/sys/allow/malformed", "", "00-nonsense")
	w.settles("malformed:1", lanes.Succeeded)
	w.postTraced("/v1/tickets", `{"target":"sys","method":"POST","path":"/allow/own","headers":{"traceparent":"`+traceparent(6)+`"}}`, traceparent(7))
	w.settles("own:1", lanes.Succeeded)

	want := map[string]events.Trace{
		"proxied": {Parent: traceparent(1), State: "a=1,b=2"}, "keyed": {Parent: traceparent(3), State: "a=1,b=2"},
		"allowed": {Parent: traceparent(5), State: "a=1,b=2"}, "malformed": {}, "own": {Parent: traceparent(6)},
	}
	w.equal("arrivals", len(w.target.Arrivals()), len(want))
	for _, a := range w.target.Arrivals() {
		w.equal("sent in "+a.Lane, events.Trace{Parent: a.Header.Get("Traceparent"), State: a.Header.Get("Tracestate")}, want[a.Lane])
		var shown events.Trace
		if trace := w.ticket(ref(a.Lane, 1)).Trace; trace != nil {
			shown = *trace
		}
		w.equal("shown in "+a.Lane, shown, want[a.Lane])
	}
	w.mentions("the card", w.cli(rig.Reviewer, "show", "proxied:1").Stdout(), traceparent(1), "a=1,b=2")
	w.mentions("a search", w.cli(rig.Reviewer, "history", strings.Split(traceparent(3), "-")[1]).Stdout(), "keyed:1")

	erased, err := w.reviewer().Erase(t.Context(), "keyed:1", api.Reasoned{Reason: "asked for"})
	w.must(err)
	w.equal("a trace outlasts an erasure", erased.Trace != nil, false)
	w.wantSoundLog()
}
