package ssh

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/probe"
	"github.com/inturn-gateway/inturn/channels/ssh/shell"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// actionKeys are the keys in inturn.yaml that only an SSH target's actions have.
type actionKeys struct {
	AllowDash yamlfile.List `json:"allow_dash,omitzero" jsonschema:"Parameters of an SSH pattern whose words may start with a dash."`
	Preview   *previewKeys  `json:"preview,omitzero" jsonschema:"Show on the card what a call will change, and send it only while that holds."`
	Check     *checkKeys    `json:"check,omitzero" jsonschema:"Ask the target whether a call with an unknown outcome was applied."`
	channels.OutcomeKeys
}

// action is the SSH side of an action. It implements [channels.Patterns].
type action struct {
	*channels.Action
	probe.Probes
	routes []*route // in the order of Match
}

// AddAction implements [channels.Target].
func (t *Target) AddAction(a *channels.Action, at *yamlfile.Rest) channels.Patterns {
	var keys actionKeys
	if !at.Decode(&keys) {
		return nil
	}
	readOutcomes(at.Pos, keys.OutcomeKeys, &a.Policy)
	routes := t.table.Read(at.Pos, a, parsePattern)
	if routes == nil {
		return nil
	}
	for _, r := range routes {
		r.allowDash = keys.AllowDash
	}
	at.In("allow_dash").Known("parameter", keys.AllowDash, a.ParamNames())
	added := &action{Action: a, routes: routes}
	t.readProbes(at.Pos, added, &keys)
	return added
}

func (a *action) Hazard() (risk, fix string) {
	for _, r := range a.routes {
		if !r.namesProgram() {
			return fmt.Sprintf("%q runs any program, so writes", r.Text), "name the program"
		}
	}
	return "", ""
}

func (a *action) Example(value string) api.Request { return a.routes[0].Example(value) }

func (a *action) Expand(req *api.Request) error {
	if req.Command != "" {
		return channels.BadRequest("the action %s has its own target and command; give only params", a.Name)
	}
	r, err := pattern.Choose(a.Action, a.routes, req.Params)
	if err == nil {
		req.Command, err = r.fillCommand(req.Params)
	}
	return err
}

func (r *route) fillCommand(params map[string]string) (string, error) {
	var words []pattern.Word
	for _, w := range r.Words {
		words = append(words, pattern.Word{Text: cmp.Or(params[w.Param], w.Text)})
	}
	if rest := params[r.RestName]; strings.TrimSpace(rest) != "" {
		more, ok := shell.LiteralWords(": " + rest) // after a program, no word is a keyword or an assignment
		if !ok {
			return "", channels.BadRequest("the parameter %s is split into words as a shell would, but nothing is expanded or run; "+
				"put single quotes around a word with special characters", r.RestName)
		}
		words = append(words, more[1:]...)
	}
	if name := r.option(words); name != "" {
		return "", channels.BadRequest("the parameter %s starts with -, so it would be taken for an option; "+
			"give another value, or list it under the action's allow_dash", name)
	}
	return commandLine(words), nil
}
