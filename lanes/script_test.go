package lanes_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

var update = flag.Bool("update", false, "rewrite the scripts with what the rules give")

// TestScripts plays testdata/*.txt. A line that starts with "> " is a command, and the indented
// lines below it are what it must lead to. Each script is played for an HTTP call and an SSH
// command, and each event is also applied without its body, as an auditor would.
func TestScripts(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/*.txt")
	calls := map[string]events.Call{
		"http": {Target: "docs", Method: "POST", Path: "/write"},
		"ssh":  {Target: "web1", Command: "systemctl restart api"},
	}
	for _, path := range scripts {
		for channel, call := range calls {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txt")+"/"+channel, func(t *testing.T) {
				want, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				got := newPlayer(t, call).play(string(want))
				if *update {
					if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
						t.Fatal(err)
					}
				} else if diff := cmp.Diff(string(want), got); diff != "" {
					t.Errorf("(-script +rules):\n%s", diff)
				}
			})
		}
	}
}

type player struct {
	t             *testing.T
	call          events.Call
	now           time.Time
	ids           events.IDSource
	live, audited *lanes.Lane
	digest        string // the last that a command carried
	out           strings.Builder
}

func newPlayer(t *testing.T, call events.Call) *player {
	return &player{t: t, call: call, now: time.Unix(1_800_000_000, 0), live: lanes.NewLane("release"), audited: lanes.NewLane("release")}
}

func (p *player) play(script string) string {
	for line := range strings.Lines(script) {
		if !strings.HasPrefix(line, "  ") {
			p.out.WriteString(line)
		}
		if command, ok := strings.CutPrefix(line, "> "); ok {
			p.run(strings.Fields(command))
		}
	}
	return p.out.String()
}

func (p *player) say(format string, args ...any) { fmt.Fprintf(&p.out, "  "+format+"\n", args...) }

// words are a command's arguments: perhaps a ticket, then flags and NAME=VALUE pairs.
type words struct {
	ticket uint64
	pairs  map[string]string
}

func parseWords(args []string) words {
	w := words{pairs: map[string]string{}}
	for _, arg := range args {
		if n, err := strconv.ParseUint(arg, 10, 64); err == nil {
			w.ticket = n
		} else {
			name, value, _ := strings.Cut(arg, "=")
			w.pairs[name] = value
		}
	}
	return w
}

func (w words) has(name string) bool { _, ok := w.pairs[name]; return ok }

func (w words) text(name, otherwise string) string {
	if w.has(name) {
		return w.pairs[name]
	}
	return otherwise
}

func (w words) number(name string, otherwise int) int {
	if n, err := strconv.Atoi(w.pairs[name]); err == nil {
		return n
	}
	return otherwise
}

func pseudonym(name string) (s events.Pseudonym) {
	copy(s[:], name)
	return s
}

func actor(name string) lanes.Actor {
	return lanes.Actor{Name: name, Via: "test", Pseudonym: pseudonym(name)}
}

func reviewer(giver events.Pseudonym) (lanes.Verdict, bool) {
	return lanes.Verdict{By: actor(strings.TrimRight(string(giver[:]), "\x00"))}, true
}

func (w words) duration(name string) time.Duration {
	d, _ := time.ParseDuration(w.pairs[name])
	return d
}

func (p *player) run(args []string) {
	w := parseWords(args[1:])
	switch args[0] {
	case "lane":
		p.live, p.audited = lanes.NewLane(args[1]), lanes.NewLane(args[1])
	case "after":
		d, _ := time.ParseDuration(args[1])
		p.now = p.now.Add(d)
	case "restart":
		var open []*lanes.Ticket
		for t := range p.live.Tickets(0) {
			open = append(open, t)
		}
		p.live = lanes.Restore(p.live.Meta, open)
	case "open":
		for t := range p.live.Tickets(0) {
			p.say("%d is %s", t.Number, t.State)
		}
		p.say("%d open", p.live.Len())
	case "forge":
		p.forge(events.Kind(args[1]), parseWords(args[2:]))
	default:
		p.decide(p.command(args[0], w))
	}
}

func (p *player) command(name string, w words) lanes.Command {
	by := actor(w.text("by", "lead"))
	verdict := lanes.Verdict{By: by, Ticket: w.ticket, Digest: w.pairs["digest"]}
	if t := p.live.Ticket(uint64(w.number("digest", 0))); t != nil {
		verdict.Digest = t.Digest()
	}
	if w.has("same-digest") {
		verdict.Digest = p.digest
	}
	if verdict.Digest != "" {
		p.digest = verdict.Digest
	}
	commands := map[string]lanes.Command{
		"submit":        p.admit(w),
		"show":          lanes.Show{By: by, UpTo: w.ticket},
		"approve":       lanes.Approve{Verdict: verdict, SessionOver: w.has("session-over"), For: w.duration("for")},
		"apply-grants":  lanes.ApplyJobGrants{Reviewers: reviewer, Most: 100, Charge: func(uint64) ([]events.Charge, bool) { return nil, true }},
		"revoke-grants": lanes.RevokeGrants{By: by, Ticket: w.ticket},
		"reject":        lanes.Reject{Verdict: verdict},
		"cancel":        lanes.Cancel{Verdict: verdict},
		"resolve":       lanes.Resolve{Verdict: verdict, As: events.Resolution(w.pairs["as"])},
		"withdraw":      lanes.Withdraw{Ticket: w.ticket},
		"dispatch":      lanes.Dispatch{Ticket: w.ticket},
		"report":        p.report(w),
		"preview":       lanes.AddPreview{Ticket: w.ticket, Preview: &events.Preview{State: "first"}},
		"reopen":        lanes.Reopen{Ticket: w.ticket, Preview: &events.Preview{State: "changed"}},
		"check": lanes.RecordCheck{Ticket: w.ticket, Finding: lanes.Finding{
			Outcome: events.Outcome(w.pairs["outcome"]), Check: &events.Check{Definition: w.pairs["definition"]}, NamesTicket: w.has("ref"),
		}},
		"tick":    lanes.Tick{},
		"pause":   lanes.SetPause{By: by, Paused: true},
		"resume":  lanes.SetPause{By: by},
		"erase":   lanes.Erase{By: by, Ticket: w.ticket},
		"recover": lanes.Recover{By: by, LastPosition: uint64(w.number("position", 0)), LastTicket: uint64(w.number("last", 0))},
	}
	if commands[name] == nil {
		p.t.Fatalf("no command %q", name)
	}
	return commands[name]
}

func (p *player) admit(w words) lanes.Admit {
	hour := events.Duration(time.Hour)
	a := &events.Admission{Call: p.call, Fingerprint: p.call.Fingerprint(), Policy: events.Policy{
		Approval: events.Approval(w.text("approval", "ask")), Quorum: w.number("quorum", 1), Read: p.live.Unordered(), NoGrant: w.has("no-grant"),
		Preview: w.has("preview"),
		Expires: hour, StaleAfter: 4 * hour, GrantFor: hour, Attempts: w.number("attempts", 1), RetryWindow: hour,
	}}
	if w.has("reviewers") {
		a.Policy.Reviewers = strings.Split(w.pairs["reviewers"], ",")
	}
	if w.has("idempotent") {
		a.Call.IdempotencyHeader = "Idempotency-Key"
	}
	if w.has("scope") {
		a.Session = &events.Session{ID: "session"}
	}
	return lanes.Admit{
		By: actor(w.text("by", "agent")), Admission: a, Reviewers: reviewer,
		Request: pseudonym("request"), Scope: pseudonym(w.pairs["scope"]), Floor: uint64(w.number("floor", 0)),
	}
}

func (p *player) report(w words) lanes.Report {
	report := lanes.Report{Ticket: w.ticket}
	if t := p.live.Ticket(w.ticket); t != nil {
		report.Attempt = t.Attempt
	}
	for word, evidence := range map[string]events.Evidence{
		"succeeded": {Outcome: events.Succeeded}, "refused": {Outcome: events.Failed}, "lost": {Outcome: events.Unknown},
		"unsent": {Outcome: events.Failed, Unsent: true}, "working": {Poll: &events.Poll{Path: "/jobs/1"}},
		"limited": {Outcome: events.Failed, Refused: true, Result: &events.Result{Status: 429}},
	} {
		if w.has(word) {
			report.Evidence = evidence
		}
	}
	report.Evidence.RetryAfter, _ = time.ParseDuration(w.pairs["retry-after"])
	return report
}

func (p *player) decide(c lanes.Command) {
	decided, err := lanes.Decide(p.live, c, p.now)
	if err != nil {
		p.say("refused: %v", err)
	}
	for _, e := range decided {
		e.ID = p.ids.Next(p.now)
		line := describe(e)
		for lane, seen := range map[*lanes.Lane]*events.Event{p.live: e, p.audited: {Header: e.Header}} {
			tickets, err := lane.Apply(seen)
			if err != nil {
				p.t.Fatalf("Apply refuses what Decide gave: %v", err)
			}
			if lane == p.live && e.Kind == events.AttemptEnded {
				line += fmt.Sprint(" pause=", tickets[0].RetryAt().Sub(e.Time))
			}
			if lane == p.live && len(tickets) == 1 && tickets[0].FreesKey() {
				line += " frees-key"
			}
		}
		p.say("%s", line)
	}
}

// forge offers the auditor an event that no command led to. The lane stays as it is.
func (p *player) forge(kind events.Kind, w words) {
	e := &events.Event{Header: events.Header{
		ID: p.ids.Next(p.now), Lane: w.text("lane", p.audited.Name), Position: uint64(w.number("position", int(p.audited.Position)+1)),
		Kind: kind, Ticket: w.ticket, Attempt: w.number("attempt", 1), Read: w.has("read"), Link: uint64(w.number("link", 0)),
		Outcome: events.Outcome(w.pairs["outcome"]), Resolution: events.Resolution(w.pairs["as"]),
		By: pseudonym(w.text("by", "lead")), Request: pseudonym(w.text("request", "request")), LastTicket: uint64(w.number("floor", 0)),
	}}
	if _, err := p.audited.Copy().Apply(e); err != nil {
		p.say("illegal: %v", err)
	} else {
		p.say("legal")
	}
}

func describe(e *events.Event) string {
	line := string(e.Kind)
	if e.Ticket != 0 {
		line = fmt.Sprint(e.Ticket, " ", line)
	}
	if e.Kind == events.Recovered {
		line += fmt.Sprint(" position=", e.Position)
	}
	for _, field := range []string{
		fmt.Sprint("attempt=", e.Attempt), fmt.Sprint("outcome=", e.Outcome), fmt.Sprint("as=", e.Resolution),
		fmt.Sprint("waiting_for=", e.WaitingFor), fmt.Sprint("link=", e.Link), "via=" + e.Via,
	} {
		if _, value, _ := strings.Cut(field, "="); value != "" && value != "0" && value != "test" {
			line += " " + field
		}
	}
	return line
}
