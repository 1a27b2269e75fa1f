package events

import (
	"slices"
	"time"
)

// Admission is what an accepted event freezes: who asked for what, and under which policy.
type Admission struct {
	Call        Call   `json:"call"`
	Fingerprint string `json:"fingerprint"` // of Call
	Policy      Policy `json:"policy"`

	Session *Session `json:"session,omitzero"`
	Key     string   `json:"key,omitzero"`     // the agent's name for this request
	Asked   string   `json:"asked,omitzero"`   // with Key: a hash of the request as it was submitted
	After   []string `json:"after,omitzero"`   // refs that must succeed first
	TwinOf  uint64   `json:"twin_of,omitzero"` // a ticket that was open with the same call
	Trace   *Trace   `json:"trace,omitzero"`
	// WhileConnected says that the caller knows nothing of tickets: no attempt starts once it has hung up.
	WhileConnected bool `json:"while_connected,omitzero"`
	// Charges is what the call took from budgets, by going without a reviewer.
	Charges []Charge `json:"charges,omitzero"`
}

// Charge is an amount that counts towards a budget.
type Charge struct {
	Account string `json:"account"` // the action, the span of time, perhaps the agent, and what is summed
	Amount  string `json:"amount"`  // in decimal
}

// Call is exactly what a channel sends, apart from the ticket and the credential.
type Call struct {
	Target string `json:"target"`
	// Destination says where the call goes, such as the target's base URL or ssh://user@host:port.
	Destination string `json:"destination"`

	// Channel names the protocol, and Payload is the whole call in that channel's own encoding. HTTP
	// and SSH leave both empty and use the fields below, as they do in format 1.
	Channel string `json:"channel,omitzero"`
	Payload []byte `json:"payload,omitzero"`

	Method       string            `json:"method,omitzero"`
	Path         string            `json:"path,omitzero"`          // escaped, with its query
	Headers      map[string]string `json:"headers,omitzero"`       // the agent's, by canonical name
	FixedHeaders map[string]string `json:"fixed_headers,omitzero"` // the configuration's
	Body         []byte            `json:"body,omitzero"`
	// TicketField names the member of the JSON body that is given the ticket number.
	TicketField string `json:"ticket_field,omitzero"`
	// IdempotencyHeader names the header that is given the id of the accepted event.
	IdempotencyHeader string `json:"idempotency_header,omitzero"`

	Command string `json:"command,omitzero"`
	Stdin   []byte `json:"stdin,omitzero"`
}

// ChannelName names the call's protocol.
func (c *Call) ChannelName() string { return ChannelName(c.Channel, c.Method != "") }

// ChannelName returns the protocol of a call or a result, given its member Channel. One that names
// none is HTTP if it has a method or a status, and otherwise SSH.
func ChannelName(named string, hasMethodOrStatus bool) string {
	switch {
	case named != "":
		return named
	case hasMethodOrStatus:
		return "http"
	default:
		return "ssh"
	}
}

// Size counts the bytes of the call that the agent chose.
func (c *Call) Size() int {
	size := len(c.Payload) + len(c.Path) + len(c.Body) + len(c.Command) + len(c.Stdin)
	for name, value := range c.Headers {
		size += len(name) + len(value)
	}
	return size
}

// Approval says what a call needs before it may be sent.
type Approval string

// The kinds of approval, from the loosest to the strictest.
const (
	Allow      Approval = "allow"
	AskSession Approval = "session"
	Ask        Approval = "ask"
	Deny       Approval = "deny"
)

// StricterThan reports whether a comes after other in that order.
func (a Approval) StricterThan(other Approval) bool {
	order := []Approval{Allow, AskSession, Ask, Deny}
	return slices.Index(order, a) > slices.Index(order, other)
}

// Policy is how the configuration treats one call.
type Policy struct {
	Action string            `json:"action,omitzero"` // empty when no action matched
	Params map[string]string `json:"params,omitzero"`
	Why    string            `json:"why,omitzero"` // a sentence on the lane and the approval
	Read   bool              `json:"read,omitzero"`
	// Warning is what a reviewer must not overlook about the call.
	Warning string `json:"warning,omitzero"`
	// ReadClaimed marks a read that rests on the agent's word, not on the configuration.
	ReadClaimed bool `json:"read_claimed,omitzero"`

	// Tool names the tool that is called, where a target lists its own. ToolDigest is that of its
	// definition as it was accepted when the call got its ticket, or empty if it was not.
	Tool       string `json:"tool,omitzero"`
	ToolDigest string `json:"tool_digest,omitzero"`

	Approval   Approval `json:"approval"`
	Quorum     int      `json:"quorum,omitzero"`    // 0 under Allow, else at least 1
	Reviewers  []string `json:"reviewers,omitzero"` // if set, the only ones who may decide
	Expires    Duration `json:"expires"`
	StaleAfter Duration `json:"stale_after"`
	GrantFor   Duration `json:"grant_for,omitzero"`
	// NoGrant marks a call that asks for a reason of its own, so that no grant may approve it.
	NoGrant bool `json:"no_grant,omitzero"`
	// OverBudget marks a call that would have gone without a reviewer, had it fitted its budgets.
	OverBudget bool `json:"over_budget,omitzero"`

	// Preview and Check say that the action had one. The configuration in force says what it is.
	Preview bool `json:"preview,omitzero"`
	Check   bool `json:"check,omitzero"`

	Timeout     Duration `json:"timeout"` // for one attempt
	Attempts    int      `json:"attempts"`
	RetryWindow Duration `json:"retry_window"` // counted from the first attempt
	// Outcomes overrides the table of evidence, by HTTP status or SSH exit status.
	Outcomes map[int]Outcome `json:"outcomes,omitzero"`
	GraphQL  string          `json:"graphql,omitzero"` // "query" or "mutation"
	Until    *Until          `json:"until,omitzero"`
}

// NeedsReceipt reports whether the call can take effect only after a polled event. See [Until].
func (p *Policy) NeedsReceipt() bool { return p.Until != nil && p.Until.Receipt }

// Until describes how to learn that work which outlasts its request has ended.
type Until struct {
	// Receipt says that the call has no effect until its channel has recorded where to poll, as a
	// transaction has none before its commit. Of the other fields, only Every and Timeout then apply.
	Receipt bool `json:"receipt,omitzero"`

	Get       string   `json:"get"`   // a template for the path to poll
	Field     string   `json:"field"` // where the polled JSON holds the status
	Succeeded []string `json:"succeeded"`
	Failed    []string `json:"failed,omitzero"`
	Every     Duration `json:"every"`
	Timeout   Duration `json:"timeout"`
}

// Poll is the latest word on such work.
type Poll struct {
	Path   string `json:"path"`
	Status string `json:"status,omitzero"`
}

// Session is one agent process, from its first call to its end.
type Session struct {
	ID      string   `json:"id"`   // stands for the agent and the name together
	Name    string   `json:"name"` // as the agent gave it
	Process *Process `json:"process,omitzero"`
}

// Process is the program behind a session.
type Process struct {
	PID        int       `json:"pid"`
	Started    time.Time `json:"started,omitzero"`
	Executable string    `json:"executable,omitzero"`
	Host       string    `json:"host,omitzero"`
	Verified   bool      `json:"verified"` // by the kernel; otherwise it is the caller's claim
}

// Result is a target's answer, with secrets removed.
type Result struct {
	// Channel and Payload are as in a [Call].
	Channel string `json:"channel,omitzero"`
	Payload []byte `json:"payload,omitzero"`

	Status  int               `json:"status,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Body    []byte            `json:"body,omitzero"`

	ExitCode *int   `json:"exit_code,omitzero"`
	Stdout   []byte `json:"stdout,omitzero"`
	Stderr   []byte `json:"stderr,omitzero"`

	// Length and SHA256 describe all of a body that its caller was given, and of which Body is the start.
	Length int64  `json:"length,omitzero"`
	SHA256 string `json:"sha256,omitzero"`

	Truncated bool `json:"truncated,omitzero"` // part of the answer is missing
	Redacted  bool `json:"redacted,omitzero"`  // a secret in it was replaced by a marker
}

// Size counts the bytes of the answer, apart from its headers.
func (r *Result) Size() int { return len(r.Payload) + len(r.Body) + len(r.Stdout) + len(r.Stderr) }

// Evidence is what a channel learned from one attempt or one poll.
type Evidence struct {
	// Outcome is empty while the target is still at work, and Poll then says where to ask.
	Outcome Outcome
	// Unsent, with Failed, is proof that nothing left the gateway.
	Unsent bool
	// Refused, with Failed, is the target's word that it did nothing and may be asked again.
	Refused bool
	// RetryAfter is how long the target asked to be left alone.
	RetryAfter time.Duration

	Detail string // for people; it holds no secret
	Result *Result
	Poll   *Poll
}
