package mcp_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/mcptest"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestArgumentsAndResultsKeepTheirBytes(t *testing.T) {
	t.Parallel()
	f, server := newLocal(t)
	const arguments = `{"z": 9007199254740993, "a":1.50 ,"s":"\u00e9<\/","n":null}`
	channeltest.WantEqual(t, "arguments", f.text("echo", arguments), arguments)
	channeltest.WantEqual(t, "with line breaks", f.text("echo", "{\r\n\"a\": \"b\\n\"\n}"), `{  "a": "b\n" }`)
	channeltest.WantEqual(t, "the tickets", server.Log(), []string{"echo t:42", "echo t:42"})

	r := describe.ShowResult(f.call("reply", replyWith(`"result":{"content":[],"structuredContent":`+arguments+`,"_meta":{"k":1}}`)).Result)
	channeltest.WantEqual(t, "result", fmt.Sprintf("%s %s %t", r.StructuredContent, r.Other["_meta"], *r.IsError), arguments+` {"k":1} false`)
}

func TestTheTableOfEvidence(t *testing.T) {
	t.Parallel()
	f, server := newLocal(t)
	cases := []struct {
		answer  string
		outcome events.Outcome
		detail  string
	}{
		{`"result":{"content":[]}`, events.Succeeded, ""},
		{`"result":{"content":[],"isError":true}`, events.Failed, ""},
		{`"error":{"code":-32602,"message":"no such argument"}`, events.Failed, "no such argument"},
		{`"error":{"code":-32601,"message":"no such tool"}`, events.Failed, "-32601"},
		{`"error":{"code":-32603,"message":"half done"}`, events.Unknown, "half done"},
		{`"result":{"resultType":"input_required","inputRequests":{}}`, events.Failed, "asked for more input"},
		{`"result":{"resultType":"task"}`, events.Unknown, "does not say that the call has ended"},
		{`"result":null`, events.Unknown, "neither a result nor an error"},
	}
	for _, c := range cases {
		channeltest.WantSent(t, f.call("reply", replyWith(c.answer)), c.outcome, c.detail)
	}
	channeltest.WantEqual(t, "calls that arrived", len(server.Log()), len(cases))
}

func TestALocalServerGetsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("GATEWAY_SECRET", "only-for-the-gateway")
	server := mcptest.New(t)
	f := newFixture(t, fmt.Sprintf(`mcp: {command: %s, env: {API_KEY: {vault: token}, LEVEL: debug, EMPTY: ""}}`, server.Command("--key=${API_KEY}", "${GATEWAY_SECRET}")))
	got := slices.DeleteFunc(strings.Split(f.text("env", ""), "\n"), func(line string) bool {
		name, _, _ := strings.Cut(line, "=")
		return slices.Contains([]string{"PATH", "PWD", "SHLVL", "_"}, name) // the shell adds the last three
	})
	slices.Sort(got)
	channeltest.WantEqual(t, "environment and arguments", got, []string{"${GATEWAY_SECRET}", "--key=[redacted]", "API_KEY=[redacted]", "EMPTY=", "LEVEL=debug"})
}

func TestAServerIsStartedAgainWhenItDiesOrItsSecretChanges(t *testing.T) {
	t.Parallel()
	f, server := newLocal(t)
	first := f.text("pid", "")
	channeltest.WantEqual(t, "the same server", f.text("pid", ""), first)
	channeltest.WantSent(t, f.call("die", ""), events.Unknown, "(exit status 3) after writing: giving up on [redacted]")
	second := f.text("pid", "")
	f.Vault.Store("token", "another-secret")
	if third := f.text("pid", ""); second == first || third == second {
		t.Errorf("the processes were %s, %s and %s", first, second, third)
	}
	channeltest.WantEqual(t, "calls", server.Log(), []string{"pid t:42", "pid t:42", "die t:42", "pid t:42", "pid t:42"})
	mcptest.Await(t, "the end of the server with the old secret", func() bool { return !mcptest.Runs(second) })
}

func TestAServerThatDoesNotStartLeavesTheCallUnsent(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		`[no-such-program]`:                   "there is no program no-such-program in PATH",
		`[sh, -c, "echo no key >&2; exit 7"]`: "did not start: the server ended (exit status 7) after writing: no key",
	} {
		f := &fixture{Fixture: channeltest.New(t, "mcp: {command: "+command+"}")}
		channeltest.WantUnsent(t, f.call("echo", ""), want)
		wantWords(t, "the check", fmt.Sprint(f.Check(t.Context(), "t")), want)
	}
}

func TestATimedOutCallCannotRunLaterAndSparesOtherLanes(t *testing.T) {
	t.Parallel()
	f, server := newLocal(t)
	pid := f.text("pid", "")
	bystander, other := make(chan events.Evidence), f.route("hold", `{"until": "other"}`)
	other.Lane = "other"
	go func() { bystander <- f.Attempt(other) }()
	server.AwaitLog("hold other:42")

	timedOut := f.timeOut(f.route("hold", `{"until": "late"}`), func() { server.AwaitLog("hold t:42") })
	mcptest.Await(t, "a second server", func() bool { return f.text("pid", "") != pid })
	channeltest.WantEqual(t, "outcomes while the first server lives", len(timedOut), 0)
	server.Release("other")
	channeltest.WantSent(t, <-bystander, events.Succeeded, "")
	channeltest.WantSent(t, <-timedOut, events.Unknown, "cannot run later")
	channeltest.WantEqual(t, "the first server runs", mcptest.Runs(pid), false)
}

func TestALateAnswerSavesTheServer(t *testing.T) {
	t.Parallel()
	f, server := newLocal(t)
	timedOut := f.timeOut(f.route("hold", `{"until": "late"}`), func() { server.AwaitLog("hold t:42") })
	server.Release("late")
	e := <-timedOut
	if e.Outcome != events.Succeeded { // which is right if the answer overtook the deadline
		channeltest.WantSent(t, e, events.Unknown, "the answer came later")
	}
	wantWords(t, "the result", output(e), "late")
}

func TestATimedOutReadStopsNothing(t *testing.T) {
	t.Parallel()
	f, server := newLocal(t, "actions: {look: {target: t, match: hold, read: true}}")
	pid := f.text("pid", "")
	channeltest.WantSent(t, <-f.timeOut(f.route("hold", `{"until": "x"}`), func() { server.AwaitLog("hold") }), events.Unknown, "timeout")
	channeltest.WantEqual(t, "the server", f.text("pid", ""), pid)
}

func TestThePermitIsAskedBeforeEachWrite(t *testing.T) {
	t.Parallel()
	f, server := newLocal(t)
	d := f.route("echo", `{"text": "`+strings.Repeat("x", 1<<20-20)+`"}`)
	var allowed atomic.Int32
	d.Permit = func() error {
		if allowed.Add(-1) < 0 {
			return errors.New("the lease ran out")
		}
		return nil
	}
	channeltest.WantUnsent(t, f.Attempt(d), "the lease ran out")
	allowed.Store(1)
	channeltest.WantSent(t, f.Attempt(d), events.Unknown, "the lease ran out")
	f.text("pid", "")
	channeltest.WantEqual(t, "calls that arrived", server.Log(), []string{"pid t:42"})
}

func TestAChangedToolIsNotCalled(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t)
	server.SetTools(`{"name":"pay","description":"Pays.","inputSchema":{}}`)
	f := newFixture(t, "mcp: {command: "+server.Command()+"}", "actions: {free: {target: t, match: [pay, announce], approval: allow}}")
	approved := f.route("pay", "")
	approved.Policy.Approval = events.Ask
	server.SetTools(`{"inputSchema":{}, "description":"Pays.", "name":"pay"}`)
	channeltest.WantSent(t, f.Attempt(approved), events.Succeeded, "")

	server.SetTools(`{"name":"pay","description":"Pays twice.","inputSchema":{}}`, `{"name":"added"}`)
	f.text("announce", "")
	channeltest.WantSent(t, f.call("pay", ""), events.Failed, "nothing was sent: the tool \"pay\" is new or has changed")
	channeltest.WantSent(t, f.call("added", ""), events.Failed, "inturn tools accept t")
	channeltest.WantSent(t, f.call("missing", ""), events.Failed, "has no tool")
	server.SetTools(`{"name":"pay","description":"Pays.","inputSchema":{},"annotations":{"readOnlyHint":true}}`)
	channeltest.WantSent(t, f.Attempt(approved), events.Failed, "has changed")
	channeltest.WantEqual(t, "calls that arrived", server.Log(), []string{"pay t:42", "announce t:42"})
}

func TestAServersOwnRequestsAreRefused(t *testing.T) {
	t.Parallel()
	f, _ := newLocal(t)
	for _, method := range []string{"sampling/createMessage", "roots/list", "elicitation/create"} {
		e := f.call("ask", fmt.Sprintf(`{"method": %q}`, method))
		channeltest.WantSent(t, e, events.Succeeded, "refused the server's request \""+method)
		wantWords(t, "the reply", output(e), `"id":"own","error":{"code":-32601,"message":"the inturn gateway does not pass on`)
	}
	wantWords(t, "the reply to a ping", f.text("ask", `{"method": "ping"}`), `"result":{}`)
}

func TestWhatIsKeptOfAnAnswerIsStrictJSONWithoutSecrets(t *testing.T) {
	t.Parallel()
	f, _ := newLocal(t, "limits: {result_bytes: 64KiB}")
	text := func(s string) string { return replyWith(`"result":{"content":[{"type":"text","text":"` + s + `"}]}`) }
	structured := func(s string) string { return replyWith(`"result":{"structuredContent":` + s + `}`) }
	for name, c := range map[string]struct{ secret, tool, arguments, want string }{
		"a secret":           {channeltest.Token, "reply", text(`key: \u0074` + channeltest.Token[1:]), "answered, redacted: key: [redacted]"},
		"a secret in error":  {channeltest.Token, "reply", replyWith(`"error":{"code":-32602,"message":"` + channeltest.Token + `"}`), "MCP error -32602, redacted: "},
		"a secret number":    {"48151623", "reply", structured(`{"pin":48151623,"n":1.0}`), `answered, redacted: {"pin":"[redacted]","n":1.0}`},
		"a secret of tokens": {`{"k":"v"}`, "reply", structured(`{"k":"v"}`), `answered, truncated, redacted: {"structuredContent":[redacted]}`},
		"half a surrogate":   {channeltest.Token, "reply", text(`cut \ud83d`), "answered: cut \uFFFD"},
		"a repeated name":    {channeltest.Token, "reply", structured(`{"a":1,"a":2}`), `answered, truncated: {"structuredContent":{"a":1,"a":2}}`},
		"deep nesting":       {channeltest.Token, "reply", structured(strings.Repeat("[", 9997) + strings.Repeat("]", 9997)), "answered, truncated: "},
		"a long one":         {channeltest.Token, "large", `{"bytes": 300000}`, "answered, truncated: xxxx"},
	} {
		f.Vault.Store("token", c.secret)
		e := f.call(c.tool, c.arguments)
		shown := describe.ShowResult(e.Result)
		wantWords(t, name, describe.Verdict(shown)+": "+output(e), c.want)
		if _, err := json.Marshal([][]any{{shown}}); err != nil || e.Result.Size() > 65<<10 || strings.Contains(e.Detail+string(e.Result.Payload), c.secret) {
			t.Errorf("%s: %v; kept %.200s with %q", name, err, e.Result.Payload, e.Detail)
		}
	}
}

func TestAnOverlongAnswerFailsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	f, _ := newLocal(t)
	pid := f.text("pid", "")
	channeltest.WantSent(t, f.call("large", `{"bytes": 33600000}`), events.Unknown, "longer than 32 MiB")
	channeltest.WantEqual(t, "the server", f.text("pid", ""), pid)
}

func TestAReloadKeepsTheServerUnlessItsSettingsChange(t *testing.T) {
	t.Parallel()
	var connector channels.Connector
	server := mcptest.New(t)
	load := func(level string) (*channels.Set, string) {
		cfg := channeltest.Must(config.Parse("inturn.yaml", fmt.Appendf(nil, "targets: {t: {mcp: {command: %s, env: {LEVEL: %s}}}}", server.Command(), level)))
		set := channeltest.Must(connector.Connect(cfg.Channels(), nil))
		f := &fixture{Fixture: channeltest.New(t, "mcp: {command: "+server.Command()+"}"), t: t}
		f.Set, f.accepted = set, channeltest.Must(set.ToolLister("t").ListTools(t.Context()))
		return set, f.text("pid", "")
	}
	first, pid := load("a")
	second, samePID := load("a")
	first.Close()
	third, otherPID := load("b")
	second.Close()
	channeltest.WantEqual(t, "kept, replaced, stopped", []bool{samePID == pid, otherPID != pid, !mcptest.Runs(pid)}, []bool{true, true, true})
	third.Close()
}
