package page_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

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
  docs: {url: %[1]q}
  k8s: {url: "%[1]s/k8s"}
  stripe: {url: "%[1]s/stripe"}
  web1: {ssh: deploy@%[2]s, known_hosts: ./known_hosts, ssh_config: none, credential: {ssh_key: {file: ./id_ed25519}}}
actions:
  write-release: {target: docs, match: POST /write, lane: release-prod, ticket_field: ticket}
  edit-document: {target: docs, match: "PATCH /documents/{id}", lane: "document-{id}", approval: session}
  refund: {target: docs, match: POST /refunds, lane: "customer-{form.customer}", quorum: 2}
  purge: {target: docs, match: POST /purge, lane: cache, reviewers: [on-call]}
  note: {target: docs, match: "PUT /notes/{id}", lane: "note-{id}", approval: allow}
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
	if test, ok := t.(*testing.T); ok {
		test.Parallel() // much of a test is waiting for the page's clocks
	}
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

// browse signs a reviewer in with a token, in a browser of their own.
func (d *desk) browse(reviewer string) *tab {
	d.t.Helper()
	return d.browseAt(d.URL, d.Token(reviewer))
}

func (d *desk) browseAt(url, token string) *tab {
	d.t.Helper()
	b := newTab(d.t)
	b.do(chromedp.Navigate(url))
	b.enterToken(token)
	b.press(kb.Enter)
	b.await("document.querySelector('#status').dataset.live === 'true'")
	return b
}

func (b *tab) enterToken(token string) {
	b.t.Helper()
	b.awaitFocus("#token")
	evaluate[chromedp.Void](b, "document.activeElement.value = %q", token)
}

// guest makes a reviewer at run time, and returns the token.
func (d *desk) guest(name string, roles ...events.ReviewerRole) string {
	d.t.Helper()
	token, err := d.Client(lead).CreateToken(d.t.Context(), api.NewToken{Name: name, Role: events.Reviewer, Roles: roles})
	check(d.t, err)
	return token.Token
}

// link returns a one-time sign-in link.
func (d *desk) link(reviewer string) string {
	d.t.Helper()
	login, err := d.Client(reviewer).Login(d.t.Context())
	check(d.t, err)
	return login.URL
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

func patch(document, body string) api.Request {
	return api.Request{Target: "docs", Method: "PATCH", Path: "/documents/" + document, JSON: []byte(body)}
}

var refund = api.Request{Target: "docs", Method: "POST", Path: "/refunds", Form: map[string]string{"customer": "7", "note": "late & torn"}}

// release returns the ref of a ticket in the lane release-prod.
func release(ticket int) string { return fmt.Sprintf("release-prod:%d", ticket) }

// flood submits n calls, many at a time.
func (d *desk) flood(n int, request func(i int) api.Request) {
	d.t.Helper()
	var calls errgroup.Group
	calls.SetLimit(32)
	for i := range n {
		calls.Go(func() error {
			call := request(i)
			_, err := d.Client(rig.AgentA).Submit(d.t.Context(), &call, client.SubmitOptions{})
			return err
		})
	}
	check(d.t, calls.Wait())
}

func (d *desk) cancel(ref, reason string) {
	d.t.Helper()
	_, err := d.Client(lead).Cancel(d.t.Context(), ref, api.Decision{Reason: reason})
	check(d.t, err)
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
