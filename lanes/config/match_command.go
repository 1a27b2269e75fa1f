package config

import (
	"cmp"
	"slices"
	"strings"
)

// matchCommand finds the action of an SSH command.
func (t *Target) matchCommand(command string, wish wishes) (match, error) {
	file, err := parseShell(command)
	var runs invocations
	if err == nil && len(t.denials) > 0 {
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
		return match{}, nil
	}
	m := t.bestCommand(words)
	if m.route == nil && isWrapper(words[0].loose) && len(words) > 1 {
		m = t.bestCommand(unwrap(words, 1))
		m.beside = m.route != nil
	}
	if m.route == nil || m.beside && m.route.action.Policy.Read {
		return match{}, nil
	}
	if m.read = m.route.action.Policy.Read; !m.read && !wish.read {
		m.lane = m.route.action.lane.laneName(func(field string) string { return m.params[field] })
	}
	return m, nil
}

// bestCommand returns the most specific route that the words match, or stands beside a more
// specific one that they are another spelling of.
func (t *Target) bestCommand(words []word) match {
	best, missed := t.rank(func(r *route) (near, exact bool) {
		near = r.startsLoosely(words) && r.ends(len(words), false) && r.option(words) == ""
		return near, near && r.starts(words)
	})
	if best = cmp.Or(missed, best); best == nil {
		return match{}
	}
	return match{route: best, beside: missed != nil, params: best.bind(words)}
}

// option returns a parameter whose word the program would take for an option, against the action's will.
func (p *pattern) option(words []word) string {
	for i, w := range words {
		name := p.restName
		if i < len(p.words) {
			name = p.words[i].param
		}
		if name != "" && strings.HasPrefix(w.text, "-") && !slices.Contains(p.allowDash, name) {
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
