package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

const stepsPerSeed = 250

// TestSimulation plays seeded steps against the gateway and the model, and compares them after each.
func TestSimulation(t *testing.T) {
	forSeeds(t, func(w *world, random *rand.Rand) {
		s := simulation{w, random, map[string]*model{"doc-1": {}, "doc-2": {}}}
		for step := range stepsPerSeed {
			s.compare(fmt.Sprintf("step %d, %s", step, s.step()))
		}
		s.audit()
	})
}

// forSeeds gives each seed a world, and every other one parks its lanes.
// INTURN_SOAK_STEPS sets how many steps they play in all, and
// -run 'Simulation/seed=N$' plays one seed again.
func forSeeds(t *testing.T, play func(*world, *rand.Rand)) {
	steps, err := strconv.Atoi(os.Getenv("INTURN_SOAK_STEPS"))
	if err != nil {
		steps = 3000
	}
	for seed := range uint64(steps / stepsPerSeed) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			inWorld(t, baseConfig, func(w *world) {
				if seed%2 == 1 {
					w.parkAtOnce()
				}
				play(w, rand.New(rand.NewPCG(seed, 0)))
			})
		})
	}
}

type simulation struct {
	*world
	random *rand.Rand
	models map[string]*model
}

func pick[T any](s *simulation, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// move is one step: what it does to the gateway, and what to the model if it takes effect.
type move struct {
	name     string
	real     func() error
	model    func() // nil if the gateway must refuse
	insisted bool   // the gateway itself repeats it until it is recorded
}

func (s *simulation) step() string {
	switch roll := s.random.IntN(100); {
	case roll < 2:
		s.restart()
		return "crash"
	case roll < 8:
		d := pick(s, 5*time.Minute, 25*time.Minute, 3*time.Hour, -40*time.Minute)
		s.jump(d)
		for _, m := range s.models {
			m.settle(s.now(), true)
		}
		return fmt.Sprint("clock moves ", d)
	}
	lane, f := pick(s, "doc-1", "doc-2"), noFault
	if s.random.IntN(8) == 0 {
		f = pick(s, refused, refused, answerLost, answerLost, doubtLingers, doubtLingers, crashBefore, crashAfter)
	}
	mv := s.choose(lane)
	s.play(s.models[lane], mv, f)
	return fmt.Sprintf("%s in %s with fault %d", mv.name, lane, f)
}

func (s *simulation) play(m *model, mv move, f fault) {
	s.log.arm(f)
	err := mv.real()
	s.pass(300 * time.Millisecond)
	if s.log.arm(noFault) != noFault {
		f = noFault
	}
	want := http.StatusServiceUnavailable
	if mv.model == nil {
		want = http.StatusConflict
	} else if f == noFault || f == answerLost || mv.insisted {
		want = http.StatusOK
	}
	if got := status(0, err); got != want {
		s.Fatalf("%s with fault %d: status %d (%v), want %d", mv.name, f, got, err, want)
	}
	crashed := f == crashBefore || f == crashAfter
	if mv.model != nil && f != crashBefore && (f != refused || mv.insisted) {
		mv.model()
		m.settle(s.now(), !crashed)
	}
	if crashed {
		s.restart()
	}
}

func (s *simulation) restart() {
	s.crash(s.random.IntN(4) > 0)
	s.start()
	for _, m := range s.models {
		m.restart(s.now())
	}
}

func (s *simulation) choose(lane string) move {
	m, ctx := s.models[lane], s.Context()
	number, head := m.head()
	switch roll := s.random.IntN(100); {
	case head != nil && head.flying && roll < 50:
		how := pick(s, "succeeded", "succeeded", "refused", "unsent", "lost")
		evidence := map[string]events.Evidence{
			"succeeded": {Outcome: events.Succeeded}, "refused": {Outcome: events.Failed},
			"unsent": {Outcome: events.Failed, Unsent: true}, "lost": {Outcome: events.Unknown},
		}[how]
		return move{"answer " + how, func() error { s.targets.answer(lane, evidence); return nil }, func() { head.answer(how, s.now()) }, true}
	case head == nil || roll >= 78:
		action := pick(s, "ask", "ask", "allow", "again")
		submit := func() error { return second(s.submit(pick(s, s.a, s.b), post("/"+action+"/"+lane[len("doc-"):]))) }
		return move{name: "submit " + action, real: submit, model: func() { m.submit(action, s.now()) }}
	case m.paused && roll < 25:
		return move{name: "resume", real: func() error { return s.Resume(ctx, s.lead, lane, api.Reasoned{}) }, model: func() { m.paused = false }}
	case roll >= 76:
		return move{name: "pause", real: func() error { return s.Pause(ctx, s.lead, lane, api.Reasoned{}) }, model: func() { m.paused = true }}
	}
	number = pick(s, number, min(number+s.random.Uint64N(4), uint64(len(m.tickets))), 1+s.random.Uint64N(uint64(len(m.tickets))))
	return s.verdict(api.Ref{Lane: lane, Ticket: number}.String(), m.tickets[number-1])
}

func (s *simulation) verdict(ref string, t *modelTicket) move {
	verb := pick(s, "approve", "approve", "approve", "reject", "cancel", "applied")
	if t.state == "unknown" {
		verb = pick(s, verb, "applied", "not-applied", "abandon")
	}
	mv := move{name: verb + " " + ref, real: func() error {
		switch verb {
		case "approve":
			return second(s.Approve(s.Context(), s.lead, ref, api.Decision{}))
		case "reject":
			return second(s.Reject(s.Context(), s.lead, ref, api.Decision{}))
		case "cancel":
			return second(s.Cancel(s.Context(), s.lead, ref, api.Decision{}))
		}
		return second(s.Resolve(s.Context(), s.lead, ref, api.Resolution{As: events.Resolution(verb), Reason: "checked"}))
	}}
	if next := t.transition(verb); next != "" {
		mv.model = func() { t.state, t.since = next, s.now() }
	}
	return mv
}

func second[T any](_ T, err error) error { return err }

// compare holds the cards and the targets' arrivals against the model.
func (s *simulation) compare(when string) {
	for lane, m := range s.models {
		var got, want []string
		for _, card := range ok(s.Cards(s.Context(), s.lead, lane, api.Page{})).Cards {
			got = append(got, fmt.Sprint(card.Ticket, " ", card.State))
		}
		for i, t := range m.tickets {
			if t.open() {
				want = append(want, fmt.Sprint(i+1, " ", t.state))
			}
		}
		if !slices.Equal(got, want) {
			s.Fatalf("%s: the cards of %s are %q, want %q", when, lane, got, want)
		}
		if got := s.targets.arrived(lane); !slices.Equal(got, m.arrivals) {
			s.Fatalf("%s: %s arrived as %v, want %v", when, lane, got, m.arrivals)
		}
	}
}

// audit checks the closed tickets too, and replays the log without a key.
func (s *simulation) audit() {
	for lane, m := range s.models {
		for i, want := range m.tickets {
			if got := s.ticket(fmt.Sprint(lane, ":", i+1)); string(got.State) != want.state {
				s.Errorf("%s is %s, want %s", got.Ref, got.State, want.state)
			}
		}
		replay := projections.NewReplay(s.log.LogID(), lane)
		for record, err := range s.log.Read(s.Context(), lane, 1) {
			s.check(err)
			replay.Add(&record, nil)
		}
		listed := ok(s.Activity(s.Context(), s.lead, api.ActivityQuery{Lane: lane, Page: api.Page{Limit: api.MaxPageSize}}))
		if replay.Damage != nil || replay.Head.Position != uint64(len(listed.Events)) {
			s.Errorf("%s replays to position %d with damage %v, and Activity has %d events", lane, replay.Head.Position, replay.Damage, len(listed.Events))
		}
	}
}
