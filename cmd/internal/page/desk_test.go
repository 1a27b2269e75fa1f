package page_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

const (
	lead   = "release-lead"
	onCall = "on-call"
)

const configuration = `
targets:
  docs: {url: %q}
  web1: {ssh: deploy@%s, known_hosts: ./known_hosts, ssh_config: none, credential: {ssh_key: {file: ./id_ed25519}}}
actions:
  write-release: {target: docs, match: POST /write, lane: release-prod, ticket_field: ticket}
  edit-document: {target: docs, match: "PATCH /documents/{id}", lane: "document-{id}", approval: session}
  refund: {target: docs, match: POST /refunds, lane: "customer-{form.customer}", quorum: 2}
  purge: {target: docs, match: POST /purge, lane: cache, reviewers: [on-call]}
  hurry: {target: docs, match: POST /hurry, lane: hurry, expires: 3s}
  restart: {target: web1, match: "systemctl restart {unit}", lane: web1}
  deploy:
    target: docs
    match: POST /deploys
    lane: deploys
    until: {get: "{header.Location}", field: status, succeeded: [done], every: 100ms, timeout: 1m}
`

// desk is a running gateway with its targets.
type desk struct {
	*rig.Gateway
	t    testing.TB
	docs *target.HTTP
	web1 *target.SSH
}

func newDesk(t testing.TB, moreConfig ...string) *desk {
	t.Helper()
	docs, err := target.StartHTTP()
	check(t, err)
	t.Cleanup(docs.Close)
	web1, err := target.StartSSH()
	check(t, err)
	t.Cleanup(web1.Close)
	config := fmt.Sprintf(configuration, docs.URL, web1.Addr)
	for _, line := range moreConfig {
		config += line + "\n"
	}
	return &desk{t: t, docs: docs, web1: web1, Gateway: rigtest.Start(t, rig.Options{
		Config: config, Reviewers: []string{lead, onCall},
		Files: map[string][]byte{"id_ed25519": web1.ClientKey, "known_hosts": []byte(web1.KnownHosts)},
	})}
}

// open signs a reviewer in with a token, in a tab of their own.
func (d *desk) open(reviewer string) *tab {
	d.t.Helper()
	b := newTab(d.t)
	b.do(chromedp.Navigate(d.URL))
	b.awaitFocus("#token")
	evaluate[chromedp.Void](b, "document.activeElement.value = %q", d.Token(reviewer))
	b.press(kb.Enter)
	b.see("#strip", "Live")
	return b
}

// agent returns the client of an agent's process.
func (d *desk) agent(name string, pid int) *client.Client {
	d.t.Helper()
	agent, err := client.New(client.Options{
		URL: d.URL, Token: d.Token(name), Session: fmt.Sprintf("build-%d", pid),
		Process: &events.Process{PID: pid, Executable: "/usr/bin/agent"},
	})
	check(d.t, err)
	d.t.Cleanup(agent.Close)
	return agent
}

func (d *desk) submit(agent *client.Client, request api.Request) api.Ticket {
	d.t.Helper()
	ticket, err := agent.Submit(d.t.Context(), &request, client.SubmitOptions{})
	check(d.t, err)
	return ticket
}

// write submits a call to the lane release-prod for each value.
func (d *desk) write(values ...string) {
	d.t.Helper()
	for _, value := range values {
		d.submit(d.Client(rig.AgentA), post("/write", `{"value":"`+value+`"}`))
	}
}

func post(path, body string) api.Request {
	return api.Request{Target: "docs", Method: "POST", Path: path, JSON: []byte(body)}
}

func (d *desk) approve(refs ...string) {
	d.t.Helper()
	for _, ref := range refs {
		_, err := d.Client(lead).Approve(d.t.Context(), ref, api.Decision{})
		check(d.t, err)
	}
}

func (d *desk) ticket(ref string) api.Ticket {
	d.t.Helper()
	ticket, err := d.Client(lead).Ticket(d.t.Context(), ref, 0)
	check(d.t, err)
	return ticket
}

// wantArrivals waits for the tickets of a lane that should reach docs, and checks their order.
func (d *desk) wantArrivals(lane string, want ...uint64) {
	d.t.Helper()
	check(d.t, rig.Await(d.t.Context(), "arrivals in "+lane, func() (bool, error) { return len(d.docs.Tickets(lane)) >= len(want), nil }))
	if got := d.docs.Tickets(lane); len(got)+len(want) > 0 {
		equal(d.t, got, want)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
