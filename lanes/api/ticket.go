package api

import (
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
)

// State is where a ticket stands. Package lanes names the values.
type State = lanes.State

// InDoubtNote is said to a keyless repeat that joined a ticket which closed before a restart.
const InDoubtNote = "This repeat was joined in doubt: after a restart the gateway cannot tell whether you already had this answer. " +
	"Nothing new was sent. If you meant a new call, make it again."

// Ticket is a call and all that has become of it. A reviewer's card is an open ticket.
type Ticket struct {
	Ref    string `json:"ref"`
	Lane   string `json:"lane"`
	Ticket uint64 `json:"ticket"`
	Action string `json:"action,omitzero"`
	Caller string `json:"caller"`
	State  State  `json:"state"`
	// Note says, in the gateway's own words, what the ticket waits for or what to do next.
	Note string `json:"note"`
	// WaitingFor names the head of the lane while an approved ticket is behind it.
	WaitingFor uint64 `json:"waiting_for,omitzero"`
	// Behind names the head of the lane while a pending ticket is behind it.
	Behind uint64 `json:"behind,omitzero"`
	Paused bool   `json:"paused,omitzero"` // its lane or the gateway sends nothing for now
	Digest string `json:"digest"`

	Request Call            `json:"request"`
	Reason  string          `json:"reason,omitzero"`  // the agent's
	Why     string          `json:"why,omitzero"`     // why it has this lane and this approval
	Warning string          `json:"warning,omitzero"` // what a reviewer must not overlook
	Read    bool            `json:"read,omitzero"`
	Session *events.Session `json:"session,omitzero"`
	Key     string          `json:"key,omitzero"`
	After   []string        `json:"after,omitzero"`
	TwinOf  string          `json:"twin_of,omitzero"` // a ticket that was open with the same call
	// Trace is the trace context of the request that took the ticket.
	Trace *events.Trace `json:"trace,omitzero"`
	// Joined is set in the answer to a request that repeated this ticket and made no new one.
	Joined bool `json:"joined,omitzero"`
	// JoinedInDoubt adds that the request may have been meant as a new call; see InDoubtNote.
	JoinedInDoubt bool `json:"joined_in_doubt,omitzero"`
	// WhileConnected says that the call is sent only while its caller waits for it.
	WhileConnected bool `json:"while_connected,omitzero"`

	// Withheld says that the action names other reviewers, so that only the ticket's state and who decides it are given.
	Withheld bool `json:"withheld,omitzero"`
	// Reopened says that it lost an approval, because its resource changed or could not be read.
	Reopened bool `json:"reopened,omitzero"`
	// Only reviewers get these. While Previewing is set, the ticket cannot be approved yet.
	Previewing bool     `json:"previewing,omitzero"`
	Preview    *Preview `json:"preview,omitzero"`
	Check      *Check   `json:"check,omitzero"`

	// Erased says that the request or the answer has been erased.
	Erased bool `json:"erased,omitzero"`

	AcceptedAt time.Time `json:"accepted_at"`
	ChangedAt  time.Time `json:"changed_at"`          // when it entered its state
	ExpiresAt  time.Time `json:"expires_at,omitzero"` // while it is unsent

	Quorum     int      `json:"quorum,omitzero"`
	Reviewers  []string `json:"reviewers,omitzero"` // if set, the only ones who may decide
	EndorsedBy []string `json:"endorsed_by,omitzero"`
	Offer      *Offer   `json:"offer,omitzero"`
	// QuorumUnreachable says that too few reviewers are left who could approve this pending ticket.
	QuorumUnreachable bool `json:"quorum_unreachable,omitzero"`
	// ForCovers says what an approval with "for" would cover besides this ticket.
	ForCovers string `json:"for_covers,omitzero"`
	// Decision is the approval or the rejection, or the expiry or cancellation that came after.
	Decision   *Act `json:"decision,omitzero"`
	Resolution *Act `json:"resolution,omitzero"`

	Attempt int          `json:"attempt,omitzero"`
	Detail  string       `json:"detail,omitzero"` // what the channel saw
	Poll    *events.Poll `json:"poll,omitzero"`
	Result  *Result      `json:"result,omitzero"`
	// Output is what a command in flight has put out so far. It is there only on request.
	Output *Result `json:"output,omitzero"`
}

// Act is a step that someone took on a ticket.
type Act struct {
	By       string            `json:"by"`
	Via      string            `json:"via"`
	Reason   string            `json:"reason,omitzero"`
	At       time.Time         `json:"at"`
	Grant    uint64            `json:"grant,omitzero"`     // the position of the grant that approved
	GrantRef string            `json:"grant_ref,omitzero"` // the ticket whose approval made that grant
	As       events.Resolution `json:"as,omitzero"`
}

// Offer says that approving a ticket also approves its session's later calls of the same action
// with these parameters.
type Offer struct {
	Params map[string]string `json:"params"`
	For    events.Duration   `json:"for"`
}

// Call is the request as it will be sent, apart from the ticket number and the credential.
type Call struct {
	Target      string `json:"target"`
	Destination string `json:"destination"`
	Channel     string `json:"channel,omitzero"` // empty for HTTP and SSH

	Method            string            `json:"method,omitzero"`
	Path              string            `json:"path,omitzero"`
	Headers           map[string]string `json:"headers,omitzero"`
	FixedHeaders      map[string]string `json:"fixed_headers,omitzero"`
	Body              string            `json:"body,omitzero"`
	BodyBase64        []byte            `json:"body_base64,omitzero"`
	Form              []Field           `json:"form,omitzero"` // a form body, decoded
	TicketField       string            `json:"ticket_field,omitzero"`
	IdempotencyHeader string            `json:"idempotency_header,omitzero"`

	Command     string `json:"command,omitzero"`
	Stdin       string `json:"stdin,omitzero"`
	StdinBase64 []byte `json:"stdin_base64,omitzero"`

	SQL

	Tool      string         `json:"tool,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`

	Timeout events.Duration `json:"timeout"`
	// Abridged says that a large body, stdin or arguments are left out of this answer.
	Abridged bool `json:"abridged,omitzero"`
}

// Abridge leaves out the body, stdin or arguments if they are longer than limit.
func (c *Call) Abridge(limit int) {
	if len(c.Body)+len(c.BodyBase64)+len(c.Stdin)+len(c.StdinBase64)+len(c.Arguments) > limit {
		c.Body, c.BodyBase64, c.Form, c.Stdin, c.StdinBase64, c.Arguments, c.Abridged = "", nil, nil, "", nil, nil, true
	}
}

// Field is one field of a form.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Result is the target's answer. An HTTP answer has Status, Headers and a body, and an SSH answer
// ExitCode and both outputs. Of each pair, such as Body and BodyBase64, one is set.
type Result struct {
	Channel string `json:"channel,omitzero"` // empty for HTTP and SSH

	Status     int               `json:"status,omitzero"`
	Headers    map[string]string `json:"headers,omitzero"`
	Body       *string           `json:"body,omitzero"`
	BodyBase64 []byte            `json:"body_base64,omitzero"`
	// Length and SHA256 describe all of a body that was passed on at /t/, and of which this has the start.
	Length int64  `json:"length,omitzero"`
	SHA256 string `json:"sha256,omitzero"`

	ExitCode     *int    `json:"exit_code,omitzero"`
	Stdout       *string `json:"stdout,omitzero"`
	StdoutBase64 []byte  `json:"stdout_base64,omitzero"`
	Stderr       *string `json:"stderr,omitzero"`
	StderrBase64 []byte  `json:"stderr_base64,omitzero"`

	SQLResult

	// An MCP server's answer always has IsError. Other holds the further members of its result, and
	// RPCError the error that it gave in place of one.
	Content           jsontext.Value            `json:"content,omitzero"`
	StructuredContent jsontext.Value            `json:"structured_content,omitzero"`
	IsError           *bool                     `json:"is_error,omitzero"`
	Other             map[string]jsontext.Value `json:"other,omitzero"`
	RPCError          jsontext.Value            `json:"rpc_error,omitzero"`

	Truncated bool `json:"truncated,omitzero"`
	// Redacted says that a secret in the answer was replaced by a marker. It must not be written back.
	Redacted bool `json:"redacted,omitzero"`
}

// Split returns b as text if it is UTF-8, and otherwise as bytes, which travel in base64.
func Split(b []byte) (text string, binary []byte) {
	if utf8.Valid(b) {
		return string(b), nil
	}
	return "", b
}

// Output is [Split] for a part of a result, where empty text is told from none.
func Output(b []byte) (text *string, binary []byte) {
	s, binary := Split(b)
	if binary != nil {
		return nil, binary
	}
	return &s, nil
}

// Bytes returns whichever of a text and its base64 twin is set.
func Bytes(text *string, binary []byte) []byte {
	if text == nil || binary != nil {
		return binary
	}
	return []byte(*text)
}

// Tickets is a page of an agent's own tickets, newest first.
type Tickets struct {
	Tickets []Ticket `json:"tickets"`
	Next    string   `json:"next,omitzero"`
}

// Cards is a page of open tickets, by lane and then in ticket order.
type Cards struct {
	Cards []Ticket `json:"cards"`
	Next  string   `json:"next,omitzero"`
}
