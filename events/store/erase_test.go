package store

import (
	"testing"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/events/internal/logtest"
)

func TestAnErasedBodyIsInNoFile(t *testing.T) {
	for name, erase := range map[string]func(*testing.T, *Store, map[string][]events.Erasure) *Store{
		"in one go": func(t *testing.T, s *Store, bodies map[string][]events.Erasure) *Store {
			logtest.Check(t, s.Erase(t.Context(), bodies))
			logtest.Check(t, s.Erase(t.Context(), bodies))
			return s
		},
		"after a restart": func(t *testing.T, s *Store, bodies map[string][]events.Erasure) *Store {
			s = reopen(t, s)
			logtest.Check(t, s.Erase(t.Context(), bodies))
			return s
		},
		"killed after its commit": func(t *testing.T, s *Store, bodies map[string][]events.Erasure) *Store {
			stopUpkeep(s)
			logtest.Check(t, s.CommitErasure(bodies))
			return open(t, kill(t, s))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, Options{segmentBytes: 3000})
			lanes := fill(t, s, 6)
			logtest.Check(t, s.Maintain(t.Context()))
			lanes[1] = append(lanes[1], add(t, s, "lane1", 1, 100)...)
			publish(s)
			first, last := lanes[1][0], lanes[1][12]
			equal(t, "files with the last body before", len(logtest.Holders(s.options.Dir, logtest.BodyOf(last))), 3)

			s = erase(t, s, map[string][]events.Erasure{"lane1": {{Position: 1, By: 20}, {Position: 13, By: 21}}})
			logtest.Await(t, "no file holds the bodies", func() bool {
				return len(logtest.Holders(s.options.Dir, logtest.BodyOf(first)))+len(logtest.Holders(s.options.Dir, logtest.BodyOf(last))) == 0
			})
			logtest.Check(t, s.Maintain(t.Context()))
			lanes[1][0], lanes[1][12] = first.Erase(20), last.Erase(21)
			lanes[1] = append(lanes[1], add(t, s, "lane1", 1, 0)...)
			for _, log := range []events.Log{s, openReadOnly(t, s.options.Dir)} {
				holds(t, log, lanes[0])
				holds(t, log, lanes[1])
			}
			holds(t, reopen(t, s), lanes[1])
		})
	}
}
