package ssh

import (
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/channels/pattern"
	"github.com/inturn-gateway/inturn/channels/ssh/shell"
)

func (c *command) Match(bool) (channels.Match, error) {
	t := c.target
	script, err := shell.Parse(c.line)
	var runs [][]pattern.Word
	if err == nil {
		runs, err = shell.Invocations(script)
	}
	if denial := t.table.Denial(func(r *route) bool { return slices.ContainsFunc(runs, r.within) }); denial != nil {
		return channels.Match{}, denial
	}
	if err != nil {
		if len(t.table.Denials) > 0 {
			return channels.Match{}, channels.BadRequest("the command cannot be checked against the deny actions of %s (%.200v); "+
				"write it more plainly, for a POSIX shell or bash", t.name, err)
		}
		return channels.Match{}, nil
	}
	words, literal := shell.Words(shell.SimpleCommand(c.line, script))
	if !literal {
		return t.actionsWithin(runs), nil
	}
	r := t.bestRoute(words)
	if r == nil {
		return t.actionsWithin(runs), nil
	}
	if wrapped := runs[min(1, len(runs)):]; slices.ContainsFunc(wrapped, func(inner []pattern.Word) bool { return t.wrapsOtherAction(r, inner) }) {
		m := t.actionsWithin(wrapped)
		m.Wrapper = r.Action
		return m, nil
	}
	return channels.Match{Hit: r.hit(words), Read: r.Action.Policy.Read}, nil
}

// bestRoute returns the most specific route that the words match. It returns none if they are
// another spelling of a more specific one.
func (t *Target) bestRoute(words []pattern.Word) *route {
	best, missed := t.table.Best(func(r *route) (near, exact bool) {
		near = r.StartsLoosely(words) && r.Admits(len(words)) && r.option(words) == ""
		return near, near && r.Starts(words)
	})
	if missed != nil {
		return nil
	}
	return best
}

// wrapsOtherAction reports whether a general pattern, such as sudo {args...}, would run another
// action's write without naming its program.
func (t *Target) wrapsOtherAction(r *route, inner []pattern.Word) bool {
	other := t.resembled(inner, (*route).namesProgram).Action
	return other != nil && other != r.Action &&
		!slices.ContainsFunc(r.Words, func(own pattern.Word) bool { return strings.Contains(own.Loose, inner[0].Loose) })
}

// actionsWithin finds the write actions that the commands of an unmatched line run.
func (t *Target) actionsWithin(commands [][]pattern.Word) (m channels.Match) {
	for _, words := range commands {
		hit := t.resembled(words, (*route).namesProgram)
		if hit.Action != nil {
			m.Resembles = append(m.Resembles, hit)
		}
		m.Unclear = m.Unclear || words[0].Expands || hit.NoLane
	}
	if len(m.Resembles) == 0 && len(commands) > 0 { // an action that runs any program still has a lane
		if hit := t.resembled(commands[0], func(*route) bool { return true }); hit.Action != nil {
			m.Resembles = append(m.Resembles, hit)
		}
		m.Unclear = true
	}
	return m
}

// resembled finds the most specific of the eligible actions that one command runs, if that is a write.
func (t *Target) resembled(words []pattern.Word, eligible func(*route) bool) channels.Hit {
	for _, r := range t.table.Routes {
		taken, ok := r.pick(words)
		switch read := r.Action.Policy.Read; {
		case !ok || !eligible(r) || read && len(taken) < len(words):
		case read:
			return channels.Hit{}
		default:
			return r.hit(taken)
		}
	}
	return channels.Hit{}
}
