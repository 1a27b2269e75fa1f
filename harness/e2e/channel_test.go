package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestAProxysAnswerIsNoEvidence(t *testing.T) {
	w := alone(t, setup{actions: map[string]string{"charge": "approval: allow, idempotency_header: Idempotency-Key, attempts: 3"}})
	w.target.Handle(func(a target.Arrival) target.Answer {
		if a.Attempt == 1 {
			return target.Answer{Status: http.StatusGatewayTimeout, Body: []byte("upstream timed out")}
		}
		return target.Answer{}
	})
	card := w.settles(w.submit("allow", "plain", "A").Ref, lanes.Unknown)
	w.equal("the answer on the card", fmt.Sprint(card.Result.Status, " ", *card.Result.Body), "504 upstream timed out")
	w.settles(w.submit("charge", "keyed", "B").Ref, lanes.Succeeded)

	w.wantJournal("plain", "1 accepted, 1 approved, 1 dispatched, 1 unknown")
	w.wantJournal("keyed", "1 accepted, 1 approved, 1 dispatched, 1 attempt-ended, 1 dispatched (attempt 2), 1 succeeded")
	w.wantArrivals("plain", "1 A")
	w.wantArrivals("keyed", "1 B", "1 B")
	for _, a := range w.target.Arrivals()[1:] {
		w.equal("the idempotency token", a.Header.Get("Idempotency-Key"), w.journal("keyed")[0].ID)
	}
}

func TestARefusalByTheTargetFreesTheLane(t *testing.T) {
	onBothChannels(t, setup{}, func(w *world) {
		w.target.Handle(func(target.Arrival) target.Answer { return target.Answer{Status: http.StatusConflict, ExitCode: 3} })
		w.reversed()
		w.approve("doc:1")
		w.settles("doc:2", lanes.Failed)
		w.wantJournal("doc", inFlightStory, "1 failed, 2 dispatched, 2 failed")
		w.wantArrivals("doc", "1 A", "2 B")
	})
}

func TestBytesAreNotDamagedAsText(t *testing.T) {
	binary := []byte{0x00, 0xff, 0xfe, 0x80}
	onBothChannels(t, setup{}, func(w *world) {
		w.target.Handle(func(target.Arrival) target.Answer { return target.Answer{Body: binary, Stdout: binary} })
		piped := w.cli(rig.AgentA, "run", "allow", "doc=doc", w.payloadFlag(string(binary)))
		w.exits(piped, 0)
		w.equal("standard output", []byte(piped.Stdout()), binary)
		result := w.ticket("doc:1").Result
		w.equal("base64 on the ticket", append(result.BodyBase64, result.StdoutBase64...), binary)
		w.wantArrivals("doc", "1 "+string(binary))
	})
}

func TestQuotingArrivesByteForByte(t *testing.T) {
	const command = `sh -c "printf '%s,' 'a b' c"`
	w := alone(t, setup{ssh: true})
	w.submitAs(w.agent(), &api.Request{Target: "sys", Command: command})
	w.exits(w.cli(rig.AgentB, "ssh", "sys", "--wait", "0", "--", command), 3)
	for i := range 2 {
		w.equal("the card", w.approve(ref("sys", i+1)).Request.Command, command)
		w.settles(ref("sys", i+1), lanes.Succeeded)
		w.equal("the exec request", w.target.Arrivals()[i].Command, command)
	}
}

func TestAChangedHostKeyFailsUnsent(t *testing.T) {
	w := alone(t, setup{ssh: true})
	w.settles(w.submit("allow", "doc", "A").Ref, lanes.Succeeded)
	other, err := target.StartSSH()
	w.must(err)
	other.Close()
	host, _, _ := strings.Cut(w.sshd.KnownHosts, " ")
	_, key, _ := strings.Cut(other.KnownHosts, " ")
	w.must(os.WriteFile(w.Path("known_hosts"), []byte(host+" "+key), 0o600))
	w.restart()

	w.mentions("the detail", w.settles(w.submit("allow", "doc", "B").Ref, lanes.Failed).Detail, "host key")
	w.wantBefore("doc", "2 dispatched", "2 failed")
	w.wantArrivals("doc", "1 A")
}

func TestAnSSHServerThatDropsIdleConnectionsMakesNoUnknown(t *testing.T) {
	w := alone(t, setup{ssh: true})
	var want []string
	for i := 1; i <= 10; i++ {
		w.settles(w.submit("allow", "doc", "A").Ref, lanes.Succeeded)
		want = append(want, fmt.Sprint(i, " A"))
		w.sshd.DropConnections()
	}
	w.wantArrivals("doc", want...)
}

// The target closes an idle connection at the worst moment: just as the next request is on its way.
func TestAnHTTPServerThatDropsIdleConnectionsMakesNoUnknown(t *testing.T) {
	const idleLimit = time.Second
	type answeredAt struct{}
	var applied atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		last := r.Context().Value(answeredAt{}).(*time.Time)
		if !last.IsZero() && time.Since(*last) > idleLimit {
			panic(http.ErrAbortHandler)
		}
		*last = time.Now()
		applied.Add(1)
	}))
	server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, answeredAt{}, new(time.Time))
	}
	server.Start()
	defer server.Close()

	w := alone(t, setup{url: server.URL})
	w.settles(w.submit("allow", "doc", "A").Ref, lanes.Succeeded)
	time.Sleep(idleLimit) // the idleness is the fault under test
	w.settles(w.submit("allow", "doc", "B").Ref, lanes.Succeeded)
	w.wantJournal("doc", "1 accepted, 1 approved, 1 dispatched, 1 succeeded", "2 accepted, 2 approved, 2 dispatched, 2 succeeded")
	w.equal("writes applied", applied.Load(), int64(2))
}

func TestAReadPassesAHeldLaneButAMutationIsNoRead(t *testing.T) {
	w := alone(t, setup{yaml: "  search: {target: sys, match: POST /graphql, graphql: query, read: true, approval: allow}"})
	document := func(text string) api.Ticket {
		return w.submitAs(w.agent(), &api.Request{Target: "sys", Method: "POST", Path: "/graphql", JSON: fmt.Appendf(nil, `{"query":%q}`, text)})
	}
	mutation := document("mutation { drop }")
	w.equal("the mutation", []any{mutation.State, mutation.Read}, []any{lanes.Pending, false})
	w.settles(document("{ viewer }").Ref, lanes.Succeeded)
	w.wantJournal(mutation.Lane, "1 accepted")
	w.wantArrivals(mutation.Lane)
	w.wantArrivals("_read-sys", `1 {"query":"{ viewer }"}`)
}
