// Package channels is the seam between the gateway and the protocols that it speaks. Each protocol is
// one package that implements [Channel] and is listed in package all. Nothing else knows one from another.
//
// A call meets its channel in this order:
//
//  1. [Channel.ReadTarget] and [Target.AddAction] read the configuration.
//  2. [Target.Parse] checks what an agent asks for, and [Request.Match] finds its action.
//  3. [Request.Build] makes the call that is stored, fingerprinted and shown by the [Describer].
//  4. [Sender.Send] sends it once and reports the evidence.
package channels

import (
	"github.com/inturn-gateway/inturn/channels/section"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// Channel is one protocol. It has no state.
type Channel interface {
	Info() *Info
	// ReadTarget decodes and checks the keys that a target has for this channel. It gives the policy
	// of unmatched calls a default timeout. It may return nil after reporting a fault.
	ReadTarget(name string, keys *yamlfile.Rest, policy *events.Policy) Target
	// Uses reports whether a request sets any of this channel's fields.
	Uses(*api.Request) bool
	// Identify adds to id what the agent asked for, so that a repeat of the call is recognised. It
	// leaves out what the configuration adds, and what a client changes from one try to the next.
	Identify(call *events.Call, id *Identity)
	Describer
}

// Info is what there is to say of a channel.
type Info struct {
	Name string // in calls and in the catalog, such as "http"
	// Article and Title name the channel in sentences, as in "an HTTP target".
	Article, Title string

	// Key is the key by which a target in inturn.yaml chooses this channel.
	Key, KeyExample string
	// TargetKeys and ActionKeys are empty structs of the types that ReadTarget and AddAction decode.
	TargetKeys, ActionKeys any

	// Tools make any call over the channel. ActionFields are what a call to a named action may add.
	Tools        []Tool
	ActionFields Fields

	RequestFields string // completes "give …", for a request that has another channel's
	Checked       string // completes "the target …", after [Sender.Check] has passed

	// LaneSources are the parts of a call whose members a lane may be named after, as in {query.id}.
	LaneSources []string
	// Facts are the variables that conditions may use, and [Request.Fact] gives their values.
	Facts map[string]expr.Type
}

// Target is one remote system, with the patterns of its actions. It does not change once its
// configuration is read.
type Target interface {
	Channel() Channel
	// Destination says where calls go. It is shown on each card, so it holds no secret.
	Destination() string
	// AddAction decodes and checks the keys that an action has for this channel, and parses its
	// patterns. It may return nil after reporting a fault.
	AddAction(a *Action, keys *yamlfile.Rest) Patterns
	// Parse checks the fields of a request that belong to this channel. Its error is an *api.Problem.
	Parse(*api.Request) (Request, error)
	// Reparse takes what the agent asked for from a call that was built under another configuration.
	Reparse(*events.Call) (Request, error)
	// Connect prepares a sender. It connects to nothing and reads no secret.
	Connect(Env) (Sender, error)
}

// Request is one call on its way through routing. Match comes before Build.
type Request interface {
	// Match finds the call's action. Its error is an *api.Problem or a [*Denial]. If the agent claims
	// that the call only reads, it needs no lane.
	Match(claimsRead bool) (Match, error)
	// Build returns what will be sent, apart from its target and destination. It may add to the
	// policy, such as a warning for the card. Each of mustAsk completes "the call …" with a reason
	// why it needs approval whatever its action says.
	Build(policy *events.Policy) (call events.Call, mustAsk []string, err error)
	// Fact returns the value of one of [Info.Facts]. It comes after Match.
	Fact(name string) expr.Value
}

// Describer shows a channel's calls and results. Package describe picks the right one.
type Describer interface {
	// ShowCall and ShowResult fill in the channel's own fields of the API's types.
	ShowCall(*events.Call) api.Call
	ShowResult(*events.Result) api.Result

	// CallSections returns all that will be sent, apart from the ticket number and the credential.
	CallSections(*api.Call) []section.Section
	// Line returns the call in brief, such as "POST /refunds".
	Line(*api.Call) string
	// PublicLine is Line without what may be private, for a message that leaves the gateway.
	PublicLine(*api.Call) string

	ResultSections(*api.Result) []section.Section
	// Verdict sums up a result in the gateway's words, such as "HTTP 200".
	Verdict(*api.Result) string
	// Output returns what a command-line client prints of a result.
	Output(*api.Result) (stdout, stderr []byte)
}

// Deferrer is a Describer whose targets may answer with a success before the work is done.
type Deferrer interface {
	Defers(*api.Result) bool
}
