package gateway_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/projections"
)

// TestSimulationOfPreviews edits one document through the gateway and around it, among crashes, failed
// appends, pauses and lost answers. No write may meet another text than its reviewer last saw, and no
// check may resolve a write that did not happen.
func TestSimulationOfPreviews(t *testing.T) {
	forSeeds(t, func(w *world, random *rand.Rand) {
		w.crash(true)
		w.options.Config = w.parse(previewConfig)
		s := &editing{simulation: simulation{world: w, random: random}, doc: w.document("0"), approved: map[uint64]string{}, applied: map[uint64]bool{}}
		w.start()
		for range stepsPerSeed {
			f := noFault
			if random.IntN(8) == 0 {
				f = pick(&s.simulation, refused, answerLost, doubtLingers, crashBefore, crashAfter)
			}
			s.log.arm(f)
			s.step()
			s.pass(1300 * time.Millisecond)
			if fired := s.log.arm(noFault) == noFault; fired && f >= crashBefore || random.IntN(50) == 0 {
				s.crash(random.IntN(4) > 0)
				s.start()
			}
			s.judgeArrivals()
		}
		s.judgeLog()
	})
}

type editing struct {
	simulation
	doc      *document
	texts    int               // how many have been made up
	approved map[uint64]string // by ticket, the resource on the card that was last approved
	applied  map[uint64]bool
	judged   int // arrivals
}

func (s *editing) step() {
	ctx := s.Context()
	cards := ok(s.Cards(ctx, s.lead, "doc-1", api.Page{})).Cards
	s.texts++
	switch roll := s.random.IntN(100); {
	case len(cards) == 0 || roll < 15 && len(cards) < 4:
		_, _ = s.submit(s.a, put("/edit/1", fmt.Sprint(s.texts)))
	case roll < 25:
		s.doc.with(func() { s.doc.text = fmt.Sprint(s.texts) })
	case roll < 33:
		s.doc.with(func() { s.doc.down = s.random.IntN(4) == 0 })
	case roll < 36:
		_ = s.Pause(ctx, s.lead, "doc-1", api.Reasoned{})
	case roll < 46:
		_ = s.Resume(ctx, s.lead, "doc-1", api.Reasoned{})
	default:
		s.act(pick(&s.simulation, cards[0], pick(&s.simulation, cards...)))
	}
}

func (s *editing) act(card api.Ticket) {
	switch card.State {
	case lanes.Pending:
		s.approved[card.Ticket] = card.Preview.Before
		_, _ = s.Approve(s.Context(), s.lead, card.Ref, api.Decision{Digest: card.Digest})
	case lanes.Unknown:
		_, _ = s.Resolve(s.Context(), s.lead, card.Ref, api.Resolution{As: events.Abandon, Reason: "no sign of it"})
	case lanes.Dispatched:
		if card.Detail != "" && !strings.HasPrefix(card.Note, "Sent") { // between two attempts
			s.clock.Add(int64(2 * time.Second))
			s.pass(31 * time.Second)
			return
		}
		evidence := pick(&s.simulation, events.Evidence{Outcome: events.Succeeded}, events.Evidence{Outcome: events.Unknown},
			events.Evidence{Outcome: events.Unknown}, events.Evidence{Outcome: events.Failed, Unsent: true, Detail: "refused"})
		if s.applied[card.Ticket] = evidence.Outcome == events.Succeeded || !evidence.Unsent && s.random.IntN(2) == 0; s.applied[card.Ticket] {
			s.doc.with(func() { s.doc.text = strings.Split(card.Request.Body, `"`)[3] })
		}
		s.targets.answer("doc-1", evidence)
	default:
	}
}

// judgeArrivals runs before the document can change again. The step that changes it may also send
// the next ticket, but only afterwards.
func (s *editing) judgeArrivals() {
	arrivals := s.targets.arrived("doc-1")
	for _, a := range arrivals[s.judged:] {
		s.doc.with(func() {
			if seen, approved := s.approved[a.Ticket]; !approved || seen != "" && !strings.Contains(seen, fmt.Sprintf("%q", s.doc.text)) {
				s.Errorf("ticket %d met the text %q, and its reviewer saw %s", a.Ticket, s.doc.text, seen)
			}
		})
	}
	s.judged = len(arrivals)
}

// judgeLog replays the log without a key.
func (s *editing) judgeLog() {
	replay, reopened := projections.NewReplay(s.log.LogID(), "doc-1"), 0
	for record, err := range s.log.Read(s.Context(), "doc-1", 1) {
		s.check(err)
		switch replay.Add(&record, nil); {
		case record.Kind == events.Reopened:
			reopened++
		case record.Kind == events.Resolved && record.By.IsZero() && !s.applied[record.Ticket]:
			s.Errorf("the check resolved ticket %d, which was not applied", record.Ticket)
		}
	}
	if replay.Damage != nil || reopened == 0 || s.judged == 0 {
		s.Errorf("the log has the damage %v, after %d reopened tickets and %d arrivals", replay.Damage, reopened, s.judged)
	}
}
