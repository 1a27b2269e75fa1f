package mcpserver_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// filler makes a call large enough for its arguments to go round the SDK.
var filler = strings.Repeat("x", 100_000)

// send makes a plain HTTP call as agent A.
func (w world) send(method, route, body string) (status int, answer string) {
	w.t.Helper()
	request := must(http.NewRequestWithContext(w.t.Context(), method, w.URL+route, strings.NewReader(body)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := bearer(w.Token(rig.AgentA)).RoundTrip(request)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestValuesAreSpelledAsInTheHTTPAPI(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		a := w.connect(w.Token(rig.AgentA))
		compare := func(tool, arguments, route string) {
			t.Helper()
			got := a.call(tool, arguments).value
			_, answer := w.send(http.MethodGet, route, "")
			var want any
			if err := json.Unmarshal([]byte(answer), &want); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-HTTP +MCP):\n%s", tool, diff)
			}
		}
		compare("list_actions", `{}`, "/v1/actions")
		compare("list_tickets", `{}`, "/v1/tickets")
		a.call("note", `{"params":{"id":"7"},"body_base64":"AP8=","reason":"<é>"}`)
		compare("wait_ticket", `{"ref":"note-7:1"}`, "/v1/tickets/note-7:1")
	})
}

func TestLargeCallsKeepTheirOwnArguments(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		a := w.connect(w.Token(rig.AgentA))
		var calls sync.WaitGroup
		for n := range 8 {
			calls.Go(func() {
				body := fmt.Sprintf(`{"z":9007199254740993,"n":%d.0,"text":"\u0041%s"}`, n, filler)
				got := a.call("note", fmt.Sprintf(`{"params":{"id":"%d"},"json":%s}`, n, body))
				stored := must(w.Client(rig.AgentA).Ticket(t.Context(), got.Ref, 0)).Request.Body
				if got.Ref != fmt.Sprintf("note-%d:1", n) || stored != body || !got.Request.Abridged {
					t.Errorf("call %d got %q with the body %.60s, abridged: %t", n, got.Ref, stored, got.Request.Abridged)
				}
			})
		}
		calls.Wait()
		a.call("write", `{"json":{},"resaon":"`+filler+`"}`, `did you mean "reason"`).is(t, "", "", true)
		a.call("write", `{"json":{},"json":"`+filler+`"}`, "given twice").is(t, "", "", true)
		a.call("write", `{"json":{"text":"`+filler+`"}}`).is(t, "prod:1", lanes.Pending, false)
	})
}

func TestALargeMessageIsStillJudgedByTheSDK(t *testing.T) {
	t.Parallel()
	w := start(t, false)
	call := func(text string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write","arguments":{"json":{"text":"` + text + `"}}}}`
	}
	for name, c := range map[string]struct {
		message string
		status  int
		says    string
	}{
		"one byte too long": {call(strings.Repeat("x", api.MaxRequestBytes+1-len(call("")))), http.StatusRequestEntityTooLarge, "larger than 8 MiB"},
		"cut short":         {strings.TrimSuffix(call(filler), "}"), http.StatusBadRequest, "malformed"},
		"another version":   {strings.Replace(call(filler), "2.0", "1.0", 1), http.StatusBadRequest, "version"},
		"an unknown tool":   {strings.Replace(call(filler), "write", "wrote", 1), http.StatusOK, "unknown tool"},
		"in a batch":        {"[" + call(filler) + "]", http.StatusOK, "prod:1"},
	} {
		if status, answer := w.send(http.MethodPost, "/mcp", c.message); status != c.status || !strings.Contains(answer, c.says) {
			t.Errorf("%s: got %d: %.200s", name, status, answer)
		}
	}
}
