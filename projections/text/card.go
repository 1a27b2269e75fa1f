package text

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/inturn-gateway/inturn/channels/describe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// CardOptions says how a card is laid out.
type CardOptions struct {
	Now   time.Time
	Short bool // cut long texts, saying how much is hidden and how to see it
	Width int  // of the terminal; 0 breaks no lines
}

// Card writes all that is known of a ticket. The gateway's facts form the frame; what the agent
// or the target wrote sits in labelled insets.
func Card(ticket api.Ticket, options CardOptions) string {
	c := card{Ticket: ticket, CardOptions: options}
	c.wrap("", "    ", Visible(Headline(ticket)))
	c.origin()
	c.approval()
	c.request()
	c.preview()
	c.evidence()
	c.fact("digest", c.Digest)
	return c.out.String()
}

// Headline is a ticket's ref and state: "release-prod:43 approved, waiting for 42".
func Headline(t api.Ticket) string { return t.Ref + " " + State(t) }

// State is a ticket's state with what holds it back.
func State(t api.Ticket) string {
	state := string(t.State)
	if t.Reopened && t.State == lanes.Pending {
		state += " again"
	}
	switch {
	case t.WaitingFor != 0:
		state += fmt.Sprintf(", waiting for %d", t.WaitingFor)
	case t.Behind != 0:
		state += fmt.Sprintf(", behind %d", t.Behind)
	}
	if t.Paused && t.State.Unsent() {
		state += ", paused"
	}
	return state
}

// Process describes the program behind a session. The result is not yet Visible.
func Process(p *events.Process) string {
	if p == nil {
		return ""
	}
	trust := "claimed"
	if p.Verified {
		trust = "verified"
	}
	words := []string{trust + ":", fmt.Sprintf("pid %d", p.PID)}
	if p.Executable != "" {
		words = append(words, Quote(p.Executable))
	}
	if p.Host != "" {
		words = append(words, "on", Quote(p.Host))
	}
	return strings.Join(words, " ")
}

// Params writes an action's parameters, by name, with their values quoted.
func Params(params map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		pairs = append(pairs, name+"="+Quote(params[name]))
	}
	return strings.Join(pairs, " ")
}

type card struct {
	api.Ticket
	CardOptions
	out strings.Builder
}

func (c *card) fact(label, value string) {
	if value != "" {
		c.wrap(fmt.Sprintf("  %-10s", label), strings.Repeat(" ", 12), Visible(value))
	}
}

func (c *card) origin() {
	c.fact("WARNING", c.Warning)
	c.fact("note", c.Note)
	if c.Withheld {
		return
	}
	c.fact("caller", c.Caller+", "+Span(c.Now.Sub(c.AcceptedAt))+" ago")
	if c.Session != nil {
		c.fact("session", c.Session.ID)
		c.fact("process", Process(c.Session.Process))
	}
	c.fact("action", cmp.Or(c.Action, "none matched"))
	c.fact("target", c.Request.Target+" ("+c.Request.Destination+"), timeout "+c.Request.Timeout.String())
	c.fact("why", c.Why)
	if c.Read {
		c.fact("read", "it waits for no other ticket and holds none up")
	}
	c.fact("after", strings.Join(c.After, ", "))
	if c.Key != "" {
		c.fact("key", Quote(c.Key))
	}
	if c.Trace != nil {
		c.fact("trace", c.Trace.Parent)
		c.inset("tracestate", c.Trace.State)
	}
	if c.TwinOf != "" {
		c.fact("twin", "the same call as "+c.TwinOf+"; approving both sends it twice")
	}
}

func (c *card) approval() {
	if c.State.Unsent() && !c.ExpiresAt.IsZero() {
		c.fact("expires", "in "+Span(c.ExpiresAt.Sub(c.Now)))
	}
	c.fact("reviewers", strings.Join(c.Reviewers, ", "))
	if c.Quorum > 1 && c.State == lanes.Pending {
		c.fact("quorum", fmt.Sprintf("%d of %d approvals", len(c.EndorsedBy), c.Quorum))
	}
	c.fact("endorsed", strings.Join(c.EndorsedBy, ", "))
	if c.Offer != nil && c.State == lanes.Pending {
		c.fact("grant", fmt.Sprintf("approving also approves, for %s, this session's later calls of %s with %s, whatever their bodies",
			Span(time.Duration(c.Offer.For)), c.Action, cmp.Or(Params(c.Offer.Params), "no parameters")))
	}
	c.act("decided", c.Decision)
	c.act("resolved", c.Resolution)
}

func (c *card) act(label string, act *api.Act) {
	if act == nil {
		return
	}
	parts := [][2]string{{"as", string(act.As)}, {"by", act.By}}
	if act.Via != act.By { // they are the same if no person acted
		parts = append(parts, [2]string{"via", act.Via})
	}
	var words []string
	for _, part := range parts {
		if part[1] != "" {
			words = append(words, part[0], part[1])
		}
	}
	if act.GrantRef != "" {
		words = append(words, "under the grant from "+act.GrantRef)
	} else if act.Grant != 0 {
		words = append(words, fmt.Sprintf("under grant %d", act.Grant))
	}
	c.fact(label, strings.Join(words, " ")+", "+Span(c.Now.Sub(act.At))+" ago")
	c.inset(label+" because", act.Reason)
}

func (c *card) request() {
	if c.Withheld {
		return
	}
	c.inset("agent's reason", c.Reason)
	c.sections("", describe.Call(c.Request))
}

func (c *card) preview() {
	if c.Preview != nil {
		c.fact("previewed", Span(c.Now.Sub(c.Preview.TakenAt))+" ago")
	}
	c.sections("", describe.Preview(&c.Ticket))
}

func (c *card) evidence() {
	if c.Attempt != 0 {
		c.fact("attempt", fmt.Sprint(c.Attempt))
	}
	c.fact("evidence", c.Detail)
	if c.Poll != nil {
		c.fact("polling", Quote(c.Poll.Path)+", last status "+Quote(c.Poll.Status))
	}
	c.fact("answer", describe.Verdict(c.Result))
	c.sections("answer's ", describe.Result(c.Result))
	c.sections("running command's ", describe.Result(c.Output))
	if c.Output != nil && c.Output.Truncated {
		c.fact("output", "it has reached limits.result_bytes, and the rest is dropped")
	}
	if c.Check != nil && !c.Check.CheckedAt.IsZero() {
		c.fact("checked", Span(c.Now.Sub(c.Check.CheckedAt))+" ago")
	}
	c.sections("check's ", describe.Check(c.Check))
}
