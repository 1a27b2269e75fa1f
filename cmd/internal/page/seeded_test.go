package page_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/inturn-gateway/inturn/harness/rig"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes"
	"github.com/inturn-gateway/inturn/lanes/api"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the test that plays a reviewer")
	decisions = flag.Int("decisions", 6, "how many decisions that reviewer makes on each screen")
)

// window is a browser as a person uses it.
type window interface {
	navigate(url string)
	resize(screen)
	evaluate(expression string, into any)
	clickAt(at point, times int)
	tap(at point)
	scroll(at point, by int)
	hold(key rune, repeats int)
}

// sight is what testdata/witness.js reports.
type sight struct {
	URL, Ref                    string
	Dialog, Settling, Decidable bool
	Rows, Buttons, Ways         []point
	ClickedBy                   []string // the kinds of pointer
	Decisions                   []decision
}

type decision struct{ Ref, Verb, OnScreen, Digest string }

// A reviewer looks at the screen, the lanes change, and then the reviewer acts on what they saw.
func TestEveryDecisionNamesTheTicketOnTheScreen(t *testing.T) {
	for name, start := range map[string]func(testing.TB) window{
		"Chromium": func(t testing.TB) window { return newTab(t) },
		"Firefox":  func(t testing.TB) window { return startFirefox(t) },
	} {
		t.Run(fmt.Sprintf("%s/seed=%d", name, *seed), func(t *testing.T) {
			d := newDesk(t)
			p := &play{desk: d, window: start(t), random: rand.New(rand.NewPCG(*seed, 0))}
			p.signIn()
			for range 20 {
				p.arrive()
			}
			for i, pointer := range []string{"mouse", "touch"} {
				p.screen = []screen{desktop, phone}[i]
				p.resize(p.screen)
				p.seen = p.look()
				wanted := len(p.seen.Decisions) + *decisions
				for steps := 0; p.step() < wanted || !slices.Contains(p.seen.ClickedBy, pointer); steps++ {
					if steps > 100**decisions {
						t.Fatalf("the reviewer gets nothing done by %s", pointer)
					}
				}
			}
			p.compareWithLog()
		})
	}
}

type play struct {
	*desk
	window
	random   *rand.Rand
	screen   screen
	refs     []string
	seen     sight
	gestures int
}

func pick[T any](p *play, from []T) T { return from[p.random.IntN(len(from))] }

func (p *play) signIn() {
	p.navigate(p.link(onCall))
	p.until("document.activeElement.id === 'sign-in'")
	p.hold([]rune(kb.Enter)[0], 0)
	p.until("document.querySelector('#status').dataset.live === 'true'")
	witness, err := os.ReadFile("testdata/witness.js")
	check(p.t, err)
	p.evaluate(string(witness), new(any))
}

func (p *play) until(condition string) {
	p.t.Helper()
	check(p.t, rig.Await(p.t.Context(), condition, func() (met bool, _ error) {
		p.evaluate(condition, &met)
		return met, nil
	}))
}

func (p *play) look() (seen sight) {
	p.evaluate("witness()", &seen)
	return seen
}

// step returns how many decisions have been made in all.
func (p *play) step() int {
	seen := p.seen
	if seen.Settling && p.random.IntN(3) > 0 { // mostly the reviewer takes a moment to read
		p.until("!document.querySelector('.settling')")
	}
	for range p.random.IntN(3) {
		p.changeLanes()
	}
	if now := p.look(); now.URL != seen.URL {
		p.t.Fatalf("the page went from %s to %s by itself", seen.URL, now.URL)
	}
	p.act(seen)
	p.gestures++
	p.seen = p.look()
	all := p.seen.Decisions
	for _, made := range all[len(seen.Decisions):] {
		if made.Ref != seen.Ref || made.Ref != made.OnScreen || made.Digest != p.ticket(made.Ref).Digest {
			p.t.Fatalf("the reviewer saw %q, and the page sent %+v", seen.Ref, made)
		}
	}
	return len(all)
}

func (p *play) arrive() {
	lines := strings.Repeat(`"a line",`, p.random.IntN(80))
	p.refs = append(p.refs, p.submit(p.Client(rig.AgentA), patch(strconv.Itoa(p.random.IntN(6)), `[`+lines+`0]`)).Ref)
}

// changeLanes adds a ticket, ends one, or moves a lane up or down the list. It ignores refusals,
// because the reviewer may have been there first.
func (p *play) changeLanes() {
	ctx, other := p.t.Context(), p.Client(lead)
	t := p.ticket(pick(p, p.refs))
	switch choice := p.random.IntN(8); {
	case t.State == lanes.Unknown:
		_, _ = other.Resolve(ctx, t.Ref, api.Resolution{As: "applied", Reason: "seen"})
	case choice == 0:
		_, _ = other.Cancel(ctx, t.Ref, api.Decision{})
	case choice == 1:
		p.docs.LoseAnswer(target.Ticket(t.Lane, t.Ticket))
		fallthrough
	case choice == 2:
		_, _ = other.Approve(ctx, t.Ref, api.Decision{})
	case choice == 3:
		_ = other.Pause(ctx, t.Lane, api.Reasoned{})
	case choice == 4:
		_ = other.Resume(ctx, t.Lane, api.Reasoned{})
	default:
		p.arrive()
	}
}

// act makes one gesture, aimed at where things were when the reviewer looked.
func (p *play) act(seen sight) {
	key := func(choices string) { p.hold(pick(p, []rune(choices)), 3*p.random.IntN(2)) }
	touch := func(targets []point, clicks int) {
		switch {
		case len(targets) == 0:
			key("n")
		case p.screen == phone:
			p.tap(pick(p, targets))
		default:
			p.clickAt(pick(p, targets), clicks)
		}
	}
	switch choice := p.random.IntN(10); {
	case seen.Dialog:
		for _, letter := range "a jan" + pick(p, []string{kb.Enter, kb.Escape}) {
			p.hold(letter, 0)
		}
	case !seen.Decidable && choice < 6: // a reviewer does not dwell on what is decided
		key("n")
	case choice < 3:
		touch(seen.Buttons, 1+p.random.IntN(2))
	case choice < 6:
		key("aaarc")
	case choice < 8:
		touch(slices.Concat(seen.Rows, seen.Ways), 1)
	case choice < 9:
		p.scroll(point{p.random.Float64() * float64(p.screen.width-1), 300}, p.random.IntN(1200)-600)
	default:
		key("jka" + kb.PageDown)
	}
}

// compareWithLog checks that the gateway recorded nothing from the page but what the witness saw.
func (p *play) compareWithLog() {
	sent := p.look().Decisions
	activity, err := p.Client(lead).Activity(p.t.Context(), api.ActivityQuery{Page: api.Page{Limit: api.MaxPageSize}})
	check(p.t, err)
	p.t.Logf("%d gestures made %d decisions", p.gestures, len(sent))
	recorded := 0
	for _, e := range activity.Events {
		verb, isDecision := map[string]string{"approved": "approve", "rejected": "reject", "cancelled": "cancel", "resolved": "resolve"}[string(e.Event)]
		if !isDecision || e.Via != "page" {
			continue
		}
		recorded++
		ref := api.Ref{Lane: e.Lane, Ticket: e.Ticket}.String()
		if e.Actor != onCall || !slices.ContainsFunc(sent, func(d decision) bool { return d.Ref == ref && d.Verb == verb }) {
			p.t.Errorf("the log has %s %s by %s, which the reviewer did not ask for", ref, e.Event, e.Actor)
		}
	}
	if recorded == 0 {
		p.t.Error("the log has none of the decisions")
	}
}
