package ops_test

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/inturn-gateway/inturn/cmd/internal/ops"
	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var wildcard = regexp.MustCompile(`\{\w+\}`)

// probe is a request for an operation that changes nothing: a caller who may make it is refused for
// its unknown parameter. HEAD keeps a stream from starting.
func probe(op access.Operation, prefix string) string {
	method, path, _ := strings.Cut(wildcard.ReplaceAllString(op.Route(), "x"), " ")
	return strings.Replace(method, http.MethodGet, http.MethodHead, 1) + " " + prefix + path + "?unknown=1"
}

func TestEveryInterfaceAdmitsTheCallersOfTheTable(t *testing.T) {
	g := st.Start(t, "")
	for _, who := range []events.Token{
		{Name: "bot", Role: events.Agent},
		{Name: "review", Role: events.Reviewer, Roles: []events.ReviewerRole{events.Review}},
		{Name: "admin", Role: events.Reviewer, Roles: []events.ReviewerRole{events.Admin}},
		{Name: "audit", Role: events.Reviewer, Roles: []events.ReviewerRole{events.Audit}},
	} {
		asked := fmt.Sprintf(`{"name":%q,"role":%q,"roles":%q}`, who.Name, who.Role, who.Roles)
		token := st.OK[api.Token](g, st.Reviewer, "POST /v1/tokens", asked).Token
		check := func(via string, op access.Operation, status string) {
			want := []string{"403"}
			if op.Callers().Include(&who) {
				want = []string{"200", "400"}
			}
			if !slices.Contains(want, status) {
				t.Errorf("%s by %s over %s: got %s, want one of %v", op, who.Name, via, status, want)
			}
		}

		for _, op := range access.Operations() {
			check("HTTP", op, fmt.Sprint(g.Call("", probe(op, ""), "", "Authorization: Bearer "+token).Status))
		}
		conn, err := nats.Connect(g.NATS, nats.UserInfo(who.Name, token), nats.Timeout(st.Patience))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(conn.Close)
		for _, op := range ops.All() {
			reply, err := conn.Request("inturn."+string(op.Name), []byte(`{"unknown":1}`), st.Patience)
			if err != nil {
				t.Fatalf("%s over NATS: %v", op.Name, err)
			}
			check("NATS", op.Name, cmp.Or(reply.Header.Get(micro.ErrorCodeHeader), "200"))
		}
	}
}

func TestOpenAPIAndThePageFollowTheTable(t *testing.T) {
	g := st.Start(t, "")
	type operation struct {
		ID string `json:"operationId"`
	}
	document := st.OK[struct {
		Paths map[string]map[string]operation `json:"paths"`
	}](g, "", "GET /openapi.json", "")

	for _, op := range access.Operations() {
		method, path, _ := strings.Cut(op.Route(), " ")
		if got := document.Paths[path][strings.ToLower(method)].ID; got != string(op) {
			t.Errorf("OpenAPI has %q at %s, want %s", got, op.Route(), op)
		}
		if got := g.Call("", probe(op, ""), "").Status; (got == http.StatusUnauthorized) == op.Callers().Public {
			t.Errorf("%s without a token: %d", op, got)
		}
		if got := g.Call("", probe(op, "/ui"), "").Status; (got == http.StatusUnauthorized) != op.OnPage() {
			t.Errorf("%s on the page, without a sign-in: %d", op, got)
		}
	}
}

// The table alone cannot show that it is right, so this pins what must never change in it.
func TestAgentsAndSignInsStayWithinTheirBounds(t *testing.T) {
	var agents []access.Operation
	for _, op := range access.Operations() {
		if op.Callers().Agents {
			agents = append(agents, op)
		}
		if op.OnPage() && regexp.MustCompile(`tokens|secrets|export|logins`).MatchString(op.Route()) {
			t.Errorf("a sign-in may use %s", op)
		}
	}
	if got := fmt.Sprint(agents); got != "[actions cancel end-session status submit tickets tools wait]" {
		t.Errorf("agents may use %s", got)
	}
}
