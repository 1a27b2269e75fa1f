package postgres

import (
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// The only patterns. The text of a statement does not say what it will touch, so none looks into it.
const (
	selectPattern  = "select"
	executePattern = "execute"
)

// action is the PostgreSQL side of an action. It implements [channels.Patterns].
type action struct {
	probe.Probes
	name     string
	patterns []string
}

func (t *target) AddAction(a *channels.Action, at *yamlfile.Rest) channels.Patterns {
	var keys actionKeys
	if !at.Decode(&keys) {
		return nil
	}
	faults, added := at.Faults(), &action{name: a.Name}
	unreviewed := a.Policy.Approval == events.Allow || a.Policy.Approval == events.AskSession
	for _, written := range a.Match {
		pattern := strings.ToLower(strings.TrimSpace(written))
		switch other := t.actions[pattern]; {
		case pattern != selectPattern && pattern != executePattern:
			at.In("match").Errorf("%q is no pattern for PostgreSQL; write select or execute", written)
		case other != nil:
			at.In("match").Errorf("the action %s matches %s already; keep one", other.Name, pattern)
		case pattern == executePattern && a.Policy.Read:
			at.In("read").Errorf("execute writes; remove read, or match only select")
		case pattern == selectPattern && unreviewed && t.keys.ReadCredential == nil:
			at.In("approval").Errorf("a select that nobody reviews could still end the sessions of the user who writes; " +
				"give the target a read_credential, or write approval: ask")
		}
		t.actions[pattern], added.patterns = a, append(added.patterns, pattern)
	}
	if added.Preview = keys.Preview.read(at.In("preview"), a); at.Faults() > faults {
		return nil
	}
	return added
}

// Expand has nothing to fill in, as the agent writes the SQL.
func (a *action) Expand(req *api.Request) error {
	if !slices.Contains(a.patterns, patternOf(&req.SQL)) {
		return channels.BadRequest("the action %s takes its SQL as %s", a.name, strings.Join(a.patterns, " or "))
	}
	return nil
}

func (a *action) Example(string) api.Request {
	if slices.Contains(a.patterns, executePattern) {
		return api.Request{Action: a.name, SQL: api.SQL{Execute: api.Statements{"update example set done = true"}, MaxRows: new(int64(1))}}
	}
	return api.Request{Action: a.name, SQL: api.SQL{Select: "select 1"}}
}

func (*action) Hazard() (risk, fix string) { return "", "" }

func patternOf(call *api.SQL) string {
	if len(call.Execute) > 0 {
		return executePattern
	}
	return selectPattern
}
