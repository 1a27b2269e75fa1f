package routing

import (
	"iter"

	"github.com/inturn-gateway/inturn/channels"
)

// match is what the patterns make of a call, with the lane and the reviewers that follow.
type match struct {
	channels.Match
	lane string // empty: the target's

	// For a write that matches no action:
	nearest *channels.Hit // the one of Resembles whose lane it takes; nil if there is none
	needs   approvers     // who could approve all that it resembles
}

func (table *Table) match(request channels.Request, claimsRead bool) (m match, err error) {
	m.Match, err = request.Match(claimsRead)
	switch {
	case err != nil || m.Read:
	case m.Action == nil:
		err = table.combine(&m)
	case !claimsRead:
		m.lane = table.lane(&m.Hit)
	}
	return m, err
}

// resembled yields the actions that an unmatched write may run, with their parameters where those are known.
func (m *match) resembled() iter.Seq2[*channels.Action, map[string]string] {
	return func(yield func(*channels.Action, map[string]string) bool) {
		for _, hit := range m.Resembles {
			for _, a := range append([]*channels.Action{hit.Action}, hit.Or...) {
				if !yield(a, hit.Params) {
					return
				}
			}
		}
		if m.Wrapper != nil {
			yield(m.Wrapper, nil)
		}
	}
}

func (table *Table) lane(hit *channels.Hit) string {
	if hit.NoLane {
		return ""
	}
	return laneName(table.Actions[hit.Action.Name].LaneTemplate, hit.LaneValues)
}

// combine gives an unmatched write the lane and the reviewers of the actions that it resembles. It
// refuses one whose actions differ in lane or share no reviewers, since one ticket cannot stand for them.
func (table *Table) combine(m *match) error {
	for i := range m.Resembles {
		hit := &m.Resembles[i]
		lane := table.lane(hit)
		both, possible := m.needs.and(approversOfAny(append([]*channels.Action{hit.Action}, hit.Or...)))
		switch {
		case m.lane != "" && lane != "" && m.lane != lane:
			return channels.BadRequest("the call writes in two lanes, %s and %s, and can take its turn in only one; "+
				"make a call for each, and order them with after", m.lane, lane)
		case !possible:
			return channels.BadRequest("the call runs the actions %s and %s, which have too few reviewers in common; "+
				"make a call for each, and order them with after", m.nearest.Action.Name, hit.Action.Name)
		case m.lane == "":
			m.nearest, m.lane = hit, lane
		}
		m.needs = both
	}
	if m.Wrapper != nil {
		if both, possible := m.needs.and(approversOf(&m.Wrapper.Policy)); possible {
			m.needs = both
		} else {
			m.Unclear = true
		}
	}
	return nil
}
