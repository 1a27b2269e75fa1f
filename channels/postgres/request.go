package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/postgres/statement"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/expr"
)

const (
	maxStatements = 1000
	maxArgs       = 65535 // all that the protocol has room for

	// After a lost answer to COMMIT, the database is asked this often, and for this long past the timeout.
	settleEvery = 500 * time.Millisecond
	settleFor   = 2 * time.Minute
)

// request is a call on its way through routing. It implements [channels.Request].
type request struct {
	target  *target
	call    api.SQL
	payload []byte // call, as it is stored
}

func (t *target) Parse(req *api.Request) (channels.Request, error) {
	r := &request{target: t, call: req.SQL}
	if len(r.call.Execute) == 0 {
		r.call.Execute = nil
	}
	if len(r.call.Args) == 0 {
		r.call.Args = nil
	}
	if err := r.checkShape(); err != nil {
		return nil, err
	}
	if err := r.checkStatements(); err != nil {
		return nil, channels.BadRequest("%v", err)
	}
	var err error
	if r.payload, err = json.Marshal(&r.call); err != nil {
		return nil, channels.BadRequest("args must be JSON values: %v", err)
	}
	return r, nil
}

func (t *target) Reparse(call *events.Call) (channels.Request, error) {
	r := &request{target: t, payload: call.Payload}
	return r, json.Unmarshal(call.Payload, &r.call)
}

func (r *request) checkShape() error {
	c, size := &r.call, 0
	for _, sql := range statementsOf(c) {
		size += len(sql)
	}
	for _, arg := range c.Args {
		size += len(arg)
	}
	switch {
	case (c.Select == "") == (c.Execute == nil):
		return channels.BadRequest("give either select, for a statement that only reads, or execute")
	case c.Select != "" && c.MaxRows != nil:
		return channels.BadRequest("max_rows limits the rows that execute changes; to get fewer rows from a select, use LIMIT")
	case c.MaxRows != nil && *c.MaxRows < 0:
		return channels.BadRequest("max_rows is negative; give the most rows that may change, or leave it out")
	case len(c.Execute) > maxStatements || len(c.Args) > maxArgs:
		return channels.BadRequest("a call has at most %d statements and %d args; split it, or pass a list as one argument", maxStatements, maxArgs)
	case size > api.MaxBodyBytes:
		return channels.TooLarge("the SQL with its args is", api.MaxBodyBytes)
	}
	for i, arg := range c.Args {
		if !isShallow(arg) {
			return channels.BadRequest("the value of $%d is nested more than %d deep; flatten it", i+1, api.MaxJSONDepth)
		}
	}
	return nil
}

func (r *request) checkStatements() error {
	used := make([]bool, len(r.call.Args))
	for i, sql := range statementsOf(&r.call) {
		if err := r.checkStatement(sql, used); err != nil {
			return fmt.Errorf("%s %w", labelOf(&r.call, i), err)
		}
	}
	if i := slices.Index(used, false); i >= 0 {
		return fmt.Errorf("args has a value for $%d, which no statement uses; write $%[1]d where it belongs, without quotes", i+1)
	}
	return nil
}

// checkStatement marks the arguments that the statement uses.
func (r *request) checkStatement(sql string, used []bool) error {
	switch limited := r.call.MaxRows != nil; {
	case strings.Contains(sql, "\x00") || !utf8.ValidString(sql):
		return errors.New("holds a NUL or bytes that are not UTF-8; save it as UTF-8")
	case strings.HasPrefix(sql, "\uFEFF"):
		return errors.New("begins with a byte order mark; remove it")
	case limited && strings.Contains(strings.ToLower(sql), "track_counts"):
		return errors.New("names track_counts, by which rows are counted; leave out max_rows")
	}
	s := statement.Parse(sql)
	for _, n := range s.Params {
		if n < 1 || n > len(used) {
			return fmt.Errorf("uses $%d, for which args has no value; the first is $1", n)
		}
		used[n-1] = true
	}
	if r.call.Select != "" {
		return s.CheckSelect()
	}
	return s.CheckExecute(r.call.MaxRows != nil)
}

func (r *request) Match(claimsRead bool) (channels.Match, error) {
	pattern := patternOf(&r.call)
	switch a := r.target.actions[pattern]; {
	case a != nil && a.Policy.Approval == events.Deny:
		return channels.Match{}, channels.Deny(a.Name, "the action %s denies %s on this target", a.Name, pattern)
	case claimsRead && pattern == executePattern:
		return channels.Match{}, channels.BadRequest("execute is always a write; leave out read, or send the statement as select")
	case a != nil:
		return channels.Match{Hit: channels.Hit{Action: a, Pattern: pattern}, Read: a.Policy.Read}, nil
	default:
		return channels.Match{Read: pattern == selectPattern}, nil
	}
}

func (r *request) Fact(name string) expr.Value {
	switch {
	case name == "sql":
		return expr.String(strings.Join(statementsOf(&r.call), ";\n"))
	case r.call.MaxRows != nil:
		return expr.Int(*r.call.MaxRows)
	case r.call.Select != "":
		return expr.Int(0)
	default:
		return expr.Unreadable("the call has no max_rows")
	}
}

func (r *request) Build(policy *events.Policy) (call events.Call, mustAsk []string, err error) {
	if r.call.Execute != nil {
		policy.Until = &events.Until{Receipt: true, Every: events.Duration(settleEvery), Timeout: policy.Timeout + events.Duration(settleFor)}
	} else if r.target.keys.ReadCredential == nil {
		mustAsk = []string{"runs as the user who writes, since the target has no read_credential"}
	}
	return events.Call{Channel: info.Name, Payload: r.payload}, mustAsk, nil
}

func statementsOf(call *api.SQL) []string {
	if call.Select != "" {
		return []string{call.Select}
	}
	return call.Execute
}

// labelOf names the statement at index i for people.
func labelOf(call *api.SQL, i int) string {
	if len(call.Execute) > 1 {
		return fmt.Sprintf("statement %d", i+1)
	}
	return patternOf(call)
}
