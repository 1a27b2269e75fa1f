package text

import (
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

const eventTime = "2006-01-02T15:04:05.000Z07:00"

// Event writes an event as one line of logfmt, without a line end. Empty fields are left out.
func Event(e api.Event) string {
	var line logfmt
	line.number("ticket", e.Ticket)
	line.text("lane", e.Lane)
	line.text("event", string(e.Event))
	line.text("action", e.Action)
	line.text("caller", e.Caller)
	if e.Attempt != 0 {
		line.text("attempt", strconv.Itoa(e.Attempt))
	}
	line.text("outcome", string(e.Outcome))
	if e.Status != 0 {
		line.text("status", strconv.Itoa(e.Status))
	}
	if e.ExitCode != nil {
		line.text("exit_code", strconv.Itoa(*e.ExitCode))
	}
	line.text("progress", e.Progress)
	line.text("resolution", string(e.Resolution))
	line.number("waiting_for", e.WaitingFor)
	line.number("grant", e.Grant)
	line.text("subject", e.Subject)
	line.text("target", e.Target)
	line.text("call", e.Call)
	line.text("session", e.Session)
	line.text("actor", e.Actor)
	line.text("via", e.Via)
	line.text("reason", e.Reason)
	line.number("position", e.Position)
	line.text("time", e.Time.UTC().Format(eventTime))
	line.text("id", e.ID)
	return strings.Join(line, " ")
}

type logfmt []string

func (l *logfmt) number(key string, n uint64) {
	if n != 0 {
		l.text(key, strconv.FormatUint(n, 10))
	}
}

func (l *logfmt) text(key, value string) {
	if value == "" {
		return
	}
	if strings.ContainsAny(value, ` ="\`) || Visible(value) != value {
		value = Quote(value)
	}
	*l = append(*l, key+"="+value)
}

// Quote returns s as a Go string literal in which every character can be seen.
func Quote(s string) string { return Visible(strconv.Quote(s)) }
