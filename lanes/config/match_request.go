package config

import (
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/events"
)

// matchRequest finds the action of an HTTP call, and gives its body a type if it has none.
func (t *Target) matchRequest(call *events.Call, wish wishes) (match, error) {
	path, err := parsePath(call.Path, t.encodedSlash)
	if err != nil {
		return match{}, badRequest("the path %.200q %v", call.Path, err)
	}
	c := &httpCall{call, path}
	// The implied type counts while matching. Only then is it known whether the action fixes another.
	_, typed := call.Headers["Content-Type"]
	implied := !typed && wish.contentType != ""
	if implied {
		if call.Headers == nil {
			call.Headers = map[string]string{}
		}
		call.Headers["Content-Type"] = wish.contentType
	}

	m := match{operation: t.operation(c)}
	if err := t.requestDenial(c, m.operation); err != nil {
		return m, err
	}
	if m.route, err = t.bestRoute(c, m.operation, false); err != nil {
		return m, err
	}
	m.read = m.route == nil && isReadMethod(c.Method) && m.operation != mutation || m.route != nil && m.route.action.Policy.Read
	if m.read && t.writesInDisguise(c, &m) {
		m.read = false
		if m.route, err = t.bestRoute(c, m.operation, true); err != nil {
			return m, err
		}
	}
	r := &t.rules
	if m.route != nil {
		r = &m.route.action.rules
	}
	if implied && r.Headers["Content-Type"] != "" {
		delete(call.Headers, "Content-Type")
	}
	if err := c.checkMethodOverride(r); err != nil {
		return m, err
	}
	m.askField = c.askField(r)

	switch {
	case m.route != nil:
		m.params = m.route.bind(path.words)
		if !m.read && !wish.read {
			err = m.findLane(c)
		}
	case !m.read:
		m = t.neighbour(c, m)
	}
	return m, err
}

// writesInDisguise reports whether a call that looks like a read says itself that it writes.
func (t *Target) writesInDisguise(c *httpCall, m *match) bool {
	r := &t.rules
	if m.route != nil {
		r = &m.route.action.rules
	}
	if m.operation == "" && c.carriesMutation(r) {
		m.operation = mutation
	}
	return m.operation == mutation && len(c.query)+len(c.Body) > 0 || t.Credential.AWS != nil && c.asksAWSToWrite(r)
}

func (t *Target) requestDenial(c *httpCall, op operation) error {
	return t.denial(func(r *route) bool { return r.takes(c.Method, op) && r.nearlyFits(&c.requestPath) })
}

// operation is empty unless some action says that the call's path takes GraphQL.
func (t *Target) operation(c *httpCall) operation {
	for _, routes := range [...][]*route{t.routes, t.denials} {
		for _, r := range routes {
			if r.operation != "" && r.nearlyFits(&c.requestPath) {
				return c.operation(&r.action.rules)
			}
		}
	}
	return ""
}

// nearlyFits reports whether a forgiving target could take the path for one that p matches.
func (p *pattern) nearlyFits(path *requestPath) bool {
	fits := func(words []word) bool { return p.startsLoosely(words) && (p.rest || len(words) == len(p.words)) }
	return fits(path.words) || path.split != nil && fits(path.split)
}

// bestRoute returns the most specific route that matches. It refuses a call that only its spelling
// keeps from a more specific one.
func (t *Target) bestRoute(c *httpCall, op operation, writesOnly bool) (*route, error) {
	best, missed := t.rank(func(r *route) (near, exact bool) {
		if writesOnly && r.action.Policy.Read || !r.nearlyFits(&c.requestPath) || !r.takes(c.Method, op) {
			return false, false
		}
		ends := r.ends(len(c.words), c.slash)
		// A subtree's root without its slash is a path of its own, not a slip.
		return ends || !r.rest || c.split != nil, ends && r.starts(c.words)
	})
	if missed != nil {
		return nil, badRequest("the path %.200q differs from %s of action %s only in letter case, escaping, "+
			"padding or a last slash; spell it as the action does", c.Path, missed.text, missed.action.Name)
	}
	return best, nil
}

// neighbour gives an unmatched write the reviewers of the deepest actions at or above its path, and
// the lane of the deepest one whose lane it can name.
func (t *Target) neighbour(c *httpCall, unmatched match) match {
	best := unmatched
	var above []*route
	for _, r := range t.routes {
		if r.action.Policy.Read || !r.startsLoosely(c.words) {
			continue
		}
		above = append(above, r)
		m := match{route: r, beside: true, params: r.bind(c.words), operation: unmatched.operation}
		if (best.route == nil || r.closerThan(&best.route.pattern)) && m.findLane(c) == nil {
			best = m
		}
	}
	if len(above) == 0 {
		return best
	}
	deepest := slices.DeleteFunc(slices.Clone(above), func(r *route) bool {
		return r != best.route && slices.ContainsFunc(above, func(other *route) bool {
			return len(other.words) >= len(r.words) && other.closerThan(&r.pattern)
		})
	})
	if best.route == nil {
		best.route, best.beside, best.unsure = deepest[0], true, true
	}
	best.panel = pooled(deepest)
	return best
}

// closerThan compares two patterns that one path starts with: by depth, and then by literal words.
func (p *pattern) closerThan(q *pattern) bool {
	return len(p.words) > len(q.words) || q.startsLoosely(p.words) && !p.startsLoosely(q.words)
}

// findLane names the lane, and adds the fields that it is named after to the parameters.
func (m *match) findLane(c *httpCall) error {
	a := m.route.action
	var values map[string]string // by the text between the braces
	for _, part := range a.lane {
		if !strings.Contains(part.field, ".") {
			continue
		}
		field, value, err := c.firstField(part, &a.rules)
		if err != nil || value == "" { // without a lane of its own, the call takes its target's
			return err
		}
		m.params = overlay(m.params, map[string]string{field: value})
		values = overlay(values, map[string]string{part.field: value})
	}
	m.lane = a.lane.laneName(func(field string) string {
		if i := slices.IndexFunc(m.route.words, func(w word) bool { return w.param == field }); i >= 0 {
			return c.words[i].loose
		}
		if field != m.route.restName {
			return values[field]
		}
		var rest strings.Builder
		for _, w := range c.words[len(m.route.words):] {
			rest.WriteString("/" + w.loose)
		}
		return rest.String()
	})
	return nil
}
