// Package describe says what a call and a result hold, as sections and in one line. It is the only
// place where those who show a ticket learn what is particular to HTTP or SSH.
package describe

import (
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// describer is one channel's way of showing its calls and results.
type describer interface {
	call(*api.Call) []section.Section
	line(*api.Call) string
	publicLine(*api.Call) string
	result(*api.Result) []section.Section
	verdict(*api.Result) string
}

func ofCall(c *api.Call) describer {
	if c.Method == "" {
		return sshDescriber{}
	}
	return httpDescriber{}
}

func ofResult(r *api.Result) describer {
	if r.Status == 0 {
		return sshDescriber{}
	}
	return httpDescriber{}
}

// Call returns all that will be sent, apart from the ticket number and the credential.
func Call(c api.Call) []section.Section { return ofCall(&c).call(&c) }

// Line returns a call in brief, such as "POST /refunds". It is the agent's text, of any length.
func Line(c api.Call) string { return ofCall(&c).line(&c) }

// PublicLine is Line for a message that leaves the gateway. It omits what may be private, such as a query.
func PublicLine(c api.Call) string { return ofCall(&c).publicLine(&c) }

// Result returns what the target answered, or nothing for nil.
func Result(r *api.Result) []section.Section {
	if r == nil {
		return nil
	}
	return ofResult(r).result(r)
}

// Verdict sums up a result in the gateway's words, such as "HTTP 200" or "exit status 1". It gives "" for nil.
func Verdict(r *api.Result) string {
	if r == nil {
		return ""
	}
	verdict := ofResult(r).verdict(r)
	if r.Truncated {
		verdict += ", truncated"
	}
	if r.Redacted {
		verdict += ", redacted"
	}
	return verdict
}
