package text_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections/text"
)

func TestVisible(t *testing.T) {
	for given, want := range map[string]string{
		`plain "é" 日本 \ 🙂`:          `plain "é" 日本 \ 🙂`,
		"a\nb\r\tc":                 `a\nb\r\tc`,
		"\x1b[2K\x00\x7f":           `\x1b[2K\x00\x7f`,
		"\u009b2K":                  `\u009b2K`,
		"\u202eabc\u2066":           `\u202eabc\u2066`,
		"a\u200bb\ufeff\u00ad":      `a\u200bb\ufeff\u00ad`,
		"rm\u00a0-r\u2028":          `rm\u00a0-r\u2028`,
		"\u3164\u2800\ufe0f\u034f":  `\u3164\u2800\ufe0f\u034f`,
		"\U000e0041\U000e0100":      `\U000e0041\U000e0100`,
		"\xff\xc3 \ufffd is a sign": `\xff\xc3 ` + "\ufffd is a sign",
	} {
		if got := text.Visible(given); got != want {
			t.Errorf("Visible(%+q) = %s, want %s", given, got, want)
		}
	}
	if got, want := text.Lines("a\tb\r\nc\rd\x1b\n"), "a\tb\nc\\rd\\x1b\n"; got != want {
		t.Errorf("Lines gave %q, want %q", got, want)
	}
}

// awkward returns text made of pieces that are known to make trouble.
func awkward(random *rand.Rand) string {
	pieces := []string{"a", " ", "=", `"`, `\`, "\n", "\r", "\x1b", "\x7f", "\u0085", "\u202e", "\ufe0f", "\U000e0041", "é", "日"}
	var s strings.Builder
	for range 1 + random.IntN(12) {
		s.WriteString(pieces[random.IntN(len(pieces))])
	}
	return s.String()
}

func TestEscapingLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		given := awkward(random)
		quoted := text.Quote(given + "\xff")
		if back, err := strconv.Unquote(quoted); err != nil || back != given+"\xff" || text.Visible(quoted) != quoted {
			t.Fatalf("Quote(%+q) = %s, which reads back as %+q, %v", given, quoted, back, err)
		}

		encoded, _ := json.Marshal(given)
		safe := text.JSON(encoded)
		var back string
		if err := json.Unmarshal(safe, &back); err != nil || back != given || text.Visible(string(safe)) != string(safe) {
			t.Fatalf("JSON(%+q) = %s, which reads back as %+q, %v", given, safe, back, err)
		}

		if short := text.Shorten(given, 5); !utf8.ValidString(short) {
			t.Fatalf("Shorten(%+q) split a character: %+q", given, short)
		}
	}
}

func TestEvent(t *testing.T) {
	at := time.Date(2027, 1, 2, 9, 0, 0, 120e6, time.UTC)
	const end = " time=2027-01-02T09:00:00.120Z id=01J"
	for want, event := range map[string]api.Event{
		`ticket=42 lane=release-prod event=accepted action=write-release caller=agent-a call="POST /write" reason="a\nticket=1 \u202e" position=7`: {
			Ticket: 42, Lane: "release-prod", Event: events.Accepted, Action: "write-release", Caller: "agent-a",
			Call: "POST /write", Reason: "a\nticket=1 \u202e", Position: 7,
		},
		"ticket=42 lane=release-prod event=dispatched attempt=1 position=9": {
			Ticket: 42, Lane: "release-prod", Event: events.Dispatched, Attempt: 1, Position: 9,
		},
		"ticket=1 lane=web1 event=outcome outcome=succeeded exit_code=0 position=5": {
			Ticket: 1, Lane: "web1", Event: events.Concluded, Outcome: events.Succeeded, ExitCode: new(0), Position: 5,
		},
		`lane=_control event=paused actor=lead reason="a\u200b" position=2`: {
			Lane: "_control", Event: events.Paused, Actor: "lead", Reason: "a\u200b", Position: 2,
		},
	} {
		event.ID, event.Time = "01J", at
		if got := text.Event(event); got != want+end {
			t.Errorf("got  %s\nwant %s", got, want+end)
		}
	}
}

func TestTable(t *testing.T) {
	var got strings.Builder
	if err := text.Table(&got, []string{"NAME", "NOTE"}, [][]string{{"a\tb\n", ""}, {"c", "d"}}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff("NAME    NOTE\na\\tb\\n  -\nc       d\n", got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0s", 59 * time.Second: "59s", 59 * time.Minute: "59m", 185 * time.Minute: "3h05m", 100 * time.Hour: "4d",
	} {
		if got := text.Span(d); got != want {
			t.Errorf("Span(%s) = %s, want %s", d, got, want)
		}
	}
}
