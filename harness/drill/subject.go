package drill

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/channels/http"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// subject is an action under test.
type subject struct {
	*routing.Action
	idempotencyHeader string
	contentType       string // if the configuration fixes it
}

func newSubject(action *routing.Action) subject {
	s := subject{Action: new(*action)}
	if events.Reviewers(s.Policy.Reviewers).NamesGroup() { // the drill's gateway has no groups, so its own reviewers fill the quorum
		s.Policy.Reviewers = nil
	}
	if web, ok := action.Patterns.(*http.Action); ok {
		s.idempotencyHeader, s.contentType = web.IdempotencyHeader(), web.FixedHeader("Content-Type")
	}
	return s
}

func (s subject) channelName() string { return s.Target.Channel.Info().Name }

func (s subject) channel() channel { return channelsByName[s.channelName()] }

// actionFile is all that the throwaway gateway learns of an action: what bears on order. Nothing
// else of the user's configuration has a way in, so no address, credential or notice does.
type actionFile struct {
	Target            string            `json:"target"`
	Match             []string          `json:"match"`
	Lane              string            `json:"lane"`
	Approval          events.Approval   `json:"approval"`
	Reviewers         []string          `json:"reviewers,omitzero"`
	Quorum            int               `json:"quorum,omitzero"`
	Expires           events.Duration   `json:"expires,omitzero"`
	Attempts          int               `json:"attempts"`
	TicketField       string            `json:"ticket_field,omitzero"`
	IdempotencyHeader string            `json:"idempotency_header,omitzero"`
	Headers           map[string]string `json:"headers,omitzero"`
	GraphQL           string            `json:"graphql,omitzero"`
	Until             *events.Until     `json:"until,omitzero"`
	Preview           jsontext.Value    `json:"preview,omitzero"`
	Check             jsontext.Value    `json:"check,omitzero"`
}

// configure returns the targets and actions of a throwaway gateway, whose stand-in is reached so.
func (s subject) configure(reach string, script script, expires time.Duration) (string, error) {
	file := actionFile{
		Target: s.Target.Name, Match: s.Match, Lane: s.Lane, Approval: s.approval(script), Attempts: s.attempts(),
		TicketField: s.TicketField, IdempotencyHeader: s.idempotencyHeader, GraphQL: s.Policy.GraphQL,
	}
	if file.Approval != events.Allow {
		file.Reviewers, file.Quorum, file.Expires = s.Policy.Reviewers, s.Policy.Quorum, events.Duration(expires)
	}
	if media := s.contentType; media != "" { // it decides how a lane is read from a body
		file.Headers = map[string]string{"Content-Type": media}
	}
	if s.Policy.Until != nil {
		file.Until = &jobPolling
	}
	if script.preview {
		file.Preview = jsontext.Value(standInPreview)
	}
	if script.check {
		file.Check = jsontext.Value(standInCheck)
	}
	action, err := json.Marshal(file) // JSON is YAML
	return fmt.Sprintf("ssh_config: none\ntargets:\n  %q: {%s}\nactions:\n  %q: %s\n", s.Target.Name, reach, s.Name, action), err
}

// approval is the action's own, unless the script needs a decision that the action would not ask for.
func (s subject) approval(script script) events.Approval {
	if script.decides && s.Policy.Approval == events.Allow {
		return events.Ask
	}
	return s.Policy.Approval
}

// attempts is capped, because the gateway pauses for seconds before each repeat.
func (s subject) attempts() int { return min(s.Policy.Attempts, 2) }

// voters returns as many reviewers as must approve.
func (s subject) voters() []string {
	quorum := max(s.Policy.Quorum, 1)
	if len(s.Policy.Reviewers) > 0 {
		return s.Policy.Reviewers[:quorum]
	}
	var names []string
	for i := range quorum {
		names = append(names, fmt.Sprintf("reviewer-%d", i+1))
	}
	return names
}

// exampleValue fills every parameter, so that both agents write to one resource.
const exampleValue = "drill"

// agentFiles returns a file for each agent that holds its name.
func agentFiles() map[string][]byte {
	return map[string][]byte{rig.AgentA: []byte(rig.AgentA), rig.AgentB: []byte(rig.AgentB)}
}

// reviewers returns all who need a token.
func (s subject) reviewers() []string {
	if len(s.Policy.Reviewers) > 0 {
		return s.Policy.Reviewers
	}
	return s.voters()
}
