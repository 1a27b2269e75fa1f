// Package probe takes previews and runs checks: the reads that the gateway itself makes for a ticket.
//
// A channel says how to read a resource and how to predict a call's effect, and offers both through
// [Prober]. The settings, the differences, the hiding of values and the verdict of a check are the
// same for every channel, and are here.
package probe

import (
	"fmt"
	"strconv"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// Prober is a [channels.Patterns] whose action may have a preview or a check. Embed [Probes] to be one.
type Prober interface{ ActionProbes() Probes }

// Probes are those of one action. Either may be nil.
type Probes struct {
	Preview *Preview
	Check   *Check
}

// ActionProbes implements [Prober].
func (p Probes) ActionProbes() Probes { return p }

// Read makes the configured read for a ticket. It must never write, whatever the agent's values are.
type Read func(Ticket) (Reading, error)

// Reading is a target's whole answer to a [Read].
type Reading struct {
	Result  *events.Result
	Content []byte
	Absent  bool // the resource does not exist
	// Remark is a sentence on an unusual answer, in the gateway's words. It is compared like Content.
	Remark string
	// Precondition would make the target refuse a write to any other version of the resource.
	Precondition *events.Precondition
	// Facts are the members of a check's variable answer, besides text and json.
	Facts map[string]expr.Value
}

// Predict says what a ticket's call would do. It must never write.
type Predict func(Ticket) (Prediction, error)

// Prediction is the resource after a call. The zero value says that nothing is known.
type Prediction struct {
	Basis   events.Basis
	Content []byte
	Removes bool
	// Merge says that Content holds only the fields that change, as a JSON merge patch does.
	// Untyped adds that its values come from a form, where numbers and booleans are text too.
	Merge, Untyped bool
	Remark         string // a sentence in the gateway's words
}

// Refusal is the error for an answer that is of no use. The answer is shown unless values are hidden.
type Refusal struct {
	Why    string
	Answer []byte
}

func (r *Refusal) Error() string { return r.Why }

// Ticket is what a probe knows of its ticket, and its way to the target.
type Ticket struct {
	channels.Dispatch
	Caller string
	Sender func(channels.Dispatch) events.Evidence

	timeout events.Duration
}

// Send makes one call to the ticket's target. It returns the whole answer, whatever its status.
func (t Ticket) Send(call events.Call) (*events.Result, error) {
	call.Target, call.Destination = t.Call.Target, t.Call.Destination
	d := t.Dispatch
	d.Call, d.Policy, d.Probe = &call, &events.Policy{Read: true, Timeout: t.timeout}, true
	switch e := t.Sender(d); {
	case e.Result == nil:
		return nil, &Refusal{Why: e.Detail}
	case e.Result.Truncated:
		return nil, &Refusal{Why: "the answer broke off, or is longer than limits.result_bytes"}
	default:
		return e.Result, nil
	}
}

// The fields that every template may use, unless the action has a parameter of that name.
const refField, ticketField = "ref", "ticket"

// IsField reports whether each ticket of the action has a value for a field of a template.
func IsField(a *channels.Action, name string) bool {
	return a.Binds(name) || name == refField || name == ticketField
}

// Field returns the value of a field that [IsField] has accepted.
func (t Ticket) Field(name string) (string, error) {
	switch value, given := t.Policy.Params[name]; {
	case given:
		return value, nil
	case name == refField:
		return t.ref(), nil
	case name == ticketField:
		return strconv.FormatUint(t.Ticket, 10), nil
	}
	return "", fmt.Errorf("the call has no value for {%s}", name)
}

func (t Ticket) ref() string { return api.Ref{Lane: t.Lane, Ticket: t.Ticket}.String() }
