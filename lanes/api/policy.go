package api

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/inturn-gateway/inturn/events"
)

// MaxFor is the longest time for which one approval covers an agent's further calls.
const MaxFor = time.Hour

// Grant is an approval that covers later calls.
type Grant struct {
	Ref      string `json:"ref"` // of the ticket whose approval made it; this names the grant
	Lane     string `json:"lane"`
	Position uint64 `json:"position"`
	Agent    string `json:"agent"`
	Session  string `json:"session,omitzero"` // the id of the session that it is limited to
	// Action and Params are set if it covers only such calls. Otherwise it came from an approval with "for".
	Action string            `json:"action,omitzero"`
	Params map[string]string `json:"params,omitzero"`
	Covers string            `json:"covers"` // in words
	By     string            `json:"by"`
	Until  time.Time         `json:"until"`
}

// Grants is the list of standing grants.
type Grants struct {
	Grants []Grant `json:"grants"`
}

// Budget is what an action's calls may still take without a reviewer.
type Budget struct {
	Action string          `json:"action"`
	Budget string          `json:"budget"`          // in words
	Caller string          `json:"caller,omitzero"` // if each agent has its own
	Per    events.Duration `json:"per"`
	Max    Number          `json:"max"`
	Left   Number          `json:"left"`
}

// Budgets is the list of budgets.
type Budgets struct {
	Budgets []Budget `json:"budgets"`
}

// Number is a JSON number that keeps all its digits.
type Number string

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) { return jsontext.Value(n), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(text)
	return nil
}
