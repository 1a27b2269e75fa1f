package routing

import (
	"errors"
	"net/http"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/suggest"
)

// ToolTarget returns the target of that name, if it is one that has tools.
func (table *Table) ToolTarget(name string) (*Target, error) {
	t := table.Targets[name]
	if t == nil {
		return nil, api.Errorf(http.StatusNotFound, "unknown target %.100q; %s", name, suggest.Fix(name, names(table.Targets)))
	}
	if _, ok := t.Remote.(channels.ToolMatcher); !ok {
		own := t.Channel.Info()
		return nil, api.Errorf(http.StatusNotFound, "%s is %s %s target, which has no tools of its own; name a target that is an MCP server", name, own.Article, own.Title)
	}
	return t, nil
}

// ActionOf names the action that a tool of a [Table.ToolTarget] matches, and says whether it is denied.
func (t *Target) ActionOf(tool string) (action string, denied bool) {
	a, err := t.Remote.(channels.ToolMatcher).ActionOf(tool)
	if denial, ok := errors.AsType[*channels.Denial](err); ok {
		return denial.Action, true
	}
	if a == nil {
		return "", t.Unmatched == events.Deny
	}
	return a.Name, false
}
