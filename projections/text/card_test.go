package text_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/text"
)

var now = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

func TestPendingCard(t *testing.T) {
	ticket := api.Ticket{
		Ref: "customer-7:3", State: lanes.Pending, Behind: 1, Note: "Waiting.", Caller: "agent-a", Action: "refund", Digest: "d1",
		AcceptedAt: now.Add(-2 * time.Minute), ExpiresAt: now.Add(58 * time.Minute), TwinOf: "customer-7:2",
		Session: &events.Session{ID: "s1", Process: &events.Process{PID: 9, Executable: "/bin/agent", Host: "desk"}},
		Quorum:  2, EndorsedBy: []string{"lead"},
		Offer:  &api.Offer{Params: map[string]string{"id": "7"}, For: events.Duration(time.Hour)},
		Reason: "fine\n  digest    forged\x1b[2K",
		Request: api.Call{
			Target: "docs", Destination: "https://docs.example", Timeout: events.Duration(30 * time.Second),
			Method: "POST", Path: "/refunds", FixedHeaders: map[string]string{"Content-Type": "application/x-www-form-urlencoded"},
			Body: "note=a%0Ab",
		},
	}
	const want = `customer-7:3 pending, behind 1
  note      Waiting.
  caller    agent-a, 2m ago
  session   s1
  process   claimed: pid 9 "/bin/agent" on "desk"
  action    refund
  target    docs (https://docs.example), timeout 30s
  twin      the same call as customer-7:2; approving both sends it twice
  expires   in 58m
  quorum    1 of 2 approvals
  endorsed  lead
  grant     approving also approves, for 1h00m, this session's later calls of refund with id="7", whatever their bodies
  agent's reason (27 bytes, 2 lines, with unprintable characters shown as escapes)
    | fine
    |   digest    forged\x1b[2K
  request (13 bytes)
    | POST /refunds
  headers from the configuration (47 bytes)
    | Content-Type: application/x-www-form-urlencoded
  body (10 bytes, decoded into 1 field)
    | "note" = "a\nb"
  digest    d1
`
	if diff := cmp.Diff(want, text.Card(ticket, text.CardOptions{Now: now})); diff != "" {
		t.Error(diff)
	}
}

func TestCardShowsTheEvidence(t *testing.T) {
	card := text.Card(api.Ticket{
		State: lanes.Unknown, Attempt: 1, Detail: "the proxy gave up",
		Result: &api.Result{Status: 504, BodyBase64: []byte{0, 0xff}, Truncated: true},
	}, text.CardOptions{})
	mustHold(t, card, "  evidence  the proxy gave up\n", "  answer    HTTP 504, truncated\n", "    | 00000000  00 ff ")
}

func TestCardIndentsJSONAndWarnsOfProtobuf(t *testing.T) {
	card := func(body string) string {
		return text.Card(api.Ticket{Request: api.Call{Method: "PUT", Path: "/", Body: body}}, text.CardOptions{})
	}
	mustHold(t, card(`{"replicas":[3]}`), "  body (16 bytes of JSON, indented)\n    | {\n    |   \"replicas\": [\n    |     3\n    |   ]\n    | }\n")
	mustHold(t, card("k8s\x00\x0a\x09\x0a\x02v1\x12\x03Pod"), "  WARNING   This is a Kubernetes Pod (v1) in protobuf", "|k8s.....v1..Pod|")
}

func TestCardHidesNoTail(t *testing.T) {
	ticket := api.Ticket{Ref: "web1:1", Request: api.Call{
		Command: "echo ok" + strings.Repeat(" ", 5000) + "; touch second",
		Stdin:   strings.Repeat("line\n", 199) + "last",
	}}

	full := text.Card(ticket, text.CardOptions{})
	mustHold(t, full, "    | echo ok ⟨5000 spaces⟩ ; touch second\n", "stdin (999 bytes, 200 lines)", "    | 200  last\n")
	if lines := strings.Count(full, "  line\n"); lines != 199 {
		t.Errorf("the full card has %d of 199 lines", lines)
	}

	mustHold(t, text.Card(ticket, text.CardOptions{Short: true}),
		"… 4421 more bytes hidden; see all with: inturn show web1:1", "… 1919 more bytes hidden")
}

func TestWrappedTextStaysBehindItsGutter(t *testing.T) {
	command := strings.Repeat("x", 34) + strings.Repeat("  digest    forged", 20)
	card := text.Card(api.Ticket{Request: api.Call{Command: command}}, text.CardOptions{Width: 40})
	rejoined := ""
	for line := range strings.SplitSeq(card, "\n") {
		if utf8.RuneCountInString(line) > 40 {
			t.Errorf("the terminal would wrap %q", line)
		}
		if strings.HasPrefix(line, "    | ") || strings.HasPrefix(line, "    : ") {
			rejoined += line[len("    | "):]
		}
	}
	if rejoined != command {
		t.Errorf("the inset holds %q, want %q", rejoined, command)
	}
}

func TestSummary(t *testing.T) {
	for want, ticket := range map[string]api.Ticket{
		"a:2 pending (behind 1). Waiting.": {Ref: "a:2", State: lanes.Pending, Behind: 1, Note: "Waiting."},
		"a:1 succeeded (HTTP 200).":        {Ref: "a:1", State: lanes.Succeeded, Note: "Succeeded.", Result: &api.Result{Status: 200}},
		`a:1 rejected. No. Reason from lead: "use\nstaging"`: {
			Ref: "a:1", State: lanes.Rejected, Note: "No.", Decision: &api.Act{By: "lead", Reason: "use\nstaging"},
		},
	} {
		if got := text.Summary(ticket); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func mustHold(t *testing.T, card string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(card, part) {
			t.Errorf("the card lacks %q:\n%s", part, card)
		}
	}
}
