package http

import (
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
)

// Match also gives the body a type, if it has none.
func (c *parsedCall) Match(claimsRead bool) (m channels.Match, err error) {
	if c.requestPath, err = parsePath(c.Path, c.target.encodedSlash); err != nil {
		return m, channels.BadRequest("the path %.200q %v", c.Path, err)
	}
	// The implied type counts while matching. Only then is it known whether the action fixes another.
	_, typed := c.Headers["Content-Type"]
	implied := !typed && c.impliedType != ""
	if implied {
		if c.Headers == nil {
			c.Headers = map[string]string{}
		}
		c.Headers["Content-Type"] = c.impliedType
	}
	if m.Read, err = c.findRoute(); err != nil {
		return m, err
	}
	if implied && c.rules().headers["Content-Type"] != "" {
		delete(c.Headers, "Content-Type")
	}
	if err := c.checkMethodOverride(c.rules()); err != nil {
		return m, err
	}

	switch {
	case c.route != nil:
		m.Hit = c.route.Hit(c.words, joinSegments)
		if !m.Read && !claimsRead {
			err = c.findLane(c.route, &m.Hit)
		}
	case !m.Read:
		m = c.actionsAbove()
	}
	return m, err
}

// findRoute sets the call's operation and route, and reports whether it is a read.
func (c *parsedCall) findRoute() (read bool, err error) {
	if err := c.denial(); err != nil {
		return false, err
	}
	if c.route, err = c.bestRoute(false); err != nil {
		return false, err
	}
	read = c.route == nil && isReadMethod(c.Method) && c.op != mutation || c.route != nil && c.route.Action.Policy.Read
	if read && c.writesInDisguise() {
		c.route, err = c.bestRoute(true)
		return false, err
	}
	return read, nil
}

// denial refuses a call that a deny pattern fits. It first learns the call's operation, if some
// action says that its path takes GraphQL.
func (c *parsedCall) denial() error {
	table := &c.target.table
	for _, routes := range [...][]*route{table.Routes, table.Denials} {
		if i := slices.IndexFunc(routes, func(r *route) bool { return r.operation != "" && r.nearlyFits(&c.requestPath) }); i >= 0 {
			c.op = c.operation(routes[i].rules)
			break
		}
	}
	return table.Denial(func(r *route) bool { return r.takes(c.Method, c.op) && r.nearlyFits(&c.requestPath) })
}

// writesInDisguise reports whether a call that looks like a read says itself that it writes.
func (c *parsedCall) writesInDisguise() bool {
	if c.op == "" && c.carriesMutation(c.rules()) {
		c.op = mutation
	}
	return c.op == mutation && len(c.query)+len(c.Body) > 0 || c.target.Credential.AWS != nil && c.asksAWSToWrite(c.rules())
}

// bestRoute returns the most specific route that matches. It refuses a call that only its spelling
// keeps from a more specific one.
func (c *parsedCall) bestRoute(writesOnly bool) (*route, error) {
	best, missed := c.target.table.Best(func(r *route) (near, exact bool) {
		if writesOnly && r.Action.Policy.Read || !r.nearlyFits(&c.requestPath) || !r.takes(c.Method, c.op) || !r.query.fits(c.query) {
			return false, false
		}
		ends := r.ends(len(c.words), c.slash)
		// A subtree's root without its slash is a path of its own, not a slip.
		return ends || !r.Rest || c.split != nil, ends && r.Starts(c.words)
	})
	if missed != nil {
		return nil, channels.BadRequest("the path %.200q differs from %s of action %s only in letter case, escaping, "+
			"padding or a last slash; spell it as the action does", c.Path, missed.Text, missed.Action.Name)
	}
	return best, nil
}

// actionsAbove gives an unmatched write the reviewers of the deepest actions at or above its path,
// and the lane of the deepest one whose lane it can name.
func (c *parsedCall) actionsAbove() channels.Match {
	var above []*route
	var best *route
	var hit channels.Hit
	for _, r := range c.target.table.Routes {
		if r.Action.Policy.Read || !r.StartsLoosely(c.words) {
			continue
		}
		above = append(above, r)
		if own := r.Hit(c.words, joinSegments); (best == nil || r.closerThan(best)) && c.findLane(r, &own) == nil {
			best, hit = r, own
		}
	}
	if len(above) == 0 {
		return channels.Match{}
	}
	deepest := slices.DeleteFunc(slices.Clone(above), func(r *route) bool {
		return r != best && slices.ContainsFunc(above, func(other *route) bool {
			return len(other.Words) >= len(r.Words) && other.closerThan(r)
		})
	})
	if best == nil {
		hit = channels.Hit{Action: deepest[0].Action, Pattern: deepest[0].Text, NoLane: true}
	}
	for _, r := range deepest {
		hit.Or = append(hit.Or, r.Action)
	}
	return channels.Match{Resembles: []channels.Hit{hit}, Unclear: best == nil}
}

// findLane gives a hit the values that its lane is named after. Those from the query or the body
// become parameters too.
func (c *parsedCall) findLane(r *route, hit *channels.Hit) error {
	for _, field := range r.Action.LaneFields {
		if !strings.Contains(field, ".") {
			hit.LaneValues = append(hit.LaneValues, c.looseParam(r, field))
			continue
		}
		given, value, err := c.firstField(field, r.rules)
		if err != nil || value == "" {
			hit.NoLane = true
			return err
		}
		hit.SetParam(given, value)
		hit.LaneValues = append(hit.LaneValues, value)
	}
	return nil
}

// looseParam returns a parameter as the most forgiving target would read it.
func (c *parsedCall) looseParam(r *route, name string) string {
	if i := slices.IndexFunc(r.Words, func(w pattern.Word) bool { return w.Param == name }); i >= 0 {
		if i == len(c.words)-2 && isPush(c.Path) {
			return repositoryName(c.words[i].Loose)
		}
		return c.words[i].Loose
	}
	var rest strings.Builder
	for _, w := range c.words[len(r.Words):] {
		rest.WriteString("/" + w.Loose)
	}
	return rest.String()
}
