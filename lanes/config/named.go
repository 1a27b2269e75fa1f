package config

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/lanes/api"
)

// spellOut turns a named action into the request that it stands for. That is then routed like any
// other, so a name is no way around a deny or a more specific action.
func (c *Config) spellOut(req *api.Request) (*api.Request, error) {
	if req.Action == "" {
		if len(req.Params) > 0 {
			return nil, badRequest("params belong to a named action; give action, or leave them out")
		}
		return req, nil
	}
	a := c.Actions[req.Action]
	switch {
	case a == nil:
		return nil, badRequest("unknown action %.100q; %s", req.Action, Suggest(req.Action, names(c.Actions)))
	case req.Path != "" || req.Command != "" || cmp.Or(req.Target, a.Target) != a.Target:
		return nil, badRequest("the action %s has its own target and path or command; give only params", a.Name)
	}
	r, err := a.choose(req)
	if err != nil {
		return nil, err
	}
	spelt := *req
	spelt.Target = a.Target
	if r.command {
		spelt.Command, err = r.fillCommand(req.Params)
	} else {
		spelt.Method = cmp.Or(req.Method, r.method)
		spelt.Path, err = r.fillPath(req.Params)
	}
	return &spelt, err
}

// choose returns the first pattern that takes the request's method, if any, and just its parameters.
func (a *Action) choose(req *api.Request) (*route, error) {
	given, known := names(req.Params), a.params()
	for _, name := range given {
		if !slices.Contains(known, name) {
			return nil, badRequest("the action %s has no parameter %.100q; %s", a.Name, name, Suggest(name, known))
		}
	}
	var lack error
	for _, r := range a.routes {
		own := r.params()
		missing := slices.IndexFunc(own, func(name string) bool { return name != r.restName && !slices.Contains(given, name) })
		switch {
		case req.Method != "" && !r.takes(req.Method, r.operation):
		case slices.ContainsFunc(given, func(name string) bool { return !slices.Contains(own, name) }):
		case missing >= 0:
			lack = cmp.Or(lack, badRequest("the action %s needs the parameter %s; add it to params", a.Name, own[missing]))
		case !r.command && req.Method == "" && r.method == "":
			lack = cmp.Or(lack, badRequest("the action %s takes any method; give one", a.Name))
		default:
			return r, nil
		}
	}
	return nil, cmp.Or(lack, badRequest("the method and params fit no pattern of the action %s; choose from %s",
		a.Name, strings.Join(a.Match, ", ")))
}

func (p *pattern) fillPath(params map[string]string) (string, error) {
	var path strings.Builder
	for _, w := range p.words {
		if w.param != "" && params[w.param] == "" {
			return "", badRequest("the parameter %s is empty; give it a value", w.param)
		}
		path.WriteString("/" + url.PathEscape(cmp.Or(params[w.param], w.text)))
	}
	if p.rest || p.slash {
		for segment := range strings.SplitSeq(params[p.restName], "/") {
			path.WriteString("/" + url.PathEscape(segment))
		}
	}
	if path.String() == "/" { // the target's URL itself
		return "", nil
	}
	return path.String(), nil
}

func (p *pattern) fillCommand(params map[string]string) (string, error) {
	var words []word
	for _, w := range p.words {
		words = append(words, word{text: cmp.Or(params[w.param], w.text)})
	}
	if rest := params[p.restName]; strings.TrimSpace(rest) != "" {
		more, ok := literalWords(": " + rest) // after a program, no word is a keyword or an assignment
		if !ok {
			return "", badRequest("the parameter %s is split into words as a shell would, but nothing is expanded or run; "+
				"put single quotes around a word with special characters", p.restName)
		}
		words = append(words, more[1:]...)
	}
	if name := p.option(words); name != "" {
		return "", badRequest("the parameter %s starts with -, so it would be taken for an option; "+
			"give another value, or list it under the action's allow_dash", name)
	}
	return p.join(words), nil
}
