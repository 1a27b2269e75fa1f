package e2e

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// overNATS makes one request with a stock client.
func (w *world) overNATS(name, subject, payload string) (ticket api.Ticket) {
	w.t.Helper()
	connection, err := nats.Connect(w.NATS, nats.UserInfo(name, w.Token(name)), nats.Timeout(rig.Patience))
	w.must(err)
	defer connection.Close()
	reply, err := connection.Request(subject, []byte(payload), rig.Patience)
	w.must(err)
	if reply.Header.Get("Nats-Service-Error-Code") != "" {
		w.t.Fatalf("%s: %s", subject, reply.Data)
	}
	w.must(json.Unmarshal(reply.Data, &ticket))
	return ticket
}

func TestTheDoorsShareOneOrder(t *testing.T) {
	w := alone(t, setup{})
	w.overNATS(rig.AgentA, "inturn.submit", `{"target":"sys","method":"POST","path":"/ask/doc","body":"A"}`)
	w.submitAs(w.Client(rig.AgentB), w.request("ask", "doc", "B"))
	w.equal("the second card", rig.Standing(w.overNATS(rig.Reviewer, "inturn.approve", `{"ref":"doc:2"}`)), "2 approved (waiting for 1)")
	w.approve("doc:1")
	w.settles("doc:2", lanes.Succeeded)
	w.wantJournal("doc", reversedStory, "1 approved, 1 dispatched, 1 succeeded, 2 dispatched, 2 succeeded")
	w.wantArrivals("doc", "1 A", "2 B")
}
