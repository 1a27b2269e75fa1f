package config

import (
	"slices"
	"strings"
)

// matchCommand finds the action of an SSH command.
func (t *Target) matchCommand(command string) (match, error) {
	file, err := parseShell(command)
	var runs invocations
	if err == nil {
		err = runs.addScript(file, 0)
	}
	if denial := t.denial(func(r *route) bool { return slices.ContainsFunc(runs.commands, r.within) }); denial != nil {
		return match{}, denial
	}
	if err != nil {
		if len(t.denials) > 0 {
			return match{}, badRequest("the command cannot be checked against the deny actions of %s (%.200v); "+
				"write it more plainly, for a POSIX shell or bash", t.Name, err)
		}
		return match{}, nil
	}
	words, literal := shellWords(simpleCommand(command, file))
	if !literal {
		return t.contained(runs.commands)
	}
	r := t.bestCommand(words)
	if r == nil {
		return t.contained(runs.commands)
	}
	if wrapped := runs.commands[min(1, len(runs.commands)):]; slices.ContainsFunc(wrapped, func(inner []word) bool { return t.smuggles(r, inner) }) {
		m, err := t.contained(wrapped)
		if both, possible := m.panel.and(panelOf(&r.action.Policy)); possible {
			m.panel = both
		} else {
			m.unsure = true
		}
		return m, err
	}
	m := match{route: r, params: r.bind(words), read: r.action.Policy.Read}
	if !m.read {
		m.lane = r.commandLane(m.params)
	}
	return m, nil
}

// bestCommand returns the most specific route that the words match. It returns none if they are
// another spelling of a more specific one.
func (t *Target) bestCommand(words []word) *route {
	best, missed := t.rank(func(r *route) (near, exact bool) {
		near = r.startsLoosely(words) && r.ends(len(words), false) && r.option(words) == ""
		return near, near && r.starts(words)
	})
	if missed != nil {
		return nil
	}
	return best
}

// smuggles reports whether a general pattern, such as sudo {args...}, would run another action's
// write without naming its program.
func (t *Target) smuggles(r *route, inner []word) bool {
	other := t.resembled(inner, (*route).namesProgram).route
	return other != nil && other.action != r.action &&
		!slices.ContainsFunc(r.words, func(own word) bool { return strings.Contains(own.loose, inner[0].loose) })
}

func (r *route) commandLane(params map[string]string) string {
	return r.action.lane.laneName(func(field string) string { return params[field] })
}

// option returns a parameter whose word the program would take for an option, against the action's will.
func (p *pattern) option(words []word) string {
	for i, w := range words {
		if name := p.paramAt(i); name != "" && strings.HasPrefix(w.text, "-") && !slices.Contains(p.allowDash, name) {
			return name
		}
	}
	return ""
}

// within reports whether words run the pattern's program with its other words in order. Words in
// between do not matter, so that an added option does not get a command past a deny.
func (p *pattern) within(words []word) bool {
	next := 0
	for i, w := range words {
		if next == len(p.words) {
			break
		}
		if own := p.words[next]; own.param != "" || own.loose == w.loose {
			next++
		} else if i == 0 {
			return false
		}
	}
	return next == len(p.words)
}
