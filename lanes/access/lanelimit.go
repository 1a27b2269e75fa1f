package access

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
)

// anyLane is the pattern that lifts a limit.
const anyLane = "*"

// LaneLimit is a set of lanes, given by names in which * stands for any text. The zero value has every lane.
type LaneLimit struct {
	patterns []string
	spans    []span // in order, and apart
}

// span is a run of names in which all matches of some patterns lie.
type span struct {
	prefix string
	exact  bool // the prefix is the only name
}

// CheckLanePattern refuses a pattern that no lane could match.
func CheckLanePattern(pattern string) error {
	if !api.IsName(strings.ReplaceAll(pattern, "*", "x")) {
		return fmt.Errorf("%.200q can match no lane; use only a-z, 0-9, - and _, with * for any text, as in customer-*", pattern)
	}
	return nil
}

func limits(patterns []string) bool { return len(patterns) > 0 && !slices.Contains(patterns, anyLane) }

// NewLaneLimit takes patterns that have passed CheckLanePattern. With none there is no limit.
func NewLaneLimit(patterns []string) LaneLimit {
	if !limits(patterns) {
		return LaneLimit{}
	}
	limit := LaneLimit{patterns: patterns}
	for _, pattern := range slices.Sorted(slices.Values(patterns)) { // * sorts before every character of a name
		prefix, _, open := strings.Cut(pattern, "*")
		switch last := len(limit.spans) - 1; {
		case last >= 0 && limit.spans[last].prefix == prefix:
			limit.spans[last].exact = limit.spans[last].exact && !open
		case last < 0 || !limit.spans[last].holds(prefix):
			limit.spans = append(limit.spans, span{prefix, !open})
		}
	}
	return limit
}

func (s span) holds(name string) bool {
	return name == s.prefix || !s.exact && strings.HasPrefix(name, s.prefix)
}

// Limited reports whether some lane is left out.
func (l LaneLimit) Limited() bool { return l.patterns != nil }

// Has reports whether a lane is in the set. The control lane speaks of all others, so no limit has it.
func (l LaneLimit) Has(lane string) bool {
	return !l.Limited() || lane != events.ControlLane && slices.ContainsFunc(l.patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, lane) // a checked pattern is well formed
		return matches
	})
}

// Overlaps reports whether some lane of a template may be in the set. It goes by the text before the first field.
func (l LaneLimit) Overlaps(template string) bool {
	start, _, open := strings.Cut(template, "{")
	if !open || !l.Limited() {
		return l.Has(template)
	}
	return slices.ContainsFunc(l.spans, func(s span) bool { return s.holds(start) || strings.HasPrefix(s.prefix, start) })
}

// InView yields, by name and starting at from, those items of an ordered set of lanes that are in a
// view. It asks ascend only for the runs of names that the view's patterns start with, so other
// teams' lanes cost nothing.
func InView[T any](v View, from string, ascend func(from string) iter.Seq2[string, T]) iter.Seq2[string, T] {
	spans := v.lanes.spans
	if v.AllLanes() {
		spans = []span{{}}
	}
	return func(yield func(string, T) bool) {
		for _, s := range spans {
			for name, item := range ascend(max(from, s.prefix)) {
				if !s.holds(name) {
					break
				}
				if v.HasLane(name) && !yield(name, item) {
					return
				}
			}
		}
	}
}

// within returns the patterns asked for, or the limit's own if there are none. It refuses one that reaches further.
func (l LaneLimit) within(asked []string) ([]string, error) {
	for _, pattern := range asked {
		if err := CheckLanePattern(pattern); err != nil {
			return nil, err
		}
		if !l.Has(pattern) { // only a * of the limit matches a * of the pattern
			return nil, fmt.Errorf("%s reaches beyond your own lanes; choose within %s", pattern, strings.Join(l.patterns, ", "))
		}
	}
	if len(asked) == 0 {
		return l.patterns, nil
	}
	return union(asked, nil), nil
}

func union[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
