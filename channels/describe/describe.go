// Package describe says what a call and a result hold: in the API's fields, as sections and in one
// line. It asks their channel, so those who show a ticket need know none.
package describe

import (
	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// ShowCall returns a call as the API shows it.
func ShowCall(c *events.Call, timeout events.Duration) api.Call {
	shown := describer(c.ChannelName()).ShowCall(c)
	shown.Target, shown.Destination, shown.Channel, shown.Timeout = c.Target, c.Destination, c.Channel, timeout
	return shown
}

// ShowHead is ShowCall without the body or stdin, which may be large.
func ShowHead(c events.Call, timeout events.Duration) api.Call {
	c.Body, c.Stdin = nil, nil
	return ShowCall(&c, timeout)
}

// ShowResult returns a result as the API shows it, or nil for nil.
func ShowResult(r *events.Result) *api.Result {
	if r == nil {
		return nil
	}
	shown := describer(events.ChannelName(r.Channel, r.Status != 0)).ShowResult(r)
	shown.Channel, shown.Truncated, shown.Redacted = r.Channel, r.Truncated, r.Redacted
	return &shown
}

// Call returns all that will be sent, apart from the ticket number and the credential.
func Call(c api.Call) []section.Section { return ofCall(&c).CallSections(&c) }

// Line returns a call in brief, such as "POST /refunds". It is the agent's text, of any length.
func Line(c api.Call) string { return ofCall(&c).Line(&c) }

// PublicLine is Line for a message that leaves the gateway. It omits what may be private, such as a query.
func PublicLine(c api.Call) string { return ofCall(&c).PublicLine(&c) }

// Result returns what the target answered, or nothing for nil.
func Result(r *api.Result) []section.Section {
	if r == nil {
		return nil
	}
	return ofResult(r).ResultSections(r)
}

// Output returns what a command-line client prints of a result.
func Output(r *api.Result) (stdout, stderr []byte) { return ofResult(r).Output(r) }

// Verdict sums up a result in the gateway's words, such as "HTTP 200" or "exit status 1". It gives "" for nil.
func Verdict(r *api.Result) string {
	if r == nil {
		return ""
	}
	verdict := ofResult(r).Verdict(r)
	if r.Truncated {
		verdict += ", truncated"
	}
	if r.Redacted {
		verdict += ", redacted"
	}
	return verdict
}

// Unfinished reports whether the target took a call and has not said that the work is done.
func Unfinished(t *api.Ticket) bool {
	if t.Poll != nil {
		return t.State == lanes.Dispatched
	}
	if t.State != lanes.Succeeded || t.Resolution != nil || t.Result == nil {
		return false
	}
	channel, ok := ofResult(t.Result).(channels.Deferrer)
	return ok && channel.Defers(t.Result)
}

func ofCall(c *api.Call) channels.Describer {
	return describer(events.ChannelName(c.Channel, c.Method != ""))
}

func ofResult(r *api.Result) channels.Describer {
	return describer(events.ChannelName(r.Channel, r.Status != 0))
}

func describer(name string) channels.Describer {
	if channel := all.Named(name); channel != nil {
		return channel
	}
	if name == events.ErasedChannel {
		return erased{}
	}
	return unknown{}
}
