package probe

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

// CheckKeys is embedded in a channel's keys for a check.
type CheckKeys struct {
	Applied string          `json:"applied" jsonschema:"A CEL expression over the answer that is true once the call has been applied."`
	Every   events.Duration `json:"every,omitzero" jsonschema:"Default: 5s."`
	Timeout events.Duration `json:"timeout,omitzero" jsonschema:"For how long after the unknown outcome the check is repeated. Default: 5m."`
}

// Check is an action's way to learn from the target that a call was applied.
type Check struct {
	Every, Timeout events.Duration
	// NamesTicket says that it uses {ref}. Any other check also runs before the send.
	NamesTicket bool

	target      channels.Target
	read        Read
	readTimeout events.Duration
	applied     *expr.Expression
	definition  string
}

// Query is the read of a check, as its channel has parsed it.
type Query struct {
	Read     Read
	Template string   // as it was written
	Fields   []string // in the template
}

// NewCheck checks the keys and gives the action its check.
func (keys CheckKeys) NewCheck(at yamlfile.Pos, a *channels.Action, target channels.Target, query Query) *Check {
	refuseOnRead(at, a)
	applied, err := expr.NewEnv(channels.Overlay(variables(target.Channel().Info()), map[string]expr.Type{
		"answer": expr.Data, refField: expr.Text, ticketField: expr.Number,
	})).Condition(keys.Applied)
	if err != nil {
		at.In("applied").Errorf("%v", err)
	} else if !applied.Uses("answer") {
		at.In("applied").Errorf("it does not look at the answer, so it proves nothing; write it as in size(answer.json.data) > 0")
	}
	a.Policy.Check = true
	return &Check{
		Every: cmp.Or(keys.Every, events.Duration(5*time.Second)), Timeout: cmp.Or(keys.Timeout, events.Duration(5*time.Minute)),
		NamesTicket: slices.Contains(query.Fields, refField) && !slices.Contains(a.ParamNames(), refField),
		target:      target, read: query.Read, readTimeout: min(defaultTimeout, a.Policy.Timeout), applied: applied,
		definition: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", query.Template, keys.Applied))),
	}
}

// Run asks the target once.
func (c *Check) Run(t Ticket, now time.Time) lanes.Finding {
	f := lanes.Finding{Outcome: events.Unknown, Check: &events.Check{Definition: c.definition}, NamesTicket: c.NamesTicket}
	t.timeout = c.readTimeout
	reading, err := c.read(t)
	if err != nil {
		f.Check.Error = err.Error()
		return f
	}
	f.Check.Result = reading.Result
	switch applied, err := c.applied.Holds(&expr.Facts{Now: now, Lookup: func(name string) expr.Value { return c.fact(name, t, &reading) }}); {
	case err != nil:
		f.Check.Error = "applied cannot be evaluated: " + err.Error()
	case applied:
		f.Outcome = events.Succeeded
	default:
		f.Outcome = events.Failed
	}
	return f
}

func (c *Check) fact(name string, t Ticket, r *Reading) expr.Value {
	switch name {
	case "answer":
		return expr.Object(channels.Overlay(r.Facts, map[string]expr.Value{"text": expr.String(string(r.Content)), "json": expr.JSON(r.Content)}))
	case "caller":
		return expr.String(t.Caller)
	case "params":
		return expr.Strings(t.Policy.Params)
	case refField:
		return expr.String(t.ref())
	case ticketField:
		return expr.Int(int64(t.Ticket)) //nolint:gosec // No lane has that many.
	}
	request, err := c.target.Reparse(t.Call)
	if err == nil {
		_, err = request.Match(false)
	}
	if err != nil {
		return expr.Unreadable("%v", err)
	}
	return request.Fact(name)
}
