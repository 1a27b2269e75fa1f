package ops_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Each {name} becomes that name's token.
const teamsConfig = `
listen: 127.0.0.1:0
nats_listen: 127.0.0.1:0
agents:
  agent-a: {agent-a}}
  agent-b: {agent-b}}
reviewers:
  lead:         {lead}, roles: [review, admin]}
  payer:        {payer}}
  siem:         {siem}, roles: [audit]}
  docs-review:  {docs-review}, lanes: "note-*"}
  docs-admin:   {docs-admin}, lanes: "note-*", roles: [admin]}
  docs-audit:   {docs-audit}, lanes: "note-*", roles: [audit]}
groups:
  payments: {members: [payer], lanes: ["customer-*"]}
targets:
  docs: {url: %q}
actions:
  refund: {target: docs, match: "POST /refunds/{id}/{what}", lane: "customer-{id}", reviewers: "group:payments", approval: session}
  note:   {target: docs, match: "PUT /notes/{id}", lane: "note-{id}"}
`

const (
	secret     = "s3cr3t" // it is in every text of a refund
	secretLane = "customer-acme"
)

// teams is a gateway with refunds in three states, a grant and a paused lane, and one ticket for the other team.
type teams struct {
	*st.Gateway
	t       *testing.T
	session string
}

func startTeams(t *testing.T) *teams {
	g := &teams{Gateway: st.New(t, ""), t: t}
	config := regexp.MustCompile(`(?m)^(  [\w-]+: +)\{([\w-]+)\}`).ReplaceAllStringFunc(fmt.Sprintf(teamsConfig, g.Target.URL), func(line string) string {
		name := strings.Trim(strings.Fields(line)[1], "{}")
		return fmt.Sprintf(`  %s: {token: {sha256: "%x"}`, name, sha256.Sum256([]byte(st.Token(name))))
	})
	if err := os.WriteFile(g.Path("inturn.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := g.Start(); err != nil {
		t.Fatal(err)
	}
	g.session = g.refund("a").Session.ID
	g.refund("b")
	g.refund("c")
	st.OK[api.Ticket](g.Gateway, "payer", "POST /v1/tickets/"+secretLane+":1/approve", `{"reason":"`+secret+`"}`)
	st.OK[api.Ticket](g.Gateway, "payer", "POST /v1/tickets/"+secretLane+":2/reject", `{"reason":"`+secret+`"}`)
	st.OK[api.Ticket](g.Gateway, "payer", "GET /v1/tickets/"+secretLane+":1?wait=20s", "")
	g.note()
	return g
}

func (g *teams) refund(what string) api.Ticket {
	request := fmt.Sprintf(`{"target":"docs","method":"POST","path":"/refunds/acme/%[1]s%[2]s","body":%[1]q,"reason":%[1]q,"key":"%[1]s%[2]s"}`, secret, what)
	return st.OK[api.Ticket](g.Gateway, st.AgentA, "POST /v1/tickets", request, "Inturn-Session: job")
}

func (g *teams) note() api.Ticket {
	return st.OK[api.Ticket](g.Gateway, st.AgentA, "POST /v1/tickets", `{"target":"docs","method":"PUT","path":"/notes/1"}`, "Inturn-Session: job")
}

// signIn returns the headers of a sign-in to the page, or none if the caller may not have one.
func (g *teams) signIn(name string) []string {
	answer := g.Call("", "POST /ui/session", `{"token":"`+st.Token(name)+`"}`)
	if answer.Status != http.StatusOK {
		return nil
	}
	cookie, _, _ := strings.Cut(answer.Header.Get("Set-Cookie"), ";")
	return []string{"Cookie: " + cookie, "Inturn-Page-Key: " + st.Decode[map[string]string](g.t, []byte(answer.Body))["key"]}
}

func (g *teams) connect(name string) *nats.Conn {
	conn, err := nats.Connect(g.NATS, nats.UserInfo(name, st.Token(name)), nats.Timeout(st.Patience))
	if err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(conn.Close)
	return conn
}

// inputs returns ways to aim an operation at the refunds: with only what it requires, and with each filter in turn.
func (g *teams) inputs(op *ops.Operation) (all []map[string]any) {
	for ticket := 1; ticket <= 3; ticket++ {
		values := map[string]any{
			"ref": fmt.Sprint(secretLane, ":", ticket), "lane": secretLane, "id": "none", "name": "none",
			"q": secret, "caller": st.AgentA, "session": g.session, "latest": true,
		}
		required := map[string]any{}
		for _, param := range op.Params {
			if param.Required {
				required[param.Name] = values[param.Name]
			}
		}
		all = append(all, required)
		for _, param := range op.Params {
			if value, known := values[param.Name]; known && !param.Required {
				all = append(all, map[string]any{param.Name: value})
			}
		}
		if required["ref"] == nil {
			break
		}
	}
	return all
}

// bodies complete the inputs that would otherwise be refused before the operation looks at anything.
var bodies = map[access.Operation]map[string]any{
	access.Resolve: {"as": "applied", "reason": "x"}, access.Recover: {"reason": "x"}, access.Erase: {"reason": "x"},
	access.RejectRange: {"from": 1, "to": 9}, access.CancelRange: {"from": 1, "to": 9},
}

// walk calls every operation on every interface, and the page's own views, and returns the answers by request.
func (g *teams) walk(name string, changes bool) map[string]string {
	answers, conn, page := map[string]string{}, g.connect(name), g.signIn(name)
	for _, op := range ops.All() {
		method, route, _ := strings.Cut(op.Name.Route(), " ")
		if method != http.MethodGet && !changes {
			continue
		}
		for _, input := range g.inputs(op) {
			path, query := route, url.Values{}
			for param, value := range input {
				if wildcard := "{" + param + "}"; strings.Contains(path, wildcard) {
					path = strings.Replace(path, wildcard, fmt.Sprint(value), 1)
				} else {
					query.Set(param, fmt.Sprint(value))
				}
			}
			path += "?" + query.Encode()
			body, _ := json.Marshal(bodies[op.Name])
			answers["HTTP "+method+" "+path] = g.Call(name, method+" "+path, string(body)).Body
			answers["page "+method+" "+path] = g.Call("", method+" /ui"+path, string(body), page...).Body
			maps.Copy(input, bodies[op.Name])
			payload, _ := json.Marshal(input)
			reply, err := conn.Request("inturn."+string(op.Name), payload, st.Patience)
			if err != nil {
				g.t.Fatalf("%s over NATS: %v", op.Name, err)
			}
			answers["NATS "+method+" "+path] = string(reply.Data)
		}
	}
	for _, path := range []string{
		"/ui/ticket?ref=" + secretLane + ":1", "/ui/ticket?ref=" + secretLane + ":3", "/ui/timeline?lane=" + secretLane, "/ui/agent-session?id=" + g.session,
	} {
		answers["page GET "+path] = g.Call("", "GET "+path, "", page...).Body
	}
	for _, path := range []string{"/v1/export", "/metrics"} {
		answers["HTTP GET "+path] = g.Call(name, "GET "+path, "").Body
	}
	return answers
}

func TestNoOperationOnAnyInterfaceShowsAnotherTeamsTickets(t *testing.T) {
	g := startTeams(t)
	for _, name := range []string{"payer", "siem"} { // so the walk does ask the right questions
		answers := g.walk(name, false)
		for _, request := range []string{
			"HTTP GET /v1/cards?", "NATS GET /v1/activity?", "page GET /v1/history?q=" + secret, "HTTP GET /v1/sessions?", "page GET /ui/agent-session?id=" + g.session,
			"page GET /ui/ticket?ref=" + secretLane + ":1",
		} {
			if !strings.Contains(answers[request], secret) {
				t.Errorf("%s by %s does not show the refund: %.300s", request, name, answers[request])
			}
		}
	}
	for _, name := range []string{st.AgentB, "docs-review", "docs-admin", "docs-audit"} {
		for request, answer := range g.walk(name, true) {
			asked := strings.Contains(request, secretLane)
			if strings.Contains(answer, secret) || !asked && strings.Contains(answer, secretLane) {
				t.Errorf("%s by %s shows a refund: %.300s", request, name, answer)
			}
			if asked && strings.Contains(answer, secretLane) && !strings.Contains(answer, `"status":404`) {
				t.Errorf("%s by %s knows the lane: %.300s", request, name, answer)
			}
		}
	}
	if status := st.OK[api.Status](g.Gateway, "payer", "GET /v1/status", ""); status.Paused {
		t.Error("a limited reviewer paused the gateway")
	}
	for request, answer := range g.walk(st.Reviewer, true) { // sees the lane, and is not among its reviewers
		if strings.Contains(answer, secret) || strings.Contains(request, "q="+secret) && strings.Contains(answer, secretLane) {
			t.Errorf("%s by a reviewer who is not named shows a refund: %.300s", request, answer)
		}
	}
	outline := st.OK[api.Ticket](g.Gateway, st.Reviewer, "GET /v1/tickets/"+secretLane+":3", "")
	if got := fmt.Sprintln(outline.State, outline.Withheld, outline.Reviewers, outline.Digest+outline.Caller); got != "pending true [group:payments] \n" {
		t.Errorf("after everyone else has tried to decide it, the refund is %s", got)
	}
	st.WantProblem(t, g.Call(st.Reviewer, "POST /v1/tickets/"+secretLane+":3/cancel", ""), http.StatusForbidden, "only group:payments may cancel")
	st.WantProblem(t, g.Call("docs-audit", "GET /v1/export", ""), http.StatusForbidden, "concerns every lane")
}

// follow returns a function that reads a stream of events up to a text.
func (g *teams) follow(path string, headers ...string) func(until string) string {
	request, _ := http.NewRequestWithContext(g.t.Context(), http.MethodGet, g.URL+path, nil)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := (&http.Client{Timeout: st.Patience}).Do(request) // the test's end closes it
	if err != nil || response.StatusCode != http.StatusOK {
		g.t.Fatalf("%s: %v %v", path, response, err)
	}
	g.t.Cleanup(func() { response.Body.Close() })
	return func(until string) (read string) {
		for lines := bufio.NewScanner(response.Body); !strings.Contains(read, until) && lines.Scan(); {
			read += lines.Text()
		}
		return read
	}
}

func TestNoFeedShowsAnotherTeamsTickets(t *testing.T) {
	g := startTeams(t)
	for name, seesLane := range map[string]bool{"docs-review": false, "docs-audit": false, st.Reviewer: true} {
		conn := g.connect(name)
		cards, err := conn.SubscribeSync("inturn.cards.>")
		if err != nil || conn.Flush() != nil {
			t.Fatal(err)
		}
		feeds := map[string]func(string) string{
			"HTTP": g.follow("/v1/changes", "Authorization: Bearer "+st.Token(name)),
			"page": g.follow("/ui/feed", g.signIn(name)...),
			"NATS": func(until string) (read string) {
				for !strings.Contains(read, until) {
					card, err := cards.NextMsg(st.Patience)
					if err != nil {
						break
					}
					read += string(card.Data)
				}
				return read
			},
		}
		g.refund(name)
		last := fmt.Sprintf(`"lane":"note-1","ticket":%d`, g.note().Ticket)
		for via, feed := range feeds {
			if read := feed(last); !strings.Contains(read, last) || strings.Contains(read, secret) || strings.Contains(read, secretLane) != seesLane {
				t.Errorf("the feed of %s over %s: %s", name, via, read)
			}
		}
	}
}
