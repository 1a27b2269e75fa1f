package mcpserver_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

func TestTheRaceArrivesInTicketOrder(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		a, b, reviewer := w.connect(w.Token(rig.AgentA)), w.connect(w.Token(rig.AgentB)), w.Client(rig.Reviewer)
		const write = `{"target":"docs","method":"POST","path":"/write","json":{"z":9007199254740993,"a":1.0}}`
		a.call("http_request", write, "not an error", "wait_ticket").is(t, "prod:1", lanes.Pending, false)
		a.call("http_request", write, `new "key"`).is(t, "prod:1", lanes.Pending, false)
		b.call("write", `{"json":{"value":"B"}}`).is(t, "prod:2", lanes.Pending, false)

		must(reviewer.Approve(t.Context(), "prod:2", api.Decision{}))
		b.call("wait_ticket", `{"ref":"prod:2","wait":"10ms"}`, "waiting for 1").is(t, "prod:2", lanes.Approved, false)
		must(reviewer.Approve(t.Context(), "prod:1", api.Decision{}))
		b.call("wait_ticket", `{"ref":"prod:2"}`, "HTTP 200", `"arrival":2`).is(t, "prod:2", lanes.Succeeded, false)

		if diff := cmp.Diff([]uint64{1, 2}, w.docs.Tickets("prod")); diff != "" {
			t.Fatal(diff)
		}
		if body := string(w.docs.Arrivals()[0].Body); !strings.Contains(body, `"z":9007199254740993,"a":1.0`) {
			t.Errorf("the body arrived as %s", body)
		}
		if via := must(w.Journal(t.Context(), "prod"))[0].Via; via != "mcp" {
			t.Errorf("accepted via %q", via)
		}
	})
}

func TestAnAllowedCallAnswersWithItsResultOrItsTicket(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		a := w.connect(w.Token(rig.AgentA))
		w.web1.Handle(func(target.Arrival) target.Answer { return target.Answer{Stdout: []byte{0, 0xff, 0xfe, 0x80}} })
		const restart = `{"target":"web1","command":"systemctl restart api"}`
		a.call("ssh_exec", restart, "AP/+gA==").is(t, "web1:1", lanes.Succeeded, false)
		a.call("wait_ticket", `{"ref":"web1:1"}`, "exit status 0", "AP/+gA==").is(t, "web1:1", lanes.Succeeded, false)
		a.call("ssh_exec", restart, "AP/+gA==").is(t, "web1:2", lanes.Succeeded, false) // its answer was had, so this is a new call
		const keyed = `{"params":{"unit":"api"},"key":"again"}`
		a.call("restart", keyed, "AP/+gA==").is(t, "web1:3", lanes.Succeeded, false)
		a.call("restart", keyed, `new "key"`, "AP/+gA==").is(t, "web1:3", lanes.Succeeded, false)

		release := w.docs.Hold(target.Any)
		defer release()
		a.call("note", `{"params":{"id":"7"},"body":"x","json":null}`, "wait_ticket").is(t, "note-7:1", lanes.Dispatched, false)
	})
}

func TestABadEndSaysWhatToDo(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		a := w.connect(w.Token(rig.AgentA))
		a.call("write", `{"json":{"n":1}}`)
		must(w.Client(rig.Reviewer).Reject(t.Context(), "prod:1", api.Decision{Reason: "use staging"}))
		a.call("wait_ticket", `{"ref":"prod:1"}`, "use staging", "Do not repeat").is(t, "prod:1", lanes.Rejected, true)

		a.call("write", `{"json":{"n":2}}`)
		w.connect(w.Token(rig.AgentB)).call("cancel_ticket", `{"ref":"prod:2"}`).is(t, "", "", true)
		a.call("cancel_ticket", `{"ref":"prod:2"}`).is(t, "prod:2", lanes.Cancelled, false)

		w.docs.LoseAnswer(target.Any)
		a.call("note", `{"params":{"id":"7"}}`)
		a.call("wait_ticket", `{"ref":"note-7:1"}`, "Do not repeat", "resolve").is(t, "note-7:1", lanes.Unknown, true)
		a.call("list_tickets", `{"state":"open"}`, "1 ticket.", "note-7:1 unknown: docs PUT /notes/7")
		a.call("list_tickets", `{"limit":2}`, "2 tickets.", "cursor")
	})
}

func TestBadArgumentsTakeNoTicket(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		a := w.connect(w.Token(rig.AgentA))
		for _, bad := range [][3]string{
			{"write", `{"json":"{\"value\":1}"}`, "not a string"},
			{"note", `{"params":{"id":"7"},"json":"{}"}`, "not a string"},
			{"write", `{"json":{},"resaon":"x"}`, `did you mean "reason"`},
			{"write", `{"json":{},"action":"note"}`, `no argument "action"`},
			{"note", `{"id":"7"}`, `write {"params": {"id"`},
			{"note", `{"params":{"id":7}}`, "must be a string"},
			{"note", `{}`, `needs the argument "params"`},
			{"http_request", `{"target":"web1","command":"true"}`, `no argument "command"`},
			{"http_request", `{"target":"docs","method":"DELETE","path":"/all"}`, "no ticket was taken"},
			{"wait_ticket", `{"ref":"prod"}`, "not a ref"},
			{"wait_ticket", `{"ref":"prod:1","wait":5}`, "duration"},
			{"wait_ticket", `{"ref":"prod:1"}`, "prod:1"},
			{"list_tickets", `[]`, "must be a JSON object"},
		} {
			a.call(bad[0], bad[1], bad[2]).is(t, "", "", true)
		}
		a.call("list_tickets", `null`, "0 tickets")
	})
}

func TestToolsFollowTheAgentsCatalog(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		builtIn := []string{"cancel_ticket", "http_request", "list_actions", "list_tickets", "ssh_exec", "wait_ticket"}
		actions := func(m model) string {
			names := slices.Sorted(maps.Keys(m.tools()))
			return fmt.Sprint(len(names), slices.DeleteFunc(names, func(name string) bool { return slices.Contains(builtIn, name) }))
		}
		limited := must(w.Client(rig.Reviewer).CreateToken(t.Context(), api.NewToken{Name: "bot", Role: events.Agent, Actions: []string{"note"}}))
		a, bot := w.connect(w.Token(rig.AgentA)), w.connect(limited.Token)
		if diff := cmp.Diff([]string{"9 [note restart write]", "7 [note]"}, []string{actions(a), actions(bot)}); diff != "" {
			t.Error(diff)
		}
		bot.call("list_actions", `{}`, "1 action", "note: Calls PUT /notes/{id} on docs")

		schema := string(must(json.Marshal(a.tools()["note"].InputSchema, json.Deterministic(true))))
		for _, want := range []string{`"required":["params"]`, `"required":["id"]`, `"additionalProperties":false`} {
			if !strings.Contains(schema, want) {
				t.Errorf("the schema lacks %s: %s", want, schema)
			}
		}

		if err := w.WriteConfig(strings.Replace(fmt.Sprintf(config, w.docs.URL, w.web1.Addr), "restart:", "bounce:", 1)); err != nil {
			t.Fatal(err)
		}
		w.Signal(syscall.SIGHUP)
		if err := rig.Await(t.Context(), "the renamed tool", func() (bool, error) { return actions(a) == "9 [bounce note write]", nil }); err != nil {
			t.Error(err)
		}

		if err := w.Client(rig.Reviewer).RevokeToken(t.Context(), "bot"); err != nil {
			t.Fatal(err)
		}
		if result, err := bot.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_tickets"}); err == nil && !result.IsError {
			t.Error("a revoked token still works")
		}
	})
}

func TestOnlyAgentsConnectInEveryProtocolVersion(t *testing.T) {
	onBothTransports(t, func(t *testing.T, w world) {
		for name, token := range map[string]string{"a reviewer": w.Token(rig.Reviewer), "a stranger": "wrong"} {
			if session, err := w.dial(token, nil); err == nil {
				session.Close()
				t.Errorf("%s connected", name)
			}
		}
		for _, version := range mcp.SupportedProtocolVersions() {
			session := must(w.dial(w.Token(rig.AgentA), &mcp.ClientSessionOptions{ProtocolVersion: version}))
			if got := session.InitializeResult().ProtocolVersion; got != version {
				t.Errorf("asked for %s and got %s", version, got)
			}
			model{session, t}.call("write", `{"json":{},"key":"k"}`).is(t, "prod:1", lanes.Pending, false)
			session.Close()
		}
	})
}

func TestStdioOutlastsARestartAndEndsItsSession(t *testing.T) {
	t.Parallel()
	w := start(t, true)
	a := w.connect(w.Token(rig.AgentA))
	session := a.call("write", `{"json":{}}`).Session

	w.Kill()
	late := w.connect(w.Token(rig.AgentB))
	late.call("list_actions", `{}`, "cannot reach the gateway").is(t, "", "", true)
	waited := make(chan reply)
	go func() { waited <- a.call("wait_ticket", `{"ref":"prod:1","wait":"45s"}`) }()
	if err := w.Start(t.Context()); err != nil {
		t.Error(err)
	}
	must(w.Client(rig.Reviewer).Approve(t.Context(), "prod:1", api.Decision{}))
	(<-waited).is(t, "prod:1", lanes.Succeeded, false)
	late.call("write", `{"json":{}}`).is(t, "prod:2", lanes.Pending, false)

	if err := a.Close(); err != nil {
		t.Error(err)
	}
	err := rig.Await(t.Context(), "the session's end", func() (bool, error) {
		control, err := w.Client(rig.Reviewer).Activity(t.Context(), api.ActivityQuery{Lane: events.ControlLane})
		return slices.ContainsFunc(control.Events, func(e api.Event) bool { return e.Event == events.SessionEnded && e.Session == session.ID }), err
	})
	if err != nil {
		t.Error(err)
	}
}
