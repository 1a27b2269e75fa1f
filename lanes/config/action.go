package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/all"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
	"github.com/inturn-gateway/inturn/lanes/routing"
)

// isBuiltInTool reports whether an action of this name would replace one of the gateway's MCP tools.
func (c *Config) isBuiltInTool(name string) bool {
	for _, channel := range all.Channels {
		used := slices.ContainsFunc(names(c.Targets), func(target string) bool { return c.Targets[target].Channel == channel })
		if slices.ContainsFunc(channel.Info().Tools, func(t channels.Tool) bool { return t.Name == name && (t.Always || used) }) {
			return true
		}
	}
	return slices.Contains([]string{"wait_ticket", "cancel_ticket", "list_tickets", "list_actions"}, name)
}

// Rest implements [yamlfile.Extensible].
func (a *actionFile) Rest() *yamlfile.Rest { return &a.channelKeys }

// Variants implements [yamlfile.Extensible].
func (*actionFile) Variants() map[string]any {
	return channelKeys(func(info *channels.Info) any { return info.ActionKeys })
}

// action returns nil after reporting a fault.
func (at location) action(name string, file *actionFile) *routing.Action {
	at.Name(name)
	if at.config.isBuiltInTool(name) {
		at.Errorf("%s is one of inturn's own MCP tools; rename the action", name)
	}
	t := at.config.Targets[file.Target]
	if t == nil {
		at.in("target").Known("target", []string{file.Target}, names(at.config.Targets))
		return nil
	}
	a := &routing.Action{
		Action: channels.Action{Name: name, Description: file.Description, Match: file.Match, Policy: at.policy(name, t, file)},
		Target: t,
	}
	at.lane(a, file)
	at.conditions(a, file)
	if a.Patterns = t.Remote.AddAction(&a.Action, &file.channelKeys); a.Patterns == nil {
		return nil
	}
	t.Actions = append(t.Actions, &a.Action)
	for _, fault := range a.CheckLane() {
		at.in("lane").Errorf("%v", fault)
	}
	if hazard := a.Hazard(); hazard != "" {
		at.in("read").Warnf("%s", hazard)
	}
	return a
}

func (at location) policy(name string, t *routing.Target, file *actionFile) events.Policy {
	p := t.Policy
	at.rules(&p, &file.rulesFile)
	p.Action, p.Read, p.Approval = name, file.Read, cmp.Or(file.Approval, events.Ask)
	if file.asksForSession() {
		p.GrantFor = cmp.Or(file.GrantFor, events.Duration(time.Hour))
	} else {
		at.Refuse("needs approval: session", "grant_for")
	}
	return p
}

func (at location) lane(a *routing.Action, file *actionFile) {
	if file.Read {
		at.Refuse("is for writes, and the action has read: true", "lane")
		a.Lane = a.Target.ReadLane()
		return
	}
	a.Lane = cmp.Or(file.Lane, a.Target.Name)
	var err error
	if a.LaneTemplate, err = pattern.ParseTemplate(a.Lane); err != nil {
		at.in("lane").Errorf("%v", err)
	}
	a.LaneFields = a.LaneTemplate.Fields()
}
