package http

import (
	"errors"
	"net/http"
	"strings"

	"github.com/inturn-gateway/inturn/channels/pattern"
)

// route is one pattern of an action.
type route struct {
	pattern.Pattern
	method    string    // empty: any
	slash     bool      // the path ends in a slash
	operation operation // empty: any body
	query     queryPattern
	rules     *rules
}

// parsePattern reads a pattern of net/http's ServeMux that names no host.
func parsePattern(text string) (*route, error) {
	r := &route{}
	path := strings.TrimSpace(text)
	if fields := strings.Fields(path); len(fields) == 2 && isMethod(fields[0]) {
		r.method, path = fields[0], fields[1]
	}
	if !strings.HasPrefix(path, "/") || strings.ContainsAny(path, " \t") {
		return r, errors.New("is not a pattern; write the method in capitals and a path, as in POST /documents/{id}")
	}
	if strings.ContainsAny(path, "?#") {
		return r, errors.New("holds a query, but only the path is matched; remove it")
	}
	segments := strings.Split(path[1:], "/")
	for i, segment := range segments {
		var err error
		switch last := i == len(segments)-1; {
		case last && segment == "":
			r.Rest = true
		case last && segment == "{$}":
			r.slash = true
		case strings.ContainsAny(segment, "{}"):
			err = r.AddParam(segment, last)
		case strings.Trim(segment, "*") == "" && segment != "":
			err = errors.New("has a *, which would match only a star; write {name} for a segment or {name...} for the rest")
		default:
			var w pattern.Word
			w, err = parseSegment(segment, true)
			r.Words = append(r.Words, w)
		}
		if err != nil {
			return r, err
		}
	}
	return r, nil
}

func (r *route) takes(method string, op operation) bool {
	return (r.method == "" || r.method == method || r.method == http.MethodGet && method == http.MethodHead) &&
		(r.operation == "" || r.operation == op)
}

// ends reports whether the pattern admits n segments, with or without a slash after them.
func (r *route) ends(n int, slash bool) bool {
	if r.Rest {
		return n > len(r.Words) || n == len(r.Words) && slash
	}
	return n == len(r.Words) && slash == r.slash
}

func (r *route) Covers(q *route) bool {
	return r.takes(q.method, q.operation) && r.query.covers(q.query) && r.CoversWords(&q.Pattern) && r.ends(len(q.Words), q.slash || q.Rest)
}

func (r *route) Overlaps(q *route) bool {
	if len(r.Words) > len(q.Words) || len(r.Words) == len(q.Words) && q.Rest {
		r, q = q, r
	}
	return (r.takes(q.method, r.operation) || q.takes(r.method, q.operation)) &&
		(r.operation == "" || q.operation == "" || r.operation == q.operation) &&
		r.ends(len(q.Words), q.slash || q.Rest) && r.OverlapsWords(&q.Pattern)
}

// nearlyFits reports whether a forgiving target could take the path for one that r matches.
func (r *route) nearlyFits(path *requestPath) bool {
	fits := func(words []pattern.Word) bool {
		return r.StartsLoosely(words) && (r.Rest || len(words) == len(r.Words))
	}
	return fits(path.words) || path.split != nil && fits(path.split)
}

// closerThan compares two patterns that one path starts with: by depth, and then by literal words.
func (r *route) closerThan(q *route) bool {
	return len(r.Words) > len(q.Words) || q.StartsLoosely(r.Words) && !r.StartsLoosely(q.Words)
}

func joinSegments(words []pattern.Word) string { return strings.Join(pattern.Texts(words), "/") }
