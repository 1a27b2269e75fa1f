package ssh

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/ssh/shell"
)

// route is one pattern of an action.
type route struct {
	pattern.Pattern
	allowDash []string // parameters that may look like options
}

func parsePattern(text string) (*route, error) {
	var args []*syntax.Word
	if file, err := shell.Parse(text); err == nil {
		args = shell.SimpleCommand(text, file)
	}
	if len(args) == 0 {
		return nil, errors.New("is not one simple command; write words only, as in systemctl restart {unit}")
	}
	r := &route{}
	words, _ := shell.Words(args)
	for i, w := range words {
		switch {
		case !w.Expands && pattern.IsParam(w.Text):
			return nil, errors.New("quotes a parameter; remove the quotes, as a parameter is always one word")
		case !w.Expands:
			r.Words = append(r.Words, w)
		case strings.Contains(args[i].Lit(), "{"):
			if err := r.AddParam(args[i].Lit(), i == len(args)-1); err != nil {
				return nil, err
			}
		default:
			return nil, errors.New("has a word that the shell would expand; put it in single quotes, or write {name}")
		}
	}
	return r, nil
}

func (r *route) Covers(q *route) bool { return r.CoversWords(&q.Pattern) }

func (r *route) Overlaps(q *route) bool { return r.OverlapsWords(&q.Pattern) }

// hit says that words fall under the route, and in which lane.
func (r *route) hit(words []pattern.Word) channels.Hit {
	hit := r.Hit(words, commandLine)
	for _, field := range r.Action.LaneFields {
		hit.LaneValues = append(hit.LaneValues, hit.Params[field])
	}
	for i, w := range words { // Only the host knows the value of a word that it expands.
		hit.NoLane = hit.NoLane || w.Expands && slices.Contains(r.Action.LaneFields, r.ParamAt(i))
	}
	return hit
}

func commandLine(words []pattern.Word) string { return shell.Quote(pattern.Texts(words)) }

// option returns a parameter whose word the program would take for an option, against the action's will.
func (r *route) option(words []pattern.Word) string {
	for i, w := range words {
		if name := r.ParamAt(i); name != "" && strings.HasPrefix(w.Text, "-") && !slices.Contains(r.allowDash, name) {
			return name
		}
	}
	return ""
}

// within reports whether words run the pattern's program with its other words in order. Words in
// between do not matter, so that an added option does not get a command past a deny.
func (r *route) within(words []pattern.Word) bool {
	next := 0
	for i, w := range words {
		if next == len(r.Words) {
			break
		}
		if own := r.Words[next]; own.Param != "" || own.Loose == w.Loose {
			next++
		} else if i == 0 {
			return false
		}
	}
	return next == len(r.Words)
}

// namesProgram is false for a pattern that runs any program, such as sudo {args...}.
func (r *route) namesProgram() bool {
	return len(r.Words) > 0 && r.Words[0].Param == "" && (!r.Rest || !shell.IsWrapper(r.Words[len(r.Words)-1].Loose))
}

// pick returns the words that the pattern would take from a command with added options and arguments.
func (r *route) pick(words []pattern.Word) (taken []pattern.Word, ok bool) {
	for i, w := range words {
		if len(taken) == len(r.Words) {
			if r.Rest {
				taken = append(taken, words[i:]...)
			}
			break
		}
		own := r.Words[len(taken)]
		isValue := own.Param != "" && (!strings.HasPrefix(w.Text, "-") || slices.Contains(r.allowDash, own.Param))
		if isValue || own.Param == "" && own.Loose == w.Loose {
			taken = append(taken, w)
		} else if i == 0 {
			return nil, false
		}
	}
	return taken, len(taken) >= len(r.Words)
}
