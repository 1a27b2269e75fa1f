package config

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// matchCommand finds the action of an SSH command.
func (t *Target) matchCommand(command string, wish wishes) (match, error) {
	file, err := parseShell(command)
	if err != nil {
		if len(t.denials) > 0 {
			return match{}, badRequest("the command cannot be checked against the deny actions of %s (%.200v); "+
				"write it for a POSIX shell or bash", t.Name, err)
		}
		return match{}, nil
	}
	if len(t.denials) > 0 {
		programs := invocations(file, 0)
		if err := t.denial(func(r *route) bool { return slices.ContainsFunc(programs, r.within) }); err != nil {
			return match{}, err
		}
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

// wrappers are programs that run their arguments as a command.
var wrappers = []string{
	"bash", "builtin", "busybox", "chroot", "command", "dash", "doas", "env", "eval", "exec", "flock", "ionice", "nice",
	"nohup", "runuser", "setsid", "sh", "stdbuf", "su", "sudo", "systemd-run", "time", "timeout", "watch", "xargs", "zsh",
}

func isWrapper(program string) bool { return slices.Contains(wrappers, program) }

// unwrap returns words from start on, as a command of their own.
func unwrap(words []word, start int) []word {
	inner := slices.Clone(words[start:])
	inner[0] = commandWord(inner[0].text, true)
	return inner
}

// invocations lists what a script visibly runs: each simple command, wherever it stands, and what
// each wrapper may run in turn.
func invocations(file *syntax.File, depth int) [][]word {
	const deepest, furthest = 2, 12 // of scripts within scripts; of a wrapped program from its wrapper
	var all [][]word
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		words, _ := shellWords(call.Args)
		all = append(all, words)
		for i := 1; i < min(len(words), furthest) && isWrapper(words[0].loose); i++ {
			all = append(all, unwrap(words, i))
			if depth == deepest || !strings.ContainsFunc(words[i].text, needsQuotes) {
				continue
			}
			if script, err := parseShell(words[i].text); err == nil {
				all = append(all, invocations(script, depth+1)...)
			}
		}
	}
	return all
}
