package routing

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// Catalog lists, by name, the targets and actions that a token may call.
func (table *Table) Catalog(token events.Token) api.Catalog {
	catalog := api.Catalog{Targets: []api.Target{}, Actions: []api.Action{}}
	for _, name := range names(table.Actions) {
		a := table.Actions[name]
		if a.Policy.Approval == events.Deny || !Permits(token, a.Target.Name, name) {
			continue
		}
		entry := api.Action{
			Name: name, Target: a.Target.Name, Channel: a.Target.Channel.Info().Name, Description: a.Description,
			Match: a.Match, Lane: a.Lane, Approval: a.Approval, Conditional: a.Conditions != nil || a.Budgets != nil,
			Read: a.Policy.Read, TicketField: a.TicketField,
		}
		for _, param := range a.Params {
			entry.Params = append(entry.Params, api.Param{Name: param.Name, Required: param.Required})
		}
		catalog.Actions = append(catalog.Actions, entry)
	}
	for _, name := range names(table.Targets) {
		t := table.Targets[name]
		entry := api.Target{Name: name, Channel: t.Channel.Info().Name, Description: t.Description, Unmatched: t.Unmatched}
		if !Permits(token, name, "") {
			entry.Unmatched = events.Deny
			if !slices.ContainsFunc(catalog.Actions, func(a api.Action) bool { return a.Target == name }) {
				continue
			}
		}
		catalog.Targets = append(catalog.Targets, entry)
	}
	return catalog
}
