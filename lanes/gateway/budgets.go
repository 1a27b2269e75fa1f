package gateway

import (
	"context"
	"maps"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// Budgets says what is left of each budget, by action. One that each agent has apart is listed for each.
func (g *Gateway) Budgets(_ context.Context, who Caller) (api.Budgets, error) {
	caller, err := g.authorize(who, access.Budgets)
	if err != nil {
		return api.Budgets{}, err
	}
	snapshot, list := g.engine.Snapshot(), api.Budgets{Budgets: []api.Budget{}}
	for _, name := range slices.Sorted(maps.Keys(snapshot.Config.Actions)) {
		action := snapshot.Config.Actions[name]
		if !caller.View.MaySee(action.Lane, action.Policy.Reviewers) { // what is left tells the amounts of its calls
			continue
		}
		for i := range action.Budgets {
			b := &action.Budgets[i]
			if !b.ByCaller {
				list.Budgets = append(list.Budgets, g.budget(b, ""))
				continue
			}
			for _, id := range snapshot.Identities.All() {
				if id.Role == events.Agent && routing.Permits(id.Token, action.Target.Name, name) {
					list.Budgets = append(list.Budgets, g.budget(b, id.Name))
				}
			}
		}
	}
	return list, nil
}

func (g *Gateway) budget(b *routing.Budget, caller string) api.Budget {
	left := g.budgets.Left(b, caller, g.opts.Now())
	return api.Budget{
		Action: b.Action, Budget: b.String(), Caller: caller, Per: b.Per,
		Max: api.Number(routing.Decimal(b.Max)), Left: api.Number(routing.Decimal(left)),
	}
}
