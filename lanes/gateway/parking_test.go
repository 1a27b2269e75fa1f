package gateway_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/inturn-gateway/inturn/events"
	"github.com/inturn-gateway/inturn/lanes/api"
	"github.com/inturn-gateway/inturn/lanes/gateway"
)

// withParkedLane runs a test on doc-1, which is parked with two tickets of agent-a.
func withParkedLane(t *testing.T, yaml string, test func(*world)) {
	for _, restart := range []bool{false, true} {
		t.Run(fmt.Sprint("restart=", restart), func(t *testing.T) {
			inWorld(t, yaml, func(w *world) {
				w.parkAtOnce()
				w.a.Session = "job"
				ok(w.submit(w.a, post("/ask/1?first")))
				ok(w.submit(w.a, post("/ask/1?second")))
				if restart {
					w.check(w.Close())
					w.start()
				}
				w.awaitParked()
				test(w)
			})
		})
	}
}

func (w *world) parkAtOnce() {
	w.check(w.Close())
	w.options.ParkAtOnce()
	w.start()
}

func (w *world) awaitParked() {
	w.Helper()
	w.pass(3 * time.Second)
	w.equal("the lane is in memory", w.IsInMemory("doc-1"), false)
}

// recorded counts the events of a kind in doc-1. Unlike a view, it does not load the lane.
func (w *world) recorded(kind events.Kind) (count int) {
	for record, err := range w.log.Read(w.Context(), "doc-1", 1) {
		if w.check(err); record.Kind == kind {
			count++
		}
	}
	return count
}

func TestAParkedLaneLooksAsItDoesInMemory(t *testing.T) {
	withParkedLane(t, baseConfig, func(w *world) {
		w.jump(time.Minute)
		active, stats := ok(w.ActiveLanes(w.Context(), w.lead)), w.Stats()
		w.equal("the summaries have loaded it", w.IsInMemory("doc-1"), false)
		cards := ok(w.Cards(w.Context(), w.lead, "", api.Page{})).Cards
		w.equal("cards", len(cards), 2)
		w.equal("the lanes", active, ok(w.ActiveLanes(w.Context(), w.lead)))
		w.equal("the figures", stats, w.Stats())

		w.awaitParked()
		w.equal("a ticket", w.ticket("doc-1:2"), cards[1])
		w.awaitParked()
		w.Shown(w.lead, cards...)
		w.awaitParked()
		w.equal("cards shown", w.recorded(events.CardShown), 2)
	})
}

func TestNewLanesPushIdleOnesOutWithoutWaitingForMaintenance(t *testing.T) {
	inWorld(t, baseConfig, func(w *world) {
		w.parkAtOnce()
		ok(w.submit(w.a, post("/ask/pending")))
		ok(w.Cancel(w.Context(), w.a, ok(w.submit(w.a, post("/ask/closed"))).Ref, api.Decision{}))
		w.pass(500 * time.Millisecond)
		ok(w.submit(w.a, post("/ask/new")))
		ok(w.submit(w.a, post("/ask/newer")))
		w.equal("in memory", []bool{w.IsInMemory("doc-pending"), w.IsInMemory("doc-closed"), w.IsInMemory("doc-new")}, []bool{false, false, true})
		w.equal("tickets", w.states("doc-pending:1", "doc-closed:1"), "pending cancelled")
	})
}

func TestParkedTicketsExpire(t *testing.T) {
	withParkedLane(t, baseConfig, func(w *world) {
		w.jump(24 * time.Hour)
		w.equal("expired", w.recorded(events.Expired), 2)
	})
}

func TestParkedTicketsAreCancelledOnceTheyAreForbidden(t *testing.T) {
	moved := strings.Replace(baseConfig, `/ask/{id}", lane: "doc-`, `/ask/{id}", lane: "other-`, 1)
	for name, forbid := range map[string]func(*world){
		"token":  func(w *world) { w.check(w.RevokeToken(w.Context(), w.lead, "agent-a")) },
		"reload": func(w *world) { w.check(w.Reload(w.Context(), w.parse(moved))) },
		"session": func(w *world) {
			w.check(w.RevokeSession(w.Context(), w.lead, ok(w.Sessions(w.Context(), w.lead, api.Page{})).Sessions[0].ID, api.Reasoned{}))
		},
		"start": func(w *world) {
			w.check(w.Close())
			w.options.Config = w.parse(moved)
			w.start()
		},
		"replaced token": func(w *world) {
			w.check(w.RevokeToken(w.Context(), w.lead, "agent-a"))
			w.check(w.Reload(w.Context(), w.parse(strings.Replace(baseConfig, hashOf("agent-a"), hashOf("another"), 1))))
		},
	} {
		t.Run(name+"/by itself", func(t *testing.T) {
			withParkedLane(t, baseConfig, func(w *world) {
				forbid(w)
				w.pass(2 * time.Second)
				w.equal("cancelled", w.recorded(events.Cancelled), 2)
			})
		})
		t.Run(name+"/before it is seen", func(t *testing.T) {
			withParkedLane(t, baseConfig, func(w *world) {
				forbid(w)
				w.equal("cards", ok(w.Cards(w.Context(), w.lead, "", api.Page{})).Cards, []api.Ticket{})
			})
		})
	}
}

func TestAParkedLaneIsNotReadForAChangeThatCannotConcernIt(t *testing.T) {
	withParkedLane(t, baseConfig, func(w *world) {
		w.log.lanes["doc-1"] = nil // reading it would stop it
		w.check(w.RevokeToken(w.Context(), w.lead, "agent-b"))
		w.awaitParked()
	})
}

func TestParkedTicketsCountOnceTowardsTheLimits(t *testing.T) {
	withParkedLane(t, baseConfig+"limits: {open_per_lane: 2, open_per_agent: 3}\n", func(w *world) {
		submit := func(lane string) int { return status(w.submit(w.a, post("/ask/"+lane))) }
		w.equal("the lane's limit", submit("1"), 429)
		w.awaitParked()
		w.equal("the agent's limit", []int{submit("2"), submit("3")}, []int{200, 429})
		ok(w.Cancel(w.Context(), w.a, "doc-1:1", api.Decision{}))
		w.equal("after a cancellation", []int{submit("3"), submit("4")}, []int{200, 429})
	})
}

func TestARepeatJoinsAParkedTicketAndKeepsItsLaneInMemory(t *testing.T) {
	withParkedLane(t, baseConfig, func(w *world) {
		w.a.Session = "job"
		repeat := w.begin(w.a, post("/ask/1?first"), gateway.SubmitOptions{JoinRepeat: true, Wait: time.Minute})
		w.pass(3 * time.Second)
		w.equal("the lane is in memory", w.IsInMemory("doc-1"), true)
		ok(w.Reject(w.Context(), w.lead, "doc-1:1", api.Decision{}))
		w.equal("the repeat", repeat.told(), "1 rejected joined")
	})
}

func TestAStartFindsDamageInAParkedLane(t *testing.T) {
	withParkedLane(t, baseConfig, func(w *world) {
		ok(w.Cancel(w.Context(), w.a, "doc-1:1", api.Decision{}))
		w.check(w.Close())
		w.log.lanes["doc-1"][0].Hash[0]++ // of a closed ticket, which loading the lane does not read
		w.start()
		w.equal("damaged lanes", w.Stats().DamagedLanes, 1)
	})
}

// slowLog takes a second to read each lane whose name starts with doc-0.
type slowLog struct{ *memoryLog }

func (s slowLog) Read(ctx context.Context, lane string, from uint64) iter.Seq2[events.Record, error] {
	if strings.HasPrefix(lane, "doc-0") {
		time.Sleep(time.Second)
	}
	return s.memoryLog.Read(ctx, lane, from)
}

func TestDamageIsFoundInAParkedLaneThatAStartHadNoTimeFor(t *testing.T) {
	withParkedLane(t, baseConfig, func(w *world) {
		for n := range 20 { // a start inspects these first
			ref := ok(w.submit(w.a, post(fmt.Sprint("/ask/0", n)))).Ref
			ok(w.Cancel(w.Context(), w.a, ref, api.Decision{}))
		}
		ok(w.Cancel(w.Context(), w.a, "doc-1:1", api.Decision{}))
		w.check(w.Close())
		w.log.lanes["doc-1"][0].Hash[0]++
		w.options.Store = slowLog{w.log}
		w.start()
		w.equal("damaged lanes", w.Stats().DamagedLanes, 1)
		w.equal("an approval", status(w.Approve(w.Context(), w.lead, "doc-1:2", api.Decision{})), 503)
	})
}

func TestARestoreReachesParkedLanes(t *testing.T) {
	withParkedLane(t, baseConfig, func(w *world) {
		w.check(w.Close())
		w.check(os.Remove(w.options.MarkPath))
		w.options.Restored = true
		w.clock.Add(int64(24 * time.Hour)) // they may have been sent, so they must not expire first
		w.start()
		w.equal("tickets", w.states("doc-1:1", "doc-1:2"), "unknown unknown")
	})
}

// The callers wake on the second, as the gateway does to park lanes and to look them over.
func TestLanesThatAreParkedWhileInUseLoseNoTicket(t *testing.T) {
	const callers, limit = 12, 40
	yaml := baseConfig + fmt.Sprintf("limits: {open_per_agent: %d}\n", limit)
	inWorld(t, yaml, func(w *world) {
		w.parkAtOnce()
		var all sync.WaitGroup
		for n := range callers {
			all.Go(func() {
				random := rand.New(rand.NewPCG(uint64(n), 0))
				pause := func() { time.Sleep(time.Duration(1+random.IntN(4)) * time.Second) }
				for range 10 {
					ticket := ok(w.Submit(w.Context(), w.a, post(fmt.Sprint("/ask/", n/2)), gateway.SubmitOptions{}))
					pause()
					if !slices.ContainsFunc(ok(w.Cards(w.Context(), w.lead, ticket.Lane, api.Page{})).Cards, func(c api.Ticket) bool { return c.Ref == ticket.Ref }) {
						t.Errorf("%s has no card", ticket.Ref)
					}
					if pause(); n == 0 {
						w.check(w.Reload(w.Context(), w.parse(yaml)))
					}
					ok(w.Cancel(w.Context(), w.a, ticket.Ref, api.Decision{}))
				}
			})
		}
		all.Wait()
		accepted := 0
		for status(w.submit(w.a, post("/ask/last"))) == 200 {
			accepted++
		}
		w.equal("tickets that the quota has room for, and open ones", []int{accepted, w.Stats().Open["pending"]}, []int{limit, limit})
	})
}
