package gateway

import (
	"context"
	"net/http"
	"slices"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/access"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/engine"
	"github.com/inturn-gateway/inturn/lanes/internal/problem"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// Tools lists the tools of a target. An agent gets only the accepted ones that it may call.
func (g *Gateway) Tools(ctx context.Context, who Caller, target string, q api.ToolsQuery) (api.Tools, error) {
	id, err := g.authorize(who, access.Tools)
	if err != nil {
		return api.Tools{}, err
	}
	s := g.engine.Snapshot()
	t, err := s.Config.ToolTarget(target)
	if err != nil {
		return api.Tools{}, err
	}
	if !slices.ContainsFunc(catalogOf(s.Config, id).Targets, func(t api.Target) bool { return t.Name == target }) {
		return api.Tools{}, api.Errorf(http.StatusForbidden, "%s may not call the target %s; `inturn actions` lists what it may", id.Name, target)
	}
	offered := s.Settings.Tools[target]
	if offered == nil || !q.Recorded {
		if offered, err = g.settings.ListTools(ctx, s, target, t.Policy.Timeout); err != nil {
			return api.Tools{}, err
		}
	}
	shown := showTools(t, offered, g.engine.Snapshot().Settings.Tools[target])
	if id.Role == events.Agent {
		shown.NewInstructions, shown.Digest = "", ""
		shown.Tools = slices.DeleteFunc(shown.Tools, func(tool api.Tool) bool {
			return tool.State != api.ToolAccepted || tool.Denied || !routing.Permits(id.Token, target, tool.Action)
		})
	}
	return shown, nil
}

// AcceptTools records a target's tools as they are now, which cancels the unsent tickets of those that
// have changed. It returns them with the states that they had before.
func (g *Gateway) AcceptTools(ctx context.Context, who Caller, target string, a api.Acceptance) (shown api.Tools, _ error) {
	if err := g.Authorize(who, access.AcceptTools); err != nil {
		return shown, err
	}
	s := g.engine.Snapshot()
	t, err := s.Config.ToolTarget(target)
	if err != nil {
		return shown, err
	}
	offered, err := g.settings.ListTools(ctx, s, target, t.Policy.Timeout)
	if err != nil {
		return shown, err
	}
	if a.Digest != "" && a.Digest != offered.Digest() {
		return shown, api.Errorf(http.StatusConflict, "the tools of %s are not those of that digest; look at `inturn tools list %[1]s` again", target)
	}
	err = g.changeSetting(who, access.AcceptTools, events.ToolsAccepted, func(now *engine.Snapshot, _ *access.Identity) (events.Body, error) {
		shown = showTools(t, offered, now.Settings.Tools[target])
		return events.Body{Tools: offered, Reason: a.Reason}, problem.CheckText("the reason", a.Reason, api.MaxReasonBytes)
	})
	return shown, err
}

func showTools(t *routing.Target, offered, accepted *events.Tools) api.Tools {
	shown := api.Tools{Target: t.Name, Instructions: accepted.Instructions, Features: offered.Features, Tools: []api.Tool{}, Digest: offered.Digest()}
	if offered.Instructions != accepted.Instructions {
		shown.NewInstructions = offered.Instructions
	}
	for _, tool := range offered.List {
		entry := api.Tool{Name: tool.Name, State: api.ToolAccepted, Definition: tool.Definition}
		entry.Action, entry.Denied = t.ActionOf(tool.Name)
		if before := accepted.Named(tool.Name); before.Digest == "" {
			entry.State = api.ToolNew
		} else if before.Digest != tool.Digest {
			entry.State, entry.Accepted = api.ToolChanged, before.Definition
		}
		shown.Tools = append(shown.Tools, entry)
	}
	return shown
}
