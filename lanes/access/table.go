// Package access says who a caller is and what they may do, and holds the rules of tokens and of the
// vault. It has the one table of operations: the gateway enforces it, and the HTTP routes, the NATS
// subjects, the OpenAPI document, the Go client's URLs and the review page's routes all follow from it.
package access

import (
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// Operation is something that a caller can ask of the gateway. Its value is its name in the OpenAPI
// document and the last token of its NATS subject.
type Operation string

// The operations.
const (
	Submit   Operation = "submit"
	Wait     Operation = "wait"
	Tickets  Operation = "tickets"
	Approve  Operation = "approve"
	Reject   Operation = "reject"
	Cancel   Operation = "cancel"
	Resolve  Operation = "resolve"
	RunCheck Operation = "check"
	Erase    Operation = "erase"

	Pause       Operation = "pause"
	Resume      Operation = "resume"
	PauseLane   Operation = "pause-lane"
	ResumeLane  Operation = "resume-lane"
	RejectRange Operation = "reject-range"
	CancelRange Operation = "cancel-range"
	Recover     Operation = "recover"

	Drain       Operation = "drain"
	DrainStatus Operation = "drain-status"
	EndDrain    Operation = "end-drain"

	Status     Operation = "status"
	Actions    Operation = "actions"
	Cards      Operation = "cards"
	Changes    Operation = "changes"
	Lanes      Operation = "lanes"
	Sessions   Operation = "sessions"
	Activity   Operation = "activity"
	History    Operation = "history"
	Checkpoint Operation = "checkpoint"
	Export     Operation = "export"

	Grants      Operation = "grants"
	RevokeGrant Operation = "revoke-grant"
	Budgets     Operation = "budgets"

	SignIn        Operation = "sign-in"
	BeginSignIn   Operation = "begin-sign-in"
	FinishSignIn  Operation = "finish-sign-in"
	EndSession    Operation = "end-session"
	RevokeSession Operation = "revoke-session"
	Tokens        Operation = "tokens"
	CreateToken   Operation = "create-token"
	RotateToken   Operation = "rotate-token"
	RevokeToken   Operation = "revoke-token"
	ConfirmToken  Operation = "confirm-token"
	Secrets       Operation = "secrets"
	SetSecret     Operation = "set-secret"
	RemoveSecret  Operation = "remove-secret"
	Tools         Operation = "tools"
	AcceptTools   Operation = "accept-tools"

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

// row is what the table states of an operation.
type row struct {
	callers Callers
	route   string
	page    bool
	summary string
}

// Whether a sign-in to the review page may use an operation. Tokens, secrets, exports and further
// sign-ins are off the page, so a sign-in cannot be turned into anything that outlasts it.
const onPage, offPage = true, false

// table has every operation. Nobody may call one that it lacks.
var table = map[Operation]row{
	Submit:   {agent, "POST /v1/tickets", offPage, "Take a ticket for a call."},
	Wait:     {anyOf(agent, review, audit), "GET /v1/tickets/{ref}", onPage, "Read a ticket, or wait for its end."},
	Tickets:  {agent, "GET /v1/tickets", offPage, "List the agent's own tickets, newest first."},
	Approve:  {review, "POST /v1/tickets/{ref}/approve", onPage, "Let a ticket go in its turn."},
	Reject:   {review, "POST /v1/tickets/{ref}/reject", onPage, "Refuse a ticket."},
	Cancel:   {anyOf(agent, review), "POST /v1/tickets/{ref}/cancel", onPage, "Withdraw a ticket that has not been sent."},
	Resolve:  {review, "POST /v1/tickets/{ref}/resolve", onPage, "Say what became of an unknown ticket, and release its lane."},
	RunCheck: {review, "POST /v1/tickets/{ref}/check", onPage, "Run the check of an unknown ticket again."},
	Erase:    {admin, "POST /v1/tickets/{ref}/erase", offPage, "Erase the request and the answer of a closed ticket."},

	Pause:              {review, "POST /v1/pause", onPage, "Stop sending in every lane."},
	Resume:             {anyOf(review, admin), "POST /v1/resume", onPage, "End the pause of the gateway."},
	EndPause:           {callers: review},
	ResumeAfterRestore: {callers: admin},
	PauseLane:          {review, "POST /v1/lanes/{lane}/pause", onPage, "Stop sending in one lane."},
	ResumeLane:         {review, "POST /v1/lanes/{lane}/resume", onPage, "End the pause of one lane."},
	RejectRange:        {review, "POST /v1/lanes/{lane}/reject", onPage, "Reject a range of tickets."},
	CancelRange:        {review, "POST /v1/lanes/{lane}/cancel", onPage, "Cancel a range of tickets."},
	Recover:            {admin, "POST /v1/lanes/{lane}/recover", onPage, "Start a damaged lane again."},

	Drain:       {admin, "POST /v1/drain", offPage, "Stop new sends until the next start, and wait until nothing is in flight."},
	DrainStatus: {admin, "GET /v1/drain", offPage, "Say what a drain waits for, or wait until nothing is in flight."},
	EndDrain:    {admin, "DELETE /v1/drain", offPage, "End a drain without a restart."},

	Status:     {anyOf(agent, review, admin, audit), "GET /v1/status", onPage, "Say who the caller is and whether the gateway is paused."},
	Actions:    {anyOf(agent, review, admin, audit), "GET /v1/actions", onPage, "List the targets and actions that the caller may use."},
	Cards:      {anyOf(review, audit), "GET /v1/cards", onPage, "List the open tickets, in ticket order within a lane."},
	Changes:    {anyOf(review, audit), "GET /v1/changes", onPage, "Follow the lanes and their cards. The data of each server-sent event is one change."},
	Lanes:      {anyOf(review, admin, audit), "GET /v1/lanes", onPage, "List the lanes."}, // an admin has to find the lane to recover
	Sessions:   {anyOf(review, audit), "GET /v1/sessions", onPage, "List the sessions, newest first."},
	Activity:   {anyOf(review, audit), "GET /v1/activity", onPage, "List events, oldest first."},
	History:    {anyOf(review, audit), "GET /v1/history", onPage, "Search all tickets, newest first."},
	Checkpoint: {anyOf(review, admin, audit), "GET /v1/checkpoint", offPage, "Get a signed statement of the log."},
	Export:     {anyOf(admin, audit), "GET /v1/export", offPage, "Download the sealed log, for inturn audit."}, // a backup is an export

	Grants:      {anyOf(review, audit), "GET /v1/grants", onPage, "List the approvals that cover later calls."},
	RevokeGrant: {review, "POST /v1/grants/{ref}/revoke", onPage, "End the grants from a ticket, and cancel the unsent tickets that they approved."},
	Budgets:     {anyOf(review, audit), "GET /v1/budgets", onPage, "Say what is left of each budget."},

	SignIn:        {anyOf(review, audit), "POST /v1/logins", offPage, "Get a link that signs in to the review page once."},
	BeginSignIn:   {public, "POST /v1/oidc/begin", offPage, "Begin a sign-in through the OpenID provider."},
	FinishSignIn:  {public, "POST /v1/oidc/token", offPage, "Trade the provider's code for a token."},
	EndSession:    {agent, "DELETE /v1/session", offPage, "End the session that Inturn-Session names, and its grants."},
	RevokeSession: {review, "POST /v1/sessions/{id}/revoke", onPage, "Revoke a session and its grants."},
	Tokens:        {anyOf(admin, audit), "GET /v1/tokens", offPage, "List the agents and reviewers."},
	CreateToken:   {admin, "POST /v1/tokens", offPage, "Create a token, which is shown this once."},
	RotateToken:   {anyOf(review, admin, audit), "POST /v1/tokens/{name}/rotate", offPage, "Give a token a new secret. Only an admin may rotate another's."},
	RevokeToken:   {admin, "DELETE /v1/tokens/{name}", offPage, "Revoke a token and those made with it, on open connections too."},
	ConfirmToken:  {admin, "POST /v1/tokens/{name}/confirm", offPage, "End the suspension that a restore put on a token."},
	Secrets:       {anyOf(admin, audit), "GET /v1/secrets", offPage, "List the names in the vault."},
	SetSecret:     {admin, "PUT /v1/secrets/{name}", offPage, "Store a secret in the vault."},
	RemoveSecret:  {admin, "DELETE /v1/secrets/{name}", offPage, "Remove a secret from the vault."},
	Tools:         {anyOf(agent, review, admin, audit), "GET /v1/targets/{name}/tools", offPage, "List the tools of an MCP target."},
	AcceptTools:   {admin, "POST /v1/targets/{name}/tools/accept", offPage, "Accept the tools of an MCP target as they are now."},

	Health:       {public, "GET /healthz", offPage, "Answer 200 while calls are accepted."},
	Metrics:      {public, "GET /metrics", offPage, "Get metrics in Prometheus's text format."}, // no series names a lane or a caller
	OpenAPI:      {public, "GET /openapi.json", offPage, "Get this document."},
	ConfigSchema: {public, "GET /config.schema.json", offPage, "Get the JSON Schema of inturn.yaml."},
}

// allLanes are the operations that read or stop every lane, and so are not for a reviewer with a lanes limit.
var allLanes = []Operation{Pause, EndPause, ResumeAfterRestore, RevokeSession, Export, Drain, DrainStatus, EndDrain}

// NeedsAllLanes reports whether a lanes limit rules the operation out.
func (o Operation) NeedsAllLanes() bool { return slices.Contains(allLanes, o) }

// Operations returns the operations that have a route, by name.
func Operations() []Operation {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(table)), func(o Operation) bool { return o.Route() == "" })
}

// Callers returns who may call the operation.
func (o Operation) Callers() Callers { return table[o].callers }

// Route returns the operation's method and path as a net/http pattern, with at most one wildcard.
func (o Operation) Route() string { return table[o].route }

// OnPage reports whether a sign-in to the review page may use the operation.
func (o Operation) OnPage() bool { return table[o].page }

// Summary says in a sentence what the operation does.
func (o Operation) Summary() string { return table[o].summary }
