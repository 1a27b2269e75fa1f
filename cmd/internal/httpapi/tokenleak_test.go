package httpapi_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	st "github.com/inturn-gateway/inturn/cmd/internal/server/servertest"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestAHeaderThatCarriesTheTokenIsDropped(t *testing.T) {
	g := st.Start(t, "")
	token := st.Token(st.AgentA)
	for _, value := range []string{token, "Bearer " + token, "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+token))} {
		if got := g.Call(st.AgentA, "GET /t/docs/files/a", "", "X-Api-Key: "+value, "Inturn-Wait: 5s"); got.Status != 200 {
			t.Fatalf("%s through /t/: %d %s", value, got.Status, got.Body)
		}
		request := fmt.Sprintf(`{"target":"docs","method":"GET","path":"/files/a","headers":{"private-token":%q,"Accept":"a/b"}}`, value)
		ticket := st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets?wait=20s", request)
		if got := fmt.Sprint(ticket.State, ticket.Request.Headers); got != "succeededmap[Accept:a/b]" {
			t.Errorf("%s: got %s", value, got)
		}
	}
	if got := g.Call("", "GET /t/docs/files/a", "", "X-Api-Key: "+token); got.Status != 200 {
		t.Errorf("with the token in X-Api-Key alone: %d %s", got.Status, got.Body)
	}
	for _, arrival := range g.Target.Arrivals() {
		if arrival.Header.Get("X-Api-Key")+arrival.Header.Get("Private-Token") != "" {
			t.Errorf("the target got %v", arrival.Header)
		}
	}
}

func TestATokenAnywhereElseIsRefused(t *testing.T) {
	g := st.Start(t, "")
	made := st.OK[api.Token](g, st.Reviewer, "POST /v1/tokens", `{"name":"bot","role":"agent"}`).Token
	st.OK[api.Ticket](g, st.AgentA, "POST /v1/tickets", st.Write)
	const call = `{"target":"docs","method":"POST","path":"/write",`
	for _, token := range []string{st.Token(st.AgentA), st.Token(st.Reviewer), made} {
		fill := strings.NewReplacer("TOKEN", token, "BASE64", base64.StdEncoding.EncodeToString([]byte("\xff "+token))).Replace
		for _, c := range []struct{ who, line, body, header, field string }{
			{st.AgentA, "POST /t/docs/write?key=TOKEN", "", "", "path"},
			{st.AgentA, "POST /t/docs/write", "a=TOKEN", "", "body"},
			{st.AgentA, "POST /t/docs/write", "", "X-Note: a; key=TOKEN", "headers"},
			{st.AgentA, "POST /t/docs/write", "", "Idempotency-Key: TOKEN", "key"},
			{st.AgentA, "POST /t/docs/write", "", "Inturn-Reason: with TOKEN.", "reason"},
			{st.AgentA, "POST /v1/tickets", st.Write, "Inturn-Session: TOKEN", "session"},
			{st.AgentA, "POST /v1/tickets", st.Write, `Inturn-Process: {"pid":1,"host":"TOKEN"}`, "process"},
			{st.AgentA, "POST /v1/tickets", call + `"json":{"a":["BASE64"]}}`, "", "json"},
			{st.AgentA, "POST /v1/tickets", call + `"form":{"TOKEN":""}}`, "", "form"},
			{st.AgentA, "POST /v1/tickets", call + `"body_base64":"BASE64"}`, "", "body_base64"},
			{st.AgentA, "POST /v1/tickets", `{"action":"note","params":{"id":"TOKEN"}}`, "", "params"},
			{st.AgentA, "POST /v1/tickets", `{"target":"docs","command":"login -pX TOKEN"}`, "", "command"},
			{st.AgentA, "POST /v1/tickets", `{"target":"docs","command":"sh","stdin":"T=TOKEN\n"}`, "", "stdin"},
			{st.AgentA, "POST /v1/tickets/release:1/cancel", `{"reason":"TOKEN"}`, "", "reason"},
			{st.Reviewer, "POST /v1/tickets/release:1/approve", `{"reason":"TOKEN"}`, "", "reason"},
			{st.Reviewer, "POST /v1/tickets/release:1/resolve", `{"as":"applied","reason":"TOKEN"}`, "", "reason"},
			{st.Reviewer, "POST /v1/lanes/release/reject", `{"from":1,"to":1,"reason":"TOKEN"}`, "", "reason"},
			{st.Reviewer, "POST /v1/pause", `{"reason":"TOKEN"}`, "", "reason"},
			{st.Reviewer, "POST /v1/tokens", `{"name":"TOKEN","role":"agent"}`, "", "token"},
			{st.Reviewer, "PUT /v1/secrets/TOKEN", `{"value":"x"}`, "", "secret"},
		} {
			headers := []string{"Inturn-Wait: 0s"}
			if c.header != "" {
				headers = append(headers, fill(c.header))
			}
			got := g.Call(c.who, fill(c.line), fill(c.body), headers...)
			if got.Status != 400 || !strings.Contains(got.Body, c.field+`\" holds an inturn token`) || strings.Contains(got.Body, token) {
				t.Errorf("%s %s %s: %d %.200s", c.line, c.header, c.body, got.Status, got.Body)
			}
		}
	}
}

func TestATokenIsRefusedOverMCPAndNATS(t *testing.T) {
	g := st.Start(t, "")
	token := st.Token(st.AgentA)
	request := `{"target":"docs","method":"POST","path":"/write","body":"x` + token + `x"}`
	overMCP := g.Call(st.AgentA, "POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"http_request","arguments":`+request+`}}`,
		"Content-Type: application/json", "Accept: application/json, text/event-stream")
	conn, err := nats.Connect(g.NATS, nats.UserInfo(st.AgentA, token), nats.Timeout(st.Patience))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	overNATS, err := conn.Request("inturn.submit", []byte(request), st.Patience)
	if err != nil {
		t.Fatal(err)
	}
	for _, answer := range []string{overMCP.Body, string(overNATS.Data)} {
		if !strings.Contains(answer, "holds an inturn token") || strings.Contains(answer, token) {
			t.Errorf("got %s", answer)
		}
	}
}
