package page_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/nats-io/nats.go"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/rig/rigtest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/client"
)

// It starts inside the rig's list of reviewers.
const ssoConfiguration = `  dora: {token: {sha256: %q}, oidc_subject: dora-id}
groups:
  payments: {members: [dora], oidc: payments-approvers, lanes: ["customer-*"]}
  writers: {oidc: tech-writers, lanes: ["document-*"]}
  platform: {oidc: sre}
  owners: {oidc: owners, roles: [review, admin], lanes: ["*"]}
oidc: {issuer: %q, client_id: inturn, client_secret: {file: ./client-secret}, recheck: 1s}
targets:
  docs: {url: %q}
actions:
  refund: {target: docs, match: POST /refunds, lane: "customer-{form.customer}", reviewers: "group:payments", quorum: 2}
  edit-document: {target: docs, match: "PATCH /documents/{id}", lane: "document-{id}"}
`

const dorasToken = "the-token-of-dora-0123456789"

// company is a desk whose reviewers sign in through a real OpenID provider.
type company struct {
	*desk
	issuer       string
	stopProvider func()
}

func newCompany(t *testing.T) *company {
	t.Parallel()
	_, noNode := exec.LookPath("node")
	_, noPackage := os.Stat("testdata/node_modules/oidc-provider")
	need(t, errors.Join(noNode, noPackage), "install Node, and run npm ci in testdata")
	provider := exec.CommandContext(t.Context(), "node", "testdata/provider.mjs")
	stdin, err := provider.StdinPipe() // it ends with this
	check(t, err)
	stdout, err := provider.StdoutPipe()
	check(t, err)
	check(t, provider.Start())
	c := &company{issuer: strings.TrimPrefix(lineWith(t, stdout, "issuer "), "issuer ")}
	c.stopProvider = func() { stdin.Close(); _ = provider.Wait() }
	t.Cleanup(c.stopProvider)

	docs, err := target.StartHTTP()
	check(t, err)
	t.Cleanup(docs.Close)
	c.desk = &desk{t: t, docs: docs, Gateway: rigtest.Start(t, rig.Options{
		Config: fmt.Sprintf(ssoConfiguration, events.HashToken(dorasToken), c.issuer, docs.URL), Reviewers: []string{lead, onCall},
		Files: map[string][]byte{"client-secret": []byte("the-client-secret\n")},
	})}
	return c
}

// lineWith returns the first line that starts with a prefix, and discards the rest.
func lineWith(t testing.TB, r io.Reader, prefix string) string {
	t.Helper()
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), prefix) {
			go io.Copy(io.Discard, r) //nolint:errcheck // it ends with the program
			return lines.Text()
		}
	}
	t.Fatalf("no line starts with %q", prefix)
	return ""
}

// employ sets an account at the provider. With no name it removes it.
func (c *company) employ(id, name string, groups ...string) {
	c.t.Helper()
	var claims string
	if name != "" {
		claims = fmt.Sprintf(`{"name":%q,"groups":["%s"]}`, name, strings.Join(groups, `","`))
	}
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPut, c.issuer+"/accounts/"+id, strings.NewReader(claims))
	check(c.t, err)
	response, err := http.DefaultClient.Do(request)
	check(c.t, err)
	response.Body.Close()
}

// arrive signs in at the provider from the page, in a browser of its own.
func (c *company) arrive(id string) *tab {
	c.t.Helper()
	b := newTab(c.t)
	b.navigate(c.URL)
	b.click("#sso")
	b.see("#account")
	b.click("#account")
	b.press(id, kb.Enter)
	return b
}

// login runs inturn login, and follows its link as a browser would.
func (c *company) login(id string) string {
	c.t.Helper()
	var token bytes.Buffer
	command := exec.CommandContext(c.t.Context(), rigtest.Binary(c.t), "login")
	command.Env, command.Stdout = []string{"INTURN_URL=" + c.URL}, &token
	stderr, err := command.StderrPipe()
	check(c.t, err)
	check(c.t, command.Start())
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar, Timeout: rig.Patience}
	form, err := browser.Get(lineWith(c.t, stderr, c.issuer)) //nolint:noctx // the client has a timeout
	check(c.t, err)
	form.Body.Close()
	done, err := browser.PostForm(form.Request.URL.String(), url.Values{"account": {id}}) //nolint:noctx // as above
	check(c.t, err)
	done.Body.Close()
	check(c.t, command.Wait())
	return strings.TrimSpace(token.String())
}

func (c *company) with(token string) *client.Client {
	gateway, err := client.New(client.Options{URL: c.URL, Token: token})
	check(c.t, err)
	c.t.Cleanup(gateway.Close)
	return gateway
}

func statusOf[T any](_ T, err error) int {
	if err == nil {
		return http.StatusOK
	}
	return api.AsProblem(err).Status
}

func TestTwoTeamsSignInThroughTheProvider(t *testing.T) {
	c := newCompany(t)
	c.employ("ann", "Sam Lee", "payments-approvers")
	c.employ("bob", "Sam Lee", "payments-approvers") // a namesake is another person
	c.employ("wes", "dora", "tech-writers")
	c.employ("pat", "Pat", "sre")
	c.employ("eve", "Eve", "visitors")
	agent := c.Client(rig.AgentA)
	first, second := c.submit(agent, refund).Ref, c.submit(agent, refund).Ref
	own := c.submit(agent, patch("1", `{}`)).Ref

	c.arrive("eve").see("#login-error", "in no group", `"eve"`)

	wes := c.arrive("wes")
	wes.see("#reviewer", "dora (")
	wes.see(row(own))
	for _, view := range []string{"#/lanes?show=all", "#/sessions", "#/activity", "#/history"} {
		wes.visit(view)
		wes.await("document.querySelector('#views').innerText.includes(%q)", map[bool]string{true: rig.AgentA, false: "document-1"}[view == "#/sessions"])
		if page := wes.text("body"); strings.Contains(page, "customer") || strings.Contains(page, "refund") {
			t.Errorf("%s shows a writer the refunds: %s", view, page)
		}
	}
	wes.visit("#/tickets/" + first)
	wes.see(ticket(first), "there is no ticket")
	wes.absent("#gateway-action")

	pat := c.arrive("pat")
	pat.see(row(first), "For group:payments")
	pat.visit("#/tickets/" + first)
	pat.see(ticket(first), "Only the reviewers whom its action names")
	pat.absent(ticket(first) + " footer button")

	ann, bob := c.arrive("ann"), c.arrive("bob")
	for _, step := range []struct {
		b   *tab
		ref string
	}{{ann, first}, {bob, first}, {ann, second}} {
		step.b.see(row(second))
		step.b.open(step.ref)
		step.b.see(ticket(step.ref), "late & torn")
		step.b.click(ticket(step.ref) + " .go")
		step.b.see(ticket(step.ref), "Approved by Sam Lee (")
	}
	c.wantArrivals("customer-7", 1)

	ann.click("#sign-out")
	ann.see("#login-form")
	equal(t, c.ticket(second).State, lanes.Pending)
	c.employ("ann", "Sam Lee", "visitors")
	bob.visit("#/tickets/" + second)
	bob.see(ticket(second), "Cancelled") // her vote went with her

	c.employ("bob", "Sam Lee", "visitors")
	bob.see("#login-form")
}

func TestLoginOnTheCommandLine(t *testing.T) {
	c, ctx := newCompany(t), t.Context()
	c.employ("dora-id", "Dora", "payments-approvers")
	c.employ("ann", "Ann", "payments-approvers")
	ref := c.submit(c.Client(rig.AgentA), refund).Ref
	dora, ann := c.login("dora-id"), c.login("ann")

	equal(t, statusOf(c.with(dora).Approve(ctx, ref, api.Decision{})), http.StatusOK)
	equal(t, statusOf(c.with(dorasToken).Approve(ctx, ref, api.Decision{})), http.StatusConflict) // one person
	equal(t, c.ticket(ref).EndorsedBy, []string{"dora"})

	check(t, c.Restart(ctx))
	approved, err := c.with(ann).Approve(ctx, ref, api.Decision{})
	check(t, err)
	equal(t, approved.State == lanes.Pending, false)

	conn, err := nats.Connect(c.NATS, nats.Token(ann), nats.Timeout(rig.Patience))
	check(t, err)
	defer conn.Close()
	reply, err := conn.Request("inturn.status", nil, rig.Patience)
	check(t, err)
	equal(t, strings.Contains(string(reply.Data), `"groups":["payments"]`), true)

	c.employ("ann", "")
	check(t, rig.Await(ctx, "the end of the sign-in", func() (bool, error) { return statusOf(c.with(ann).Status(ctx)) == http.StatusUnauthorized, nil }))

	c.stopProvider()
	check(t, c.Restart(ctx))
	equal(t, statusOf(c.with(dora).Status(ctx)), http.StatusUnauthorized)
	equal(t, statusOf(c.with(dorasToken).Status(ctx)), http.StatusOK)
	equal(t, statusOf(c.with("").BeginSignIn(ctx, api.NewSignIn{})), http.StatusBadGateway)
}

func TestGrantsAndTokensEndWhenTheProviderStopsConfirmingAPerson(t *testing.T) {
	c, ctx := newCompany(t), t.Context()
	c.employ("ann", "Ann", "payments-approvers", "owners")
	ann, agent := c.with(c.login("ann")), c.agent(rig.AgentA, 4711)
	voted := c.submit(agent, refund).Ref
	equal(t, statusOf(ann.Approve(ctx, voted, api.Decision{})), http.StatusOK)
	equal(t, statusOf(ann.Approve(ctx, c.submit(agent, patch("1", `{}`)).Ref, api.Decision{For: events.Duration(time.Hour)})), http.StatusOK)
	made := func(role events.Role) *client.Client {
		token, err := ann.CreateToken(ctx, api.NewToken{Name: "made-" + string(role), Role: role})
		check(t, err)
		return c.with(token.Token)
	}
	reader, bot := made(events.Reviewer), made(events.Agent)
	awaitReader := func(status int) {
		t.Helper()
		check(t, rig.Await(ctx, fmt.Sprint("status ", status), func() (bool, error) { return statusOf(reader.Status(ctx)) == status, nil }))
	}

	c.employ("ann", "")
	awaitReader(http.StatusUnauthorized)
	equal(t, c.submit(agent, patch("1", `{"again":true}`)).State, lanes.Pending)
	equal(t, c.submit(agent, refund).State, lanes.Pending) // which has the lane look at her vote again
	equal(t, c.ticket(voted).State, lanes.Pending)
	equal(t, statusOf(bot.Status(ctx)), http.StatusOK)

	c.employ("ann", "Ann", "owners")
	c.login("ann")
	awaitReader(http.StatusOK)
	c.employ("ann", "Ann", "sre") // still a reviewer, but no admin
	awaitReader(http.StatusUnauthorized)
}
