package pattern

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/config/yamlfile"
)

// Route is a channel's own type of pattern, which embeds a [Pattern].
type Route[R any] interface {
	comparable
	Base() *Pattern
	// Covers reports whether this route matches every call that the other does.
	Covers(other R) bool
	// Overlaps reports whether some call matches both.
	Overlaps(other R) bool
}

// Table holds the patterns of one target's actions.
type Table[R Route[R]] struct {
	Routes  []R // the most specific first
	Denials []R // of the actions with approval: deny
}

// Read parses and adds the patterns of an action, and lists their parameters in it. It returns them
// in the action's order, or nil after reporting one that does not parse.
func (t *Table[R]) Read(at yamlfile.Pos, a *channels.Action, parse func(text string) (R, error)) []R {
	var routes []R
	for i, text := range a.Match {
		at := at.In("match").In(strconv.Itoa(i))
		if strings.ContainsFunc(text, yamlfile.IsInvisible) {
			at.Errorf("%q has a no-break space or an invisible character, so it would match nothing; type it again", text)
			return nil
		}
		r, err := parse(text)
		if err != nil {
			at.Errorf("%q %v", text, err)
			return nil
		}
		r.Base().Text, r.Base().Action = text, a
		routes = append(routes, r)
		if conflict := t.Add(r); conflict != nil {
			at.Errorf("%q and %q of action %s both match some calls, and neither is the more specific; narrow one",
				text, conflict.Text, conflict.Action.Name)
		}
	}
	a.Params = params(routes)
	return routes
}

// params lists the parameters of all the routes, each once.
func params[R Route[R]](routes []R) (all []channels.Param) {
	for _, r := range routes {
		for _, name := range r.Base().Params() {
			if slices.ContainsFunc(all, func(p channels.Param) bool { return p.Name == name }) {
				continue
			}
			always := !slices.ContainsFunc(routes, func(other R) bool { return !slices.Contains(other.Base().Params(), name) })
			all = append(all, channels.Param{Name: name, Always: always, Required: always && name != routes[0].Base().RestName})
		}
	}
	return all
}

// Add puts r before the routes that it narrows. If it cannot be ranked against one, Add returns that.
func (t *Table[R]) Add(r R) (conflict *Pattern) {
	action := r.Base().Action
	if action.Policy.Approval == events.Deny {
		t.Denials = append(t.Denials, r)
		return nil
	}
	position := len(t.Routes)
	for i, other := range t.Routes {
		wider, narrower := other.Covers(r), r.Covers(other)
		if wider == narrower && other.Overlaps(r) && other.Base().Action != action {
			return other.Base()
		}
		if wider && !narrower {
			position = min(position, i)
		}
	}
	t.Routes = slices.Insert(t.Routes, position, r)
	return nil
}

// Best returns the most specific route that fits a call exactly. It also returns a route that fits
// only nearly, if a target that forgave the call's spelling could prefer that one.
func (t *Table[R]) Best(fits func(R) (near, exact bool)) (best, missed R) {
	var none R
	var nearly []R
	for _, r := range t.Routes {
		switch near, exact := fits(r); {
		case exact && best == none:
			best = r
		case near && !exact:
			nearly = append(nearly, r)
		}
	}
	for _, r := range nearly {
		if best == none || !r.Base().StartsLoosely(best.Base().Words) || best.Base().Rest && !r.Base().Rest {
			return best, r
		}
	}
	return best, none
}

// Denial returns a [*channels.Denial] if one of the deny patterns fits a call.
func (t *Table[R]) Denial(fits func(R) bool) error {
	i := slices.IndexFunc(t.Denials, fits)
	if i < 0 {
		return nil
	}
	p, because := t.Denials[i].Base(), ""
	if p.Action.Description != "" {
		because = " (" + strings.TrimRight(p.Action.Description, ".\n") + ")"
	}
	return channels.Deny(p.Action.Name, "the action %s denies %s%s; do not repeat the call", p.Action.Name, p.Text, because)
}

// Choose returns the first of an action's routes that has all the given parameters and needs no other.
func Choose[R Route[R]](a *channels.Action, routes []R, given map[string]string) (chosen R, err error) {
	names := slices.Collect(maps.Keys(given))
	for _, r := range routes {
		own := r.Base().Params()
		missing := slices.IndexFunc(own, func(name string) bool { return name != r.Base().RestName && !slices.Contains(names, name) })
		switch {
		case slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(own, name) }):
		case missing >= 0:
			err = cmp.Or(err, channels.BadRequest("the action %s needs the parameter %s; add it to params", a.Name, own[missing]))
		default:
			return r, nil
		}
	}
	return chosen, cmp.Or(err, channels.BadRequest("the given values fit no pattern of the action %s; choose from %s",
		a.Name, strings.Join(a.Match, ", ")))
}

// Example returns a request that names the pattern's action, with value for every parameter.
func (p *Pattern) Example(value string) api.Request {
	req := api.Request{Action: p.Action.Name, Params: map[string]string{}}
	for _, name := range p.Params() {
		req.Params[name] = value
	}
	return req
}
