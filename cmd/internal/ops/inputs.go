package ops

import (
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

type submission struct {
	api.Request
	Wait          events.Duration `json:"wait,omitzero" jsonschema:"How long to wait until the ticket is final or unknown."`
	Join          bool            `json:"join,omitzero" jsonschema:"Whether a keyless repeat joins the ticket of the same call whose answer the agent has not had."`
	UnlessPending bool            `json:"unless_pending,omitzero" jsonschema:"Whether to answer without waiting if the ticket needs a reviewer."`
}

type ticketQuery struct {
	Ref    string          `json:"ref" jsonschema:"The ticket, written LANE:TICKET."`
	Wait   events.Duration `json:"wait,omitzero" jsonschema:"How long to wait until the ticket is final or unknown."`
	Output bool            `json:"output,omitzero" jsonschema:"Whether to add what a command in flight has put out so far."`
}

type ticketRef struct {
	Ref string `json:"ref" jsonschema:"The ticket, written LANE:TICKET."`
}

type ticketsQuery struct {
	api.Page
	State api.State `json:"state,omitzero" jsonschema:"One state, or open for all that hold a lane."`
}

type cardsQuery struct {
	api.Page
	Lane string `json:"lane,omitzero" jsonschema:"Only this lane."`
}

type decision struct {
	api.Decision
	Ref string `json:"ref" jsonschema:"The ticket, written LANE:TICKET."`
}

type resolution struct {
	api.Resolution
	Ref string `json:"ref" jsonschema:"The ticket, written LANE:TICKET."`
}

type erasure struct {
	api.Reasoned
	Ref string `json:"ref" jsonschema:"The ticket, written LANE:TICKET."`
}

type gatewayCommand struct{ api.Reasoned }

type laneCommand struct {
	api.Reasoned
	Lane string `json:"lane" jsonschema:"The name of the lane."`
}

type laneRange struct {
	api.Range
	Lane string `json:"lane" jsonschema:"The name of the lane."`
}

type drainCommand struct {
	api.DrainRequest
	Wait events.Duration `json:"wait,omitzero" jsonschema:"How long to wait until nothing is in flight."`
}

type drainQuery struct {
	Wait events.Duration `json:"wait,omitzero" jsonschema:"How long to wait until nothing is in flight."`
}

type recovery struct {
	api.Recovery
	Lane string `json:"lane" jsonschema:"The name of the lane."`
}

type revocation struct {
	api.Reasoned
	ID string `json:"id" jsonschema:"The id of the session, from the list of sessions."`
}

type grantRevocation struct {
	api.Reasoned
	Ref string `json:"ref" jsonschema:"The ticket whose approval made the grant, written LANE:TICKET."`
}

type newToken struct{ api.NewToken }

type rotation struct {
	api.Rotation
	Name string `json:"name" jsonschema:"The name of the agent or reviewer."`
}

type newSecret struct {
	api.SecretValue
	Name string `json:"name" jsonschema:"The name of the secret."`
}

type toolsQuery struct {
	api.ToolsQuery
	Name string `json:"name" jsonschema:"The name of the target."`
}

type acceptance struct {
	api.Acceptance
	Name string `json:"name" jsonschema:"The name of the target."`
}

type named struct {
	Name string `json:"name" jsonschema:"The name that it was given."`
}
