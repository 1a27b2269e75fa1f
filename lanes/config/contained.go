package config

import (
	"slices"
	"strings"
)

// contained places a line that matches no action by the write actions that it runs. It refuses a
// line whose actions differ in lane or share no reviewers, since one ticket cannot stand for them.
func (t *Target) contained(commands [][]word) (match, error) {
	var line match
	for _, words := range commands {
		line.unsure = line.unsure || words[0].expands
		part := t.resembled(words, (*route).namesProgram)
		if part.route == nil {
			continue
		}
		both, possible := line.panel.and(part.panel)
		switch {
		case line.lane != "" && part.lane != "" && line.lane != part.lane:
			return match{}, badRequest("the command writes in two lanes, %s and %s, and a call takes its turn in only one; "+
				"make a call for each, and order them with after", line.lane, part.lane)
		case !possible:
			return match{}, badRequest("the command runs the actions %s and %s, which have too few reviewers in common; "+
				"make a call for each, and order them with after", line.route.action.Name, part.route.action.Name)
		case line.lane == "":
			line.route, line.beside, line.lane = part.route, true, part.lane
		}
		line.panel, line.unsure = both, line.unsure || part.unsure
	}
	if line.route == nil && len(commands) > 0 { // an action that runs any program still has a lane
		line = t.resembled(commands[0], func(*route) bool { return true })
		line.unsure = true
	}
	return line, nil
}

// resembled finds the most specific of the eligible actions that one command runs, if that is a write.
func (t *Target) resembled(words []word, eligible func(*route) bool) match {
	for _, r := range t.routes {
		taken, ok := r.pick(words)
		switch read := r.action.Policy.Read; {
		case !ok || !eligible(r) || read && len(taken) < len(words):
		case read:
			return match{}
		default:
			m := match{route: r, beside: true, panel: panelOf(&r.action.Policy)}
			if m.unsure = r.laneExpands(taken); !m.unsure {
				m.lane = r.commandLane(r.bind(taken))
			}
			return m
		}
	}
	return match{}
}

// namesProgram is false for a pattern that runs any program, such as sudo {args...}.
func (p *pattern) namesProgram() bool {
	return len(p.words) > 0 && p.words[0].param == "" && (!p.rest || !isWrapper(p.words[len(p.words)-1].loose))
}

// pick returns the words that the pattern would take from a command with added options and arguments.
func (p *pattern) pick(words []word) (taken []word, ok bool) {
	for i, w := range words {
		if len(taken) == len(p.words) {
			if p.rest {
				taken = append(taken, words[i:]...)
			}
			break
		}
		own := p.words[len(taken)]
		isValue := own.param != "" && (!strings.HasPrefix(w.text, "-") || slices.Contains(p.allowDash, own.param))
		if isValue || own.param == "" && own.loose == w.loose {
			taken = append(taken, w)
		} else if i == 0 {
			return nil, false
		}
	}
	return taken, len(taken) >= len(p.words)
}

// laneExpands reports whether the lane is named after a word whose value only the host knows.
func (r *route) laneExpands(words []word) bool {
	for i, w := range words {
		name := r.paramAt(i)
		if w.expands && name != "" && slices.ContainsFunc(r.action.lane, func(part templatePart) bool { return part.field == name }) {
			return true
		}
	}
	return false
}
