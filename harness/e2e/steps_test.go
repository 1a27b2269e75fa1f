package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

var (
	noWait   = client.SubmitOptions{}
	waitLong = client.SubmitOptions{Wait: rig.Patience}
)

// request calls an action on a document, with the payload as its body or stdin.
func (w *world) request(action, doc, payload string) *api.Request {
	request := &api.Request{Action: action, Params: map[string]string{"doc": doc}}
	if w.setup.ssh {
		request.Stdin = payload
	} else {
		request.Body = payload
	}
	return request
}

// payloadFlag gives the CLI a body or stdin.
func (w *world) payloadFlag(payload string) string {
	w.t.Helper()
	file := filepath.Join(w.t.TempDir(), "payload")
	w.must(os.WriteFile(file, []byte(payload), 0o600))
	if w.setup.ssh {
		return "--stdin-file=" + file
	}
	return "--body-file=" + file
}

func payload(a target.Arrival) string { return string(a.Body) + string(a.Stdin) }

func (w *world) agent() *client.Client    { return w.Client(rig.AgentA) }
func (w *world) reviewer() *client.Client { return w.Client(rig.Reviewer) }

// clientOf returns a client with a token and a session of the test's choice.
func (w *world) clientOf(token, session string) *client.Client {
	w.t.Helper()
	c, err := client.New(client.Options{URL: w.URL, Token: token, Session: session})
	w.must(err)
	return c
}

// submit is a call by agent A that does not wait.
func (w *world) submit(action, doc, payload string) api.Ticket {
	w.t.Helper()
	return w.submitAs(w.agent(), w.request(action, doc, payload))
}

func (w *world) submitAs(agent *client.Client, request *api.Request) api.Ticket {
	w.t.Helper()
	ticket, err := agent.Submit(w.t.Context(), request, noWait)
	w.must(err)
	return ticket
}

// try is a call by agent A that may be refused.
func (w *world) try(request *api.Request) error {
	_, err := w.agent().Submit(w.t.Context(), request, noWait)
	return err
}

func (w *world) approve(ref string) api.Ticket {
	w.t.Helper()
	ticket, err := w.reviewer().Approve(w.t.Context(), ref, api.Decision{})
	w.must(err)
	return ticket
}

func (w *world) reject(ref, reason string) {
	w.t.Helper()
	_, err := w.reviewer().Reject(w.t.Context(), ref, api.Decision{Reason: reason})
	w.must(err)
}

func (w *world) ticket(ref string) api.Ticket {
	w.t.Helper()
	ticket, err := w.reviewer().Ticket(w.t.Context(), ref, 0)
	w.must(err)
	return ticket
}

// settles waits until a ticket is final or unknown, and wants that state.
func (w *world) settles(ref string, want api.State) api.Ticket {
	w.t.Helper()
	ticket, err := w.reviewer().Ticket(w.t.Context(), ref, rig.Patience)
	w.must(err)
	if ticket.State != want {
		w.t.Fatalf("%s is %s, want %s (%s; %s)", ref, ticket.State, want, ticket.Note, ticket.Detail)
	}
	return ticket
}

func (w *world) arrived(n int) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), rig.Patience)
	defer cancel()
	_, err := w.target.Await(ctx, n)
	w.must(err)
}

// roundTrip has a call go all the way in another lane. Whatever the gateway would wrongly send
// has then had its chance.
func (w *world) roundTrip() {
	w.t.Helper()
	w.settles(w.submit("allow", "elsewhere", "").Ref, lanes.Succeeded)
}

func ref(lane string, ticket int) string { return fmt.Sprintf("%s:%d", lane, ticket) }
