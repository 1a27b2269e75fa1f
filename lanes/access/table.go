// Package access says who may do what: the one table of operations and their callers, and which
// tokens are in force. It keeps no state. The gateway enforces it, and the front ends describe it.
package access

import "github.com/inturn-gateway/inturn/events"

// Operation is something that a caller can ask of the gateway. Its value is its name in the OpenAPI
// document and the last token of its NATS subject.
type Operation string

// The operations.
const (
	Submit  Operation = "submit"
	Wait    Operation = "wait"
	Tickets Operation = "tickets"
	Approve Operation = "approve"
	Reject  Operation = "reject"
	Cancel  Operation = "cancel"
	Resolve Operation = "resolve"

	Pause       Operation = "pause"
	Resume      Operation = "resume"
	PauseLane   Operation = "pause-lane"
	ResumeLane  Operation = "resume-lane"
	RejectRange Operation = "reject-range"
	CancelRange Operation = "cancel-range"
	Recover     Operation = "recover"

	Status     Operation = "status"
	Actions    Operation = "actions"
	Cards      Operation = "cards"
	Changes    Operation = "changes"
	Lanes      Operation = "lanes"
	Sessions   Operation = "sessions"
	Activity   Operation = "activity"
	Checkpoint Operation = "checkpoint"
	Export     Operation = "export"

	SignIn        Operation = "sign-in"
	EndSession    Operation = "end-session"
	RevokeSession Operation = "revoke-session"
	Tokens        Operation = "tokens"
	CreateToken   Operation = "create-token"
	RevokeToken   Operation = "revoke-token"
	Secrets       Operation = "secrets"
	SetSecret     Operation = "set-secret"
	RemoveSecret  Operation = "remove-secret"

	Health       Operation = "health"
	Metrics      Operation = "metrics"
	OpenAPI      Operation = "openapi"
	ConfigSchema Operation = "config-schema"
)

// Resume of the whole gateway is one of these two, depending on why it is paused.
const (
	EndPause           Operation = "resume after a pause"
	ResumeAfterRestore Operation = "resume after a restore"
)

var (
	review = Callers{Roles: []events.ReviewerRole{events.Review}}
	admin  = Callers{Roles: []events.ReviewerRole{events.Admin}}
	audit  = Callers{Roles: []events.ReviewerRole{events.Audit}}
	agent  = Callers{Agents: true}
	public = Callers{Public: true}
)

// table states who may call each operation. Nobody may call one that it lacks.
var table = map[Operation]Callers{
	Submit:  agent,
	Wait:    anyOf(agent, review, audit),
	Tickets: agent,
	Approve: review,
	Reject:  review,
	Cancel:  anyOf(agent, review),
	Resolve: review,

	Pause:              review,
	Resume:             anyOf(review, admin),
	EndPause:           review,
	ResumeAfterRestore: admin,
	PauseLane:          review,
	ResumeLane:         review,
	RejectRange:        review,
	CancelRange:        review,
	Recover:            admin,

	Status:     anyOf(agent, review, admin, audit),
	Actions:    anyOf(agent, review, admin, audit),
	Cards:      anyOf(review, audit),
	Changes:    anyOf(review, audit),
	Lanes:      anyOf(review, admin, audit), // an admin has to find the lane to recover
	Sessions:   anyOf(review, audit),
	Activity:   anyOf(review, audit),
	Checkpoint: anyOf(review, admin, audit),
	Export:     anyOf(admin, audit), // a backup is an export

	SignIn:        anyOf(review, audit),
	EndSession:    agent,
	RevokeSession: review,
	Tokens:        anyOf(admin, audit),
	CreateToken:   admin,
	RevokeToken:   admin,
	Secrets:       anyOf(admin, audit),
	SetSecret:     admin,
	RemoveSecret:  admin,

	Health:       public,
	Metrics:      public, // no series names a lane or a caller
	OpenAPI:      public,
	ConfigSchema: public,
}

// Callers returns who may call the operation.
func (o Operation) Callers() Callers { return table[o] }
