package config

import (
	"slices"

	"github.com/inturn-gateway/inturn/events"
)

// route is one pattern of an action.
type route struct {
	pattern
	action *Action
}

// add puts r before the routes that it narrows. It returns a route that r cannot be ranked against.
func (t *Target) add(r *route) (rival *route) {
	if r.action.Policy.Approval == events.Deny {
		t.denials = append(t.denials, r)
		return nil
	}
	position := len(t.routes)
	for i, other := range t.routes {
		wider, narrower := other.covers(&r.pattern), r.covers(&other.pattern)
		if wider == narrower && other.overlaps(&r.pattern) && other.action != r.action {
			return other
		}
		if wider && !narrower {
			position = min(position, i)
		}
	}
	t.routes = slices.Insert(t.routes, position, r)
	return nil
}

// rank returns the most specific route that fits a call exactly. It also returns a route that fits
// only nearly, if a target that forgave the call's spelling could prefer that one.
func (t *Target) rank(fits func(*route) (near, exact bool)) (best, missed *route) {
	var nearly []*route
	for _, r := range t.routes {
		switch near, exact := fits(r); {
		case exact && best == nil:
			best = r
		case near && !exact:
			nearly = append(nearly, r)
		}
	}
	for _, r := range nearly {
		if best == nil || !r.startsLoosely(best.words) || best.rest && !r.rest {
			return best, r
		}
	}
	return best, nil
}
