// Package events defines what inturn's log holds and how it is stored.
//
// An [Event] has a [Header] that anyone can read and a [Body] that needs the reading key. The
// header holds all that the rules of a lane need, so an auditor without a key can replay them.
// [Keys.Seal] turns an event into a [Record], which is chained by hash to the one before it.
// docs/format.md specifies the bytes.
package events

import "time"

// Lanes whose names start with an underscore belong to the gateway. Routing never yields one.
const (
	// ControlLane holds the gateway's own history: tokens, configuration, pauses and checkpoints.
	ControlLane = "_control"
	// ReadLanePrefix, followed by a target's name, is the unordered lane of that target's reads.
	ReadLanePrefix = "_read-"
)

// Kind says what an event records.
type Kind string

// The events of a ticket.
const (
	Accepted     Kind = "accepted"
	CardShown    Kind = "card-shown"
	Previewed    Kind = "previewed"
	Endorsed     Kind = "endorsed" // a vote that leaves the quorum short
	Approved     Kind = "approved"
	Reopened     Kind = "reopened" // the resource is not as it was approved, so the ticket is pending again
	Rejected     Kind = "rejected"
	Expired      Kind = "expired"
	Cancelled    Kind = "cancelled"
	Dispatched   Kind = "dispatched"
	AttemptEnded Kind = "attempt-ended" // another attempt will follow
	Polled       Kind = "polled"        // the target took the call and is still at work
	Concluded    Kind = "outcome"
	Checked      Kind = "checked"
	Resolved     Kind = "resolved"
	Erased       Kind = "erased" // of a closed ticket; Public is a list of positions, see AppendPositions
)

// The events of a lane. On the control lane, Paused and Resumed apply to the whole gateway.
const (
	Granted    Kind = "granted"
	GrantEnded Kind = "grant-ended"
	Paused     Kind = "paused"
	Resumed    Kind = "resumed"
	Recovered  Kind = "recovered"
)

// The events of the control lane.
const (
	LaneRegistered Kind = "lane-registered" // Public is the lane's name
	Checkpointed   Kind = "checkpoint"      // Public is a list of heads; see AppendHeads
	Configured     Kind = "configured"
	Restored       Kind = "restored"
	TokenCreated   Kind = "token-created"
	TokenRevoked   Kind = "token-revoked"
	TokenConfirmed Kind = "token-confirmed" // ends the suspension that a restore began
	SecretSet      Kind = "secret-set"
	SecretRemoved  Kind = "secret-removed"
	SessionEnded   Kind = "session-ended"
	SessionRevoked Kind = "session-revoked"
	ToolsAccepted  Kind = "tools-accepted"
	SignedOut      Kind = "signed-out"
	TokenRotated   Kind = "token-rotated"
	PersonUpdated  Kind = "person-updated"
)

// Outcome is what the evidence says of a call. On an AttemptEnded event, Failed means that nothing
// was sent, Refused that the target turned the attempt away, and Unknown that it may have arrived.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Unknown   Outcome = "unknown"
	Refused   Outcome = "refused" // of an attempt, never of a ticket
)

// Resolution is a finding on an unknown outcome, by a reviewer or by the action's check.
type Resolution string

// The resolutions.
const (
	Applied    Resolution = "applied"
	NotApplied Resolution = "not-applied"
	Abandon    Resolution = "abandon"
)

// Event is one fact in a lane. Read without the key, its Body is empty.
type Event struct {
	Header
	Body
}

// Header is the clear part of an event. A field that the kind has no use for is zero.
type Header struct {
	ID       ID
	Lane     string
	Position uint64
	Time     time.Time // to the millisecond
	Epoch    uint64    // the writer's term; it never falls within a lane
	KeyID    uint64    // which sealing key closed the body
	Kind     Kind

	Ticket       uint64
	Attempt      int
	Outcome      Outcome
	Resolution   Resolution
	Read         bool   // accepted: the call changes nothing
	Idempotent   bool   // accepted: the target recognises a repeat
	WantsPreview bool   // accepted: no reviewer approves it without a preview
	Quorum       int    // accepted: how many reviewers must approve; 0 when policy allows the call
	WaitingFor   uint64 // approved, previewed: the head of the lane, if that was another ticket
	// Link is the position that this event builds on: the grant, for Approved and GrantEnded, and
	// the last sound record, for Recovered.
	Link uint64
	// LastTicket is the highest number that may have been handed out: in this lane on Recovered, and
	// in any lane on Restored. The first Accepted of a lane after a restore repeats that floor.
	LastTicket uint64

	By      Pseudonym // for the actor
	Request Pseudonym // for the call's fingerprint: accepted, endorsed, approved, dispatched
	Scope   Pseudonym // accepted: for what a grant made from this ticket would cover
	// Job names a session, or an agent: on accepted if a job's grant may cover the ticket, and on
	// granted if the grant is for a job.
	Job Pseudonym

	Public []byte // what an auditor must read of a control event
}

// Body is the sealed part of an event.
type Body struct {
	Actor  string `json:"actor,omitzero"`
	Via    string `json:"via,omitzero"` // the front end, or the part of the gateway that acted
	Reason string `json:"reason,omitzero"`

	Admission *Admission `json:"admission,omitzero"` // accepted
	Result    *Result    `json:"result,omitzero"`    // attempt-ended, polled, outcome
	Poll      *Poll      `json:"poll,omitzero"`      // polled, outcome
	Pause     Duration   `json:"pause,omitzero"`     // attempt-ended: how long the next attempt waits

	Until       time.Time `json:"until,omitzero"`        // granted, for a job
	GrantTicket uint64    `json:"grant_ticket,omitzero"` // approved by a grant: the ticket that it was made from
	Charges     []Charge  `json:"charges,omitzero"`      // approved by a grant while it waited: what it took from budgets

	Preview      *Preview      `json:"preview,omitzero"`      // previewed, reopened
	Precondition *Precondition `json:"precondition,omitzero"` // dispatched
	Check        *Check        `json:"check,omitzero"`        // checked

	Kept   []Kept `json:"kept,omitzero"`   // erased
	Erased bool   `json:"erased,omitzero"` // this is only what remains of the body

	Token   *Token  `json:"token,omitzero"`   // token-created, token-revoked, token-confirmed, token-rotated
	Secret  *Secret `json:"secret,omitzero"`  // secret-set, secret-removed
	Session string  `json:"session,omitzero"` // session-ended, session-revoked: its id
	SignIn  *SignIn `json:"sign_in,omitzero"` // signed-out
	Person  *Person `json:"person,omitzero"`  // person-updated
	Config  string  `json:"config,omitzero"`  // configured: the file's SHA-256
	Tools   *Tools  `json:"tools,omitzero"`   // tools-accepted
}

// Charged returns what this event takes from budgets.
func (b *Body) Charged() []Charge {
	if b.Admission != nil {
		return b.Admission.Charges
	}
	return b.Charges
}

// SignIn names a reviewer's sign-in to the review page.
type SignIn struct {
	ID    string    `json:"id"`
	Until time.Time `json:"until"` // when it runs out
}

// Secret is an entry of the vault. Its value is sealed a second time, under a key that readers of
// the log do not get.
type Secret struct {
	Name   string `json:"name"`
	Sealed []byte `json:"sealed,omitzero"`
}
